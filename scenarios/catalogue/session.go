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
	g.Expect(turn.Session).To(Equal(fresh))
	finishAndAck(g, w, turn, dm)
	g.Expect(w.Peer.Sees(w.Seat).Card.ID).To(Equal(w.Seat.Principal()))
	g.Expect(w.Seat.Entries(history.Presence)).NotTo(ContainElement(HaveField("Detail", "offline")))
}

func newDuringBatch(name string, endOld func(*rig.Turn)) Scenario {
	return Scenario{
		Name: name, Rules: []Rule{"session.new"},
		Run: func(g Gomega, w *World) {
			dm, old := carriedDM(g, w, "open in the old session")
			w.Host.NewSession()
			humanTurn(g, w).Finish()
			staysHeld(g, w, dm)

			endOld(old)
			w.Host.FinishTurns()
			w.Eventually(dm).Should(BeAcked())
		},
	}
}
