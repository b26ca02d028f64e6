//go:build live

package endtoend_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/internal/testtools"
)

func goCommand(t *testing.T, args ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "go", args...)
	command.Dir = testtools.Root(t)
	output, err := command.CombinedOutput()
	NewWithT(t).Expect(err).NotTo(HaveOccurred(), string(output))
	return string(output)
}

func TestLiveTheSpecsRunInParallel(t *testing.T) {
	g := NewWithT(t)
	// Ginkgo runs every test of the suite's package in each of its processes.
	g.Expect(goCommand(t, "test", "-list", ".", ".")).To(MatchRegexp(`^TestScenarios\nok `))
	g.Expect(goCommand(t, "tool", "ginkgo", "--procs", "2", "--no-color", "--focus", "OpenCode 2.x once v2/", ".")).
		To(And(ContainSubstring("Running in parallel across 2 processes"), MatchRegexp(`SUCCESS! -- [1-9]\d* Passed`)))
}

func TestLiveTheExplorersBenchmarkCanBeProfiled(t *testing.T) {
	dir := t.TempDir()
	profile := filepath.Join(dir, "cpu.prof")
	output := goCommand(t, "test", "./scenarios/explore", "-run", "^$", "-bench", "Schedule", "-benchtime", "20x", "-cpuprofile", profile, "-o", filepath.Join(dir, "test"))
	NewWithT(t).Expect(output).NotTo(ContainSubstring("can't"))
	NewWithT(t).Expect(goCommand(t, "tool", "pprof", "-top", "-cum", profile)).To(ContainSubstring("scenarios/rig"))
}
