//go:build live

package scenarios_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fakeopencode"
	"github.com/seatcheck/seatcheck/internal/testtools"
	"github.com/seatcheck/seatcheck/scenarios"
	"github.com/seatcheck/seatcheck/scenarios/blackbox"
	"github.com/seatcheck/seatcheck/scenarios/history"
)

// playLive runs scenarios with our connector on real OpenCode, and returns their histories.
func playLive(t *testing.T, patterns ...string) (histories []*history.History) {
	g := NewWithT(t)
	t.Setenv("PATH", filepath.Dir(testtools.Build(t, "seat"))+string(os.PathListSeparator)+os.Getenv("PATH"))
	connector, err := blackbox.Read(filepath.Join(testtools.Root(t), "fixtures", "connectors", "seat.yaml"))
	g.Expect(err).NotTo(HaveOccurred())
	runner, err := blackbox.LiveTier(t.Context(), connector, testtools.OpenCode(t, fakeopencode.Version1), testtools.OpenCode(t, fakeopencode.Version2))
	g.Expect(err).NotTo(HaveOccurred())
	selected, err := scenarios.Select(scenarios.Catalogue(), patterns...)
	g.Expect(err).NotTo(HaveOccurred())
	runner.RunAll(t.Context(), selected, func(result scenarios.Result) {
		if histories = append(histories, result.History); result.Status != scenarios.Passed {
			t.Errorf("%s %s: %s\n%s", result.Scenario.FullName(), result.Status, result.Reason, result.Output)
		}
	})
	if t.Failed() {
		t.FailNow()
	}
	return histories
}

// subset is what CI has time to play on real OpenCode. `make live` plays the whole catalogue.
var subset = []string{
	"batch/wake", "batch/failed-turn", "env/no-secrets", "env/one-writer", "events/canaries", "events/reasoning-on-request",
	"launch/tui-real", "models/catalog", "v1/tools/two-seats", "v2/mcpx/choice-outlives-restart",
}

// TestLiveSubset also holds every frame that the seats published to AG-UI's own schemas.
func TestLiveSubset(t *testing.T) {
	var frames bytes.Buffer
	for _, h := range playLive(t, subset...) {
		for _, e := range h.Where(history.Entry.IsFrame) {
			frames.Write(e.Payload)
			frames.WriteByte('\n')
		}
	}
	check := exec.CommandContext(t.Context(), testtools.Bun(t), "--no-install", "testdata/agui.js")
	check.Stdin = &frames
	accepted, err := check.CombinedOutput()
	g := NewWithT(t)
	g.Expect(err).NotTo(HaveOccurred(), "@ag-ui/core refused an event:\n%s", accepted)
	g.Expect(strings.Fields(string(accepted))).To(ContainElements(
		"RUN_STARTED", "RUN_FINISHED", "RUN_ERROR", "TOOL_CALL_START", "TOOL_CALL_END",
		"TEXT_MESSAGE_START", "TEXT_MESSAGE_CONTENT", "TEXT_MESSAGE_END",
		"REASONING_MESSAGE_START", "REASONING_MESSAGE_CONTENT", "REASONING_MESSAGE_END",
	), "Every type of event must have been checked")
}
