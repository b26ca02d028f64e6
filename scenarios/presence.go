package scenarios

import (
	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

var _ = add(
	Scenario{
		Name:  "presence/working-and-idle",
		Rules: []Rule{"presence.status"},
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
	Scenario{
		Name:  "presence/waiting",
		Rules: []Rule{"presence.status"},
		Needs: Fake,
		Run: func(g Gomega, w *World) {
			turn := humanTurn(g, w)
			turn.Begin(script.Step{Permission: "env"})
			showsAs(w, "waiting")
			w.Host.Decide("once")
			turn.Resume()
			showsAs(w, "working")
		},
	},
	Scenario{
		Name:  "presence/heartbeat",
		Rules: []Rule{"presence.status"},
		Slow:  true,
		Run: func(g Gomega, w *World) {
			showsAs(w, "idle")
			for range 2 {
				before := w.Peer.Sees(w.Seat).TS
				w.Pass(rig.PresenceTTL + w.Moment)
				g.Expect(w.Peer.Sees(w.Seat).TS).To(BeNumerically(">", before), "the entry must outlive the bucket's TTL")
			}
		},
	},
	Scenario{
		Name:  "presence/departure",
		Rules: []Rule{"presence.departure"},
		Run: func(g Gomega, w *World) {
			w.Seat.Terminate()
			departs(g, w)
		},
	},
	Scenario{
		Name:  "presence/departure-amid-events",
		Rules: []Rule{"presence.departure"},
		Slow:  true,
		Run: func(g Gomega, w *World) {
			_, turn := carriedDM(g, w, "still running at the stop")
			lingers(w)
			// The host may be gone by now, in which case there is nothing left to tempt the seat with.
			_ = rig.Catch(turn.Finish)
			departs(g, w)
		},
	},
	Scenario{
		Name:  "presence/departure-past-a-hung-write",
		Rules: []Rule{"presence.departure"},
		Run: func(g Gomega, w *World) {
			w.Link.LoseAnswers(rig.IsPresenceWrite)
			humanTurn(g, w)
			w.Seat.Terminate()
			departs(g, w)
		},
	},
)

// showsAs waits until a peer sees the seat with that status.
func showsAs(w *World, status string) {
	w.Eventually(func() string { return w.Peer.Sees(w.Seat).Status }).Should(Equal(status))
}

// departs waits for a stopping seat to end, and checks its last presence write.
func departs(g Gomega, w *World) {
	w.Seat.ExitCode()
	var statuses []string
	for _, write := range w.Seat.Entries(history.Presence) {
		statuses = append(statuses, write.Detail)
	}
	g.Expect(statuses[len(statuses)-1]).To(Equal("offline"), "the last of %v", statuses)
	g.Expect(statuses[:len(statuses)-1]).NotTo(ContainElement("offline"), "nothing may follow offline")
}
