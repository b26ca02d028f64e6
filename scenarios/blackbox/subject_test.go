//go:build unix

package blackbox

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/internal/testtools"
	"github.com/seatcheck/seatcheck/scenarios"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

// scripted runs a shell script as the connector, with all scratch folders under the one that it returns.
func scripted(t *testing.T, script string) (runner scenarios.Runner, temp string) {
	t.Helper()
	g := NewWithT(t)
	connector, err := Read(writeConnector(t, "version: 1\nlines: [1, 2]\ncommand: [sh, ./launcher.sh]\n", script))
	g.Expect(err).NotTo(HaveOccurred())
	runner, err = newRunner(rig.Processes, &subject{connector: connector, lines: connector.Lines})
	g.Expect(err).NotTo(HaveOccurred())
	temp = t.TempDir()
	t.Setenv("TMPDIR", temp)
	return runner, temp
}

func runAll(t *testing.T, runner scenarios.Runner, patterns ...string) []scenarios.Result {
	t.Helper()
	selected, err := scenarios.Select(scenarios.Catalogue(), patterns...)
	if err != nil {
		t.Fatal(err)
	}
	var results []scenarios.Result
	runner.RunAll(t.Context(), selected, func(result scenarios.Result) { results = append(results, result) })
	return results
}

func TestConnectorThatNeverJoinsIsReportedOnce(t *testing.T) {
	g := NewWithT(t)
	t.Setenv("PROVIDER_KEY", "of the harness")
	runner, temp := scripted(t, `echo "key [$PROVIDER_KEY], OpenCode $(opencode --version)" >&2; exit 3`)

	results := runAll(t, runner, "batch.renew")
	results = slices.DeleteFunc(results, func(r scenarios.Result) bool { return r.Status == scenarios.Skipped })
	g.Expect(results).To(HaveEach(HaveField("Status", scenarios.Errored)))
	g.Expect(results[0].Reason).To(And(ContainSubstring("exited with code 3"), ContainSubstring("key [], OpenCode 1.")))
	g.Expect(results[1:]).To(HaveEach(HaveField("Reason", BeEmpty())))
	g.Expect(os.ReadDir(temp)).To(BeEmpty())
}

func TestInterruptedRunLeavesNothing(t *testing.T) {
	g := NewWithT(t)
	runner, temp := scripted(t, `trap '' TERM INT; : >"$TMPDIR/litter"; sleep 600 & exec yes`)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()

	var pids []int
	result := runner.Run(ctx, scenarios.Scenario{Line: 1, Manual: true, Run: func(_ Gomega, w *scenarios.World) {
		w.Seat.Start()
		w.Eventually(w.Seat.CommandLines).Should(ConsistOf("yes", "sleep 600"))
		for _, member := range w.Seat.Real().Members() {
			pids = append(pids, member.PID)
		}
		interrupt()
		w.Seat.AwaitJoin()
	}})
	g.Expect(result.Status).To(Equal(scenarios.Errored))
	g.Expect(pids).To(HaveEach(WithTransform(func(pid int) error { return syscall.Kill(pid, 0) }, MatchError(syscall.ESRCH))))
	g.Expect(os.ReadDir(temp)).To(BeEmpty())
}

func TestOurOwnConnectorThroughItsFile(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds seat and waits on child processes")
	}
	testtools.Bun(t)
	g := NewWithT(t)
	runner, err := ProcessTier(readOwn(t, filepath.Dir(testtools.Build(t, "seat"))))
	g.Expect(err).NotTo(HaveOccurred())

	for _, result := range runAll(t, runner, "launch/settings-flag-beats-all", "launch/second-launch", "models/catalog-refresh") {
		g.Expect(result.Status).To(Equal(scenarios.Passed), "%s: %s", result.Scenario.FullName(), result.Explain())
	}
}
