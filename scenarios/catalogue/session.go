package catalogue

import (
	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	. "github.com/seatcheck/seatcheck/scenarios/suite"
)

var sessions = []Scenario{
	{Name: "session/new", Rules: []Rule{"session.new"}, Run: movesToNewSession},
	underCreds(rig.Grant{}, Scenario{Name: "session/new-under-creds", Rules: []Rule{"session.new", "mesh.auth"}, Run: movesToNewSession}),
	newDuringBatch("session/new-during-batch", (*rig.Turn).Finish),
	newDuringBatch("session/new-during-failing-batch", (*rig.Turn).Fail),
}

func movesToNewSession(g Gomega, w *World) {
	handledDM(g, w, "in the old session")
	fresh := w.Host.NewSession()
	humanTurn(g, w).Finish()

	dm, turn := carriedDM(g, w, "in the new session")
	g.Expect(turn.Session).To(Equal(fresh), "After /new a batch must go to the new session")
	finishAndAck(g, w, turn, dm)
	g.Expect(w.Peer.Sees(w.Seat).Card.ID).To(Equal(w.Seat.Principal()), "The card.id in presence after /new")
	g.Expect(w.Seat.Entries(history.Presence)).NotTo(ContainElement(HaveField("Detail", "offline")), "/new must not take the seat offline")
}

func newDuringBatch(name string, endOld func(*rig.Turn)) Scenario {
	return Scenario{
		Name: name, Rules: []Rule{"session.new"},
		Run: func(g Gomega, w *World) {
			dm, old := carriedDM(g, w, "open in the old session")
			w.Host.NewSession()
			w.Host.Type("start over")
			w.Host.NextTurn().Finish()
			// The seat may keep the batch for its turn, or give it another in the new session. No ack may come without either.
			w.Pass(w.Moment)

			endOld(old)
			w.Host.FinishTurns()
			w.Eventually(dm).Should(BeAcked())
		},
	}
}
