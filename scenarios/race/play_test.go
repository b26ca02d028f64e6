package race_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/internal/testtools"
	"github.com/seatcheck/seatcheck/scenarios"
	"github.com/seatcheck/seatcheck/scenarios/history"
)

// playAll plays the race files at a path on a shared broker.
func playAll(t *testing.T, path string) (results []scenarios.Result) {
	g := NewWithT(t)
	races, err := scenarios.Races(path)
	g.Expect(err).NotTo(HaveOccurred())
	keep := func(result scenarios.Result) { results = append(results, result) }
	g.Expect(scenarios.Virtual(t).Series(slices.Values(scenarios.OnEachLine(races...)), keep)).To(Succeed())
	return results
}

// play plays moves, separated by semicolons, from a file whose first move is on line 5.
func play(t *testing.T, traits, moves string) scenarios.Result {
	path := filepath.Join(t.TempDir(), "a.yaml")
	content := "version: 1\nline: 2\nseat: [" + traits + "]\nmoves:\n  - " + strings.ReplaceAll(moves, "; ", "\n  - ")
	NewWithT(t).Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	return playAll(t, path)[0]
}

// beforeHealing tells what the moves did by themselves.
func beforeHealing(h *history.History) string {
	var told strings.Builder
	for _, e := range h.Entries[:h.Of(history.Healing)[0].Step] {
		if e.Kind != history.Note {
			told.WriteString(e.Seat + " " + e.String() + "\n")
		}
	}
	return told.String()
}

func TestEachMoveHasItsEffect(t *testing.T) {
	for _, c := range []struct{ traits, moves, effect string }{
		{"", "send: dm; end: finish", "acked m1"},
		{"", "send: dm; end: finish; resend", "(?s)acked m1.*sent m1.*acked m1"},
		{"", "{send: role, as: malformed}; {send: dm, as: spoofed}", "(?s)terminated m1.*terminated m2"},
		{"", "type; end: stop; new; type; end: fail", "(?s)t1 s1 stopped.*t2 s2 failed"},
		{"", "type; end: reject", "t1 s1 stopped"},
		{"", "type; new; type; {end: finish, turn: 2}", "t2 s2 finished"},
		{"", "type; call: subagent; end: finish; call: roster", "(?s)t2 s2 finished.*tool-called t1 s1 cotal_roster"},
		{"", "send: role; cut; rival: join; pass: 61s; rival: leave; mend", "(?s)rival1 acked m1.*rival1 link-down.*link-mended"},
		{"", "hold: request; send: dm; {release: request, as: fail}", "answered p1 s1 500"},
		{"", "type; end: finish; replay-end", "(?s)end-seen.*end-seen"},
		{"", "stop; start; crash", "(?s)offline.*seat-exited 0.*seat-started.*seat-crashed"},
		{"", "stall; stop", "presence offline\n$"},
		{"not-started", "hold: boot; start", "gate-held boot"},
		{"boot-prompt", "end: finish", "carried t1 s1 with m1"},
		{"manager", "send: task; end: finish", "reported m1 done"},
		{"channels", "send: quiet-ambient; send: mention", "carried t1 s1 with m2\n"},
		{"channels, focus", "send: mention", "carried t2 s1\n"},
	} {
		g, result := NewWithT(t), play(t, c.traits, c.moves)
		g.Expect(result.Status).To(Equal(scenarios.Passed), "%s: %s", c.moves, result.Explain())
		g.Expect(beforeHealing(result.History)).To(MatchRegexp(c.effect), c.moves)
	}
}

func TestAnImpossibleMoveIsReportedWithItsLine(t *testing.T) {
	for moves, want := range map[string]string{
		"send: dm; end: finish; end: fail; cut": `a.yaml:7: "end: fail" is not possible at this point: no turn is waiting for the model`,
		"hold: answer; release: answer":         `a.yaml:6: "release: answer" is not possible at this point: nothing is held there`,
		"crash; type":                           `a.yaml:6: "type" is not possible at this point: the seat is not running`,
		"send: task":                            `a.yaml:5: "send: task" is not possible at this point: it needs "manager"`,
		"hold: second-idle":                     `a.yaml:5: "hold: second-idle" is not possible at this point: only OpenCode 1.x`,
	} {
		NewWithT(t).Expect(play(t, "", moves)).To(And(HaveField("Status", scenarios.Errored), HaveField("Reason", ContainSubstring(want))))
	}
}

// A race whose fault never strikes would pass for nothing.
func TestTheFaultOfEachKeptRaceStrikes(t *testing.T) {
	g, folder := NewWithT(t), filepath.Join(testtools.Root(t), "fixtures", "races")
	checked := 0
	for _, name := range control.FaultNames() {
		path := filepath.Join(folder, string(name)+".yaml")
		content, _ := os.ReadFile(path)
		// The deadlock strikes only a plugin that awaits a route while it loads, and ours must not.
		if !strings.Contains(string(content), "fault: "+string(name)) || name == control.InitDeadlock {
			continue
		}
		checked++
		for _, result := range playAll(t, path) {
			t.Run(result.Scenario.FullName(), func(t *testing.T) {
				NewWithT(t).Expect(result.History.Of(history.Fault)).To(ContainElement(HaveField("Detail", string(name))))
			})
		}
	}
	g.Expect(checked).To(BeNumerically(">", 10))
}

func TestARaceGetsTheRealAckWait(t *testing.T) {
	runner := scenarios.Virtual(t)
	runner.AckWait = time.Second
	result := runner.Run(t.Context(), scenarios.OnEachLine(scenarios.KeptRaces()...)[0])
	NewWithT(t).Expect(result.History.AckWait).To(Equal(time.Minute))
}

func TestTheLongestRaceIsJudged(t *testing.T) {
	if testing.Short() {
		t.Skip("it plays 500 turns")
	}
	result := play(t, "", strings.Repeat("send: dm; end: fail; ", 499)+"send: dm; end: fail")
	NewWithT(t).Expect(result.Status).To(Equal(scenarios.Passed), result.Explain())
}

// It is no kept race, as in real time it takes three minutes.
func TestHealingWaitsForTasksAndFrames(t *testing.T) {
	for _, result := range playAll(t, "testdata/tasks-on-a-cut-stream.yaml") {
		NewWithT(t).Expect(result.Status).To(Equal(scenarios.Passed), result.Explain())
	}
}
