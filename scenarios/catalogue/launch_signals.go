package catalogue

import (
	"os"
	"slices"
	"syscall"
	"time"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/scenarios/rig"
	. "github.com/seatcheck/seatcheck/scenarios/suite"
)

// ignoreSignals makes a wrapper one that only SIGKILL ends.
const ignoreSignals = "trap '' TERM INT HUP; "

func expectStopped(g Gomega, w *World) {
	w.Seat.ExitCode()
	expectNothingRuns(w, w.Seat)
	g.Expect(recordedPIDs(w)).To(BeEmpty(), "A launcher that has stopped must leave no record")
}

// signalScenarios sends one signal at each stage of a launch.
func signalScenarios(name string, signal os.Signal) []Scenario {
	atStage := func(stage string, reach func(Gomega, *World)) Scenario {
		return launchScenario(name+"-"+stage, "launch.signal", func(g Gomega, w *World) {
			reach(g, w)
			w.Seat.Signal(signal)
			expectStopped(g, w)
		})
	}
	booting := func(commands string) func(Gomega, *World) {
		return func(_ Gomega, w *World) {
			opencode := w.Seat.Wrap(map[rig.Use]string{rig.ForServer: commands})
			w.Seat.Start()
			opencode.Await(rig.ForServer).AwaitHold()
		}
	}
	return []Scenario{
		atStage("during-boot", booting("hold")),
		atStage("stubborn-server", booting(ignoreSignals+"hold")),
		atStage("headless", func(_ Gomega, w *World) { w.Seat.Join() }),
		atStage("with-tui", func(g Gomega, w *World) {
			_, tui := joinWithTUI(g, w, "trap '' HUP; hold")
			tui.AwaitHold()
		}),
	}
}

var launchSignals = slices.Concat(signalScenarios("sigint", syscall.SIGINT), signalScenarios("sigterm", syscall.SIGTERM))

var launchTUI = []Scenario{
	launchScenario("tui-attaches", "launch.tui", func(g Gomega, w *World) {
		_, tui := joinWithTUI(g, w, "test -t 0 && test -t 1 && hold; exit 5")
		g.Expect(tui.Env).To(HaveKey("OPENCODE_DB"), "The TUI must be told of the seat's database")
		g.Expect(tui.Env).NotTo(Or(HaveKey(HavePrefix("COTAL_")), HaveKey("OPENCODE_CONFIG_CONTENT")), "The TUI must not become a seat itself.")

		message := w.Peer.DM("watch this")
		turn := w.Host.NextTurn()
		g.Expect(turn.Session).To(Equal(w.Host.Session()), "The TUI shows the session that the seat drives.")
		turn.Finish()
		w.Eventually(message).Should(BeAcked())

		tui.Release()
		g.Expect(w.Seat.ExitCode()).To(Equal(5), "The TUI's exit code is the launcher's.")
		expectStopped(g, w)
	}),
	launchScenario("tui-closed-with-server", "launch.tui", func(g Gomega, w *World) {
		opencode, tui := joinWithTUI(g, w, "trap 'exit 4' TERM; hold")
		tui.AwaitHold()
		processOf(w.Seat, opencode.Await(rig.ForServer)).Signal(syscall.SIGKILL)
		g.Expect(w.Seat.ExitCode()).To(Equal(4), "The TUI is asked to end, and its exit code is the launcher's.")
		expectStopped(g, w)
	}),
	launchScenario("tui-killed-after-grace", "launch.tui", func(g Gomega, w *World) {
		opencode, tui := joinWithTUI(g, w, ignoreSignals+"hold")
		tui.AwaitHold()
		began := time.Now()
		processOf(w.Seat, opencode.Await(rig.ForServer)).Signal(syscall.SIGKILL)
		g.Expect(w.Seat.ExitCode()).To(Equal(1), "The launcher must exit with 1 when its server dies")
		g.Expect(time.Since(began)).To(And(BeNumerically(">=", killGrace), BeNumerically("<", killGrace+w.Slack)),
			"The launcher must give its children their grace, and then kill them")
		expectStopped(g, w)
	}),
	launchScenario("server-exits-before-tui", "launch.tui", func(g Gomega, w *World) {
		w.Seat.Terminal = true
		opencode := w.Seat.Wrap(map[rig.Use]string{rig.ForServer: "echo 'the disk is full' >&2; exit 7"})
		w.Seat.Start()
		g.Expect(w.Seat.ExitCode()).To(Equal(7), "The server's exit code is the launcher's.")
		w.Eventually(w.Seat.Output).Within(w.Moment).Should(ContainSubstring("the disk is full"),
			"The launcher must pass on what a server that fails to start has printed")
		g.Expect(opencode.Calls(rig.ForTUI)).To(BeEmpty(), "No TUI may start without a server")
		expectStopped(g, w)
	}),
	{
		Name: "launch/tui-real", Rules: []Rule{"launch.tui"}, Needs: Real, Manual: true,
		Run: func(g Gomega, w *World) {
			joinWithTUI(g, w, "")
			message := w.Peer.DM("show this")
			w.Host.NextTurn().Finish()
			w.Eventually(message).Should(BeAcked())
			w.Eventually(w.Seat.Output).Should(ContainSubstring(rig.Answer), "The TUI shows the model's answer.")

			g.Expect(w.Seat.Real().Type("\x03")).To(Succeed())
			g.Expect(w.Seat.ExitCode()).To(BeZero(), "Ctrl-C at the TUI must end the launcher with 0")
			expectStopped(g, w)
		},
	},

	launchScenario("orphan", "launch.orphan", func(_ Gomega, w *World) {
		w.Seat.Join()
		w.Peer.DM("a turn that is open when the seat dies")
		w.Host.NextTurn()
		w.Seat.KillConnector()
		expectServerGone(w)
	}),
}
