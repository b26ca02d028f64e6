package catalogue

import (
	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	. "github.com/seatcheck/seatcheck/scenarios/suite"
)

var launchLeftovers = []Scenario{
	leavesNothing("stop-ends-commands", func(s *rig.Seat) { s.Stop() }),
	leavesNothing("kill-ends-commands", (*rig.Seat).KillConnector),
	launchScenario("kill-ends-tui", "launch.leftovers", func(g Gomega, w *World) {
		_, tui := joinWithTUI(g, w, ignoreSignals+"hold")
		tui.AwaitHold()
		w.Seat.KillConnector()
		expectNothingRuns(w, w.Seat)
	}),
}

// leavesNothing ends a seat while a command runs, and after another has gone into the background.
func leavesNothing(name string, end func(*rig.Seat)) Scenario {
	return launchScenario(name, "launch.leftovers", func(g Gomega, w *World) {
		w.Seat.Join()
		turn := humanTurn(g, w)
		turn.Begin(script.Step{Shell: "nohup sleep 601 >/dev/null 2>&1 &"})
		turn.Resume()
		turn.Begin(script.Step{Shell: "sleep 602"})
		w.Eventually(w.Seat.CommandLines).Should(ContainElements("sleep 601", "sleep 602"), "The agent's commands must run")
		end(w.Seat)
		expectNothingRuns(w, w.Seat)
	})
}
