package scenarios

import (
	"net/http"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

// launchScenario needs real processes, and starts its own seat.
func launchScenario(name string, rule Rule, run func(Gomega, *World)) Scenario {
	return Scenario{Name: "launch/" + name, Rules: []Rule{rule}, Needs: Processes, Manual: true, Run: run}
}

// refusedLaunch starts a seat that must exit with 1 and never join. It returns what the seat printed.
func refusedLaunch(g Gomega, w *World, seat *rig.Seat) string {
	seat.Start()
	return awaitRefusal(g, w, seat)
}

// joinsOrEnds starts a seat, and waits until it has done either.
func joinsOrEnds(w *World, seat *rig.Seat) (joined bool) {
	seat.Start()
	w.Await("the seat to join or to exit", func() bool { return seat.Joined() || !seat.Running() })
	return seat.Joined()
}

// awaitRefusal is refusedLaunch for a seat that has been started.
func awaitRefusal(g Gomega, w *World, seat *rig.Seat) string {
	w.Await("the launch to be refused", func() bool { return !seat.Running() || seat.Joined() })
	g.Expect(seat.Entries(history.Presence)).To(BeEmpty(), "The launch was to be refused, but the seat joined.")
	g.Expect(seat.ExitCode()).To(Equal(1), "A refusal exits with 1. The seat's output:\n%s", seat.Output())
	if w.Tier != rig.Virtual {
		expectNothingRuns(w, seat)
	}
	return seat.Output()
}

func expectNothingRuns(w *World, seat *rig.Seat) {
	w.Eventually(seat.CommandLines).Within(killGrace).Should(BeEmpty(), "The seat left processes running.")
}

// expectServerGone takes any answer but a success, as another scenario's server may have the port by now.
func expectServerGone(w *World) {
	w.Eventually(func() int { return statusWith(w, w.Host.Password) }).Within(killGrace).
		Should(Not(Equal(http.StatusOK)), "The server goes on serving a seat that has ended.")
}

var _ = add(
	unsupportedFlag("launch/unsupported-resume", `(?i)resum`, "--resume", "ses_earlier"),
	unsupportedFlag("launch/unsupported-tool-sharing", `(?i)shar|mcp`, "--share-tools", "github"),
)

func unsupportedFlag(name, reason string, args ...string) Scenario {
	return Scenario{
		Name: name, Rules: []Rule{"launch.unsupported"}, Seat: rig.SeatSpec{Args: args}, Manual: true,
		Run: func(g Gomega, w *World) {
			g.Expect(refusedLaunch(g, w, w.Seat)).To(And(MatchRegexp(reason), Not(MatchRegexp(`(?i)unknown (flag|option)`))))
		},
	}
}
