package catalogue

import (
	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	. "github.com/seatcheck/seatcheck/scenarios/suite"
)

var presences = []Scenario{
	{
		Name: "presence/working-and-idle", Rules: []Rule{"presence.status"},
		Run: func(g Gomega, w *World) {
			showsAs(w, "idle")
			_, turn := carriedDM(g, w, "work")
			showsAs(w, "working")
			turn.Finish()
			showsAs(w, "idle")

			humanTurn(g, w).Fail()
			showsAs(w, "idle")
		},
	},
	{
		Name: "presence/waiting", Rules: []Rule{"presence.status"}, Needs: Fake,
		Run: func(g Gomega, w *World) {
			turn := humanTurn(g, w)
			turn.Begin(script.Step{Permission: "env"})
			showsAs(w, "waiting")
			w.Host.Decide("once")
			turn.Resume()
			showsAs(w, "working")
		},
	},
	{
		Name: "presence/heartbeat", Rules: []Rule{"presence.status"}, Slow: true,
		Run: func(g Gomega, w *World) {
			showsAs(w, "idle")
			for range 2 {
				before := w.Peer.Sees(w.Seat).TS
				w.Pass(rig.PresenceTTL + w.Moment)
				g.Expect(w.Peer.Sees(w.Seat).TS).To(BeNumerically(">", before), "Heartbeats must keep the presence entry, and its ts, fresh")
			}
		},
	},
	{
		Name: "presence/departure", Rules: []Rule{"presence.departure"}, Seat: controlled,
		Run: func(g Gomega, w *World) {
			w.Seat.Leave()
			departs(g, w)
		},
	},
	{
		Name: "presence/departure-amid-events", Rules: []Rule{"presence.departure"}, Seat: controlled, Slow: true,
		Run: func(g Gomega, w *World) {
			_, turn := carriedDM(g, w, "still running at the stop")
			lingers(w)
			// The host may be gone by now, in which case there is nothing left to tempt the seat with.
			_ = rig.Catch(turn.Finish)
			departs(g, w)
		},
	},
	{
		Name: "presence/departure-past-a-hung-write", Rules: []Rule{"presence.hung-write"}, Seat: controlled,
		Run: func(g Gomega, w *World) {
			w.Link.LoseAnswers(rig.IsPresenceWrite)
			humanTurn(g, w)
			w.Seat.Leave()
			departs(g, w)
		},
	},
}
