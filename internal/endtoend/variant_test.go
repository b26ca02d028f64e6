package endtoend_test

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/internal/patch"
	"github.com/seatcheck/seatcheck/internal/testtools"
	"github.com/seatcheck/seatcheck/scenarios/suite"
)

func connectors(tb testing.TB, path ...string) string {
	return filepath.Join(append([]string{testtools.Root(tb), "fixtures", "connectors"}, path...)...)
}

// secondWith copies the second connector, applies patches such as "habits/renews" to
// it, and adds lines to its connector file. It returns the path of that.
func secondWith(t *testing.T, lines string, patches ...string) string {
	t.Helper()
	g, dir := NewWithT(t), t.TempDir()
	g.Expect(os.CopyFS(dir, os.DirFS(connectors(t, "second")))).To(Succeed())
	g.Expect(os.Symlink(filepath.Join(testtools.Root(t), "node_modules"), filepath.Join(dir, "node_modules"))).To(Succeed())
	for _, name := range patches {
		apply(t, dir, name)
	}
	path := filepath.Join(dir, "connector.yaml")
	content, err := os.ReadFile(path)
	g.Expect(errors.Join(err, os.WriteFile(path, append(content, lines...), 0o600))).To(Succeed())
	return path
}

func apply(t *testing.T, dir, name string) {
	t.Helper()
	g := NewWithT(t)
	p, err := patch.Read(connectors(t, name+".patch"))
	g.Expect(err).NotTo(HaveOccurred())
	if habit := p.Field("On"); habit != "" {
		apply(t, dir, "habits/"+habit)
	}
	for _, change := range p.Changes {
		text, err := patch.Patched(dir, change)
		g.Expect(err).NotTo(HaveOccurred(), name)
		g.Expect(os.WriteFile(filepath.Join(dir, change.OldName), []byte(text), 0o600)).To(Succeed())
	}
}

func patchesIn(t *testing.T, folder string) []patch.Patch {
	t.Helper()
	patches, err := patch.ReadAll(connectors(t, folder))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return patches
}

func TestEachVariantOfTheSecondConnectorApplies(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it needs symbolic links")
	}
	for _, folder := range []string{"habits", "breaks", "misfits"} {
		for _, p := range patchesIn(t, folder) {
			secondWith(t, "", folder+"/"+p.Name)
		}
	}
}

func TestEachCoreRuleOfMeshAndBatchHasAVariantThatBreaksIt(t *testing.T) {
	var broken []suite.Rule
	for _, p := range patchesIn(t, "breaks") {
		broken = append(broken, suite.Rule(p.Field("Rule")))
	}
	for _, rule := range suite.Rules() {
		if new(suite.Claims).Asks(rule.ID, 1) && !slices.Contains(broken, rule.ID) {
			t.Errorf("no patch in fixtures/connectors/breaks breaks %s", rule.ID)
		}
	}
}
