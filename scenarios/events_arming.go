package scenarios

import (
	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

var eventsRequired = map[string]string{"COTAL_EVENTS_REQUIRED": "1", "COTAL_ALLOW_PUBLISH": "events.>"}

var _ = add(
	Scenario{
		Name: "events/on-by-default", Rules: []Rule{"events.arming", "events.runs"},
		Run: func(g Gomega, w *World) {
			handledDM(g, w, "hello")
			awaitRuns(w, finishedRun(rig.Answer))
		},
	},
	Scenario{
		Name: "events/opted-out", Rules: []Rule{"events.arming"},
		Seat: rig.SeatSpec{Args: []string{"--no-events"}},
		Run: func(g Gomega, w *World) {
			handledDM(g, w, "hello")
			w.Pass(w.Moment)
			g.Expect(w.Seat.Frames()).To(BeEmpty())
		},
	},
	Scenario{
		Name: "events/required", Rules: []Rule{"events.arming"}, Manual: true,
		Seat: rig.SeatSpec{Env: eventsRequired, Args: []string{"--no-events"}},
		Run:  publishesOrRefuses,
	},
	Scenario{
		Name: "events/required-by-material", Rules: []Rule{"events.arming", "launch.settings"}, Manual: true,
		Seat: rig.SeatSpec{Env: map[string]string{"COTAL_ALLOW_PUBLISH": "events.>"}, Args: []string{"--no-events"}},
		Run: func(g Gomega, w *World) {
			useMaterial(w, `"eventsRequired": true`)
			publishesOrRefuses(g, w)
		},
	},
	Scenario{
		Name: "events/required-without-grant", Rules: []Rule{"events.arming"}, Manual: true,
		Seat: rig.SeatSpec{Env: map[string]string{"COTAL_EVENTS_REQUIRED": "1", "COTAL_ALLOW_PUBLISH": "team"}},
		Run: func(g Gomega, w *World) {
			refusedLaunch(g, w, w.Seat)
			g.Expect(w.Seat.Entries(history.LinkUp)).To(BeEmpty())
		},
	},
	Scenario{
		// Cotal's own connector honours the variable under user auth alone.
		Name: "events/required-and-halted", Rules: []Rule{"events.arming"}, Needs: VirtualTime,
		Seat: rig.SeatSpec{Env: eventsRequired},
		Run: func(g Gomega, w *World) {
			meetsSecondWriter(g, w)
			w.Host.FinishTurns()
			g.Expect(w.Seat.ExitCode()).To(Equal(1))
			g.Expect(w.Seat.Status()).To(Equal("offline"))
		},
	},
)

// publishesOrRefuses starts a seat whose events are required. One that will not publish may refuse to start, but not run without.
func publishesOrRefuses(g Gomega, w *World) {
	if !joinsOrEnds(w, w.Seat) {
		g.Expect(awaitRefusal(g, w, w.Seat)).To(MatchRegexp(`(?i)event`), "The refusal says that it is about events")
		return
	}
	handledDM(g, w, "hello")
	awaitRuns(w, finishedRun(rig.Answer))
}
