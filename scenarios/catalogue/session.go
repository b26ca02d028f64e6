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
	scratch("session/scratch-deleted", func(_ Gomega, w *World, id string) { w.Host.DeleteSession(id) }),
	scratch("session/scratch-left", func(Gomega, *World, string) {}),
	scratch("session/scratch-used", func(g Gomega, w *World, id string) {
		humanTurn(g, w).Finish()
		w.Host.AwaitIdle()
		w.Host.DeleteSession(id)
	}),
	{
		Name: "session/scratch-during-a-turn", Rules: []Rule{"session.scratch"}, Needs: VirtualTime,
		Run: func(g Gomega, w *World) {
			first, turn := carriedDM(g, w, "start")
			waiting, id := w.Peer.DM("waiting"), w.Host.NewSession()
			question := w.Host.Type("a plugin's own question")
			aside := w.Host.NextTurn()
			g.Expect(aside).To(CarryOnly(question))
			aside.Finish()
			w.Host.DeleteSession(id)
			finishAndAck(g, w, turn, first)
			g.Expect(turnWith(g, w, waiting).Session).To(Equal(turn.Session), "The conversation must go on")
			g.Expect(waiting.Submissions()).To(HaveLen(1), "%s must not go to the other client's session", waiting)
		},
	},
	{
		Name: "session/user-goes-back", Rules: []Rule{"session.scratch"},
		Run: func(g Gomega, w *World) {
			own := w.Host.Session()
			w.Host.NewSession()
			humanTurn(g, w).Finish()
			w.Host.AwaitIdle()
			hearsOf(w, "idle")
			w.Host.Switch(own)
			humanTurn(g, w).Finish()
			_, turn := carriedDM(g, w, "where are you?")
			g.Expect(turn.Session).To(Equal(own), "A batch must go to the session in which the user works")
		},
	},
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

// scratch has another client make a session, and do something with it.
func scratch(name string, use func(g Gomega, w *World, id string)) Scenario {
	return Scenario{
		Name: name, Rules: []Rule{"session.scratch"},
		Run: func(g Gomega, w *World) {
			first := handledDM(g, w, "remember this")
			use(g, w, w.Host.NewSession())
			w.Pass(w.Moment)
			dm, turn := carriedDM(g, w, "what did I say?")
			g.Expect(turn.Conversation()).To(ContainSubstring(first.Text), "The conversation must go on")
			finishAndAck(g, w, turn, dm)
		},
	}
}
