package main

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/internal/testtools"
	"github.com/seatcheck/seatcheck/scenarios"
)

func TestEachPatchStillApplies(t *testing.T) {
	g, root := NewWithT(t), testtools.Root(t)
	mutants, err := readMutants(root)
	g.Expect(err).NotTo(HaveOccurred())
	for _, m := range mutants {
		t.Run(m.name, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(m.writeOverlay(root, t.TempDir())).To(BeARegularFile(), "see docs/mutants.md for how to mend a patch")
			g.Expect(scenarios.Rules()).To(ContainElement(HaveField("ID", scenarios.Rule(m.rule))))
		})
	}
}

func TestAHunkIsFoundByItsText(t *testing.T) {
	g, root := NewWithT(t), t.TempDir()
	write := func(name, content string) string {
		path := filepath.Join(root, name)
		g.Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
		return path
	}
	m, err := readMutant(write("off.patch", "Rule: batch.wake\n\ndiff --git a/a.go b/a.go\n--- a/a.go\n+++ b/a.go\n@@ -90 +90 @@\n-on\n+off\n"))
	g.Expect(err).NotTo(HaveOccurred())

	write("a.go", "moon\non\nonce\n")
	g.Expect(patched(root, m.changes[0])).To(Equal("moon\noff\nonce\n"))
	for source, complaint := range map[string]string{"moon\n": "0 times", "on\nor\non\n": "2 times"} {
		write("a.go", source)
		g.Expect(patched(root, m.changes[0])).Error().To(MatchError(ContainSubstring(complaint)))
	}
}
