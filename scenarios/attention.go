package scenarios

import (
	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

var _ = add(
	Scenario{
		Name: "attention/open", Rules: []Rule{"attention.modes"}, Seat: onTeam,
		Run: func(g Gomega, w *World) {
			drives(g, w, w.Peer.Post("team", "for anyone"))
			drives(g, w, w.Peer.Mention("team", "for you"))
		},
	},
	Scenario{
		Name: "attention/dnd", Rules: []Rule{"attention.modes"}, Seat: onTeam,
		Run: func(g Gomega, w *World) {
			chooseAttention(g, w, "dnd")
			// Only the list of mentions counts, never the text.
			ambient := wakesNobody(g, w, w.Peer.Post("team", "@"+w.Seat.Name+" is busy"))
			drives(g, w, ambient, w.Peer.DM("for you"))
			drives(g, w, w.Peer.AskRole(role, "for your role"))
			ambient = wakesNobody(g, w, w.Peer.Send(rig.Letter{Kind: history.Mention, To: "team", Text: "for another", Mentions: []string{"zoe"}}))
			drives(g, w, ambient, w.Peer.Mention("team", "for you"))
		},
	},
	Scenario{
		Name: "attention/focus", Rules: []Rule{"attention.modes"}, Seat: onTeam,
		Run: func(g Gomega, w *World) {
			drives(g, w, w.Peer.Post("team", "before focus"))
			w.Pass(w.Moment)
			chooseAttention(g, w, "focus")
			ambient := wakesNobody(g, w, w.Peer.Post("team", "for anyone"))
			drives(g, w, w.Peer.AskRole(role, "for your role"))

			dm, turn := carriedDM(g, w, "for you")
			g.Expect(turn).To(CarryOnly(dm))
			g.Expect(pulled(turn)).To(Equal(namesOf(ambient)), "cotal_inbox recalls what focus has dropped, and nothing older")
		},
	},
	Scenario{
		Name: "attention/muted", Rules: []Rule{"attention.modes"}, Seat: withChannel("COTAL_MUTED"),
		Run: func(g Gomega, w *World) {
			wakesNobody(g, w, w.Peer.Post("side", "for anyone"), w.Peer.Mention("side", "for you"))
			post := w.Peer.Post("team", "on a normal channel")
			turn := w.Host.NextTurn()
			g.Expect(turn).To(CarryOnly(post))
			g.Expect(pulled(turn)).To(BeEmpty(), "what a muted channel drops is gone")
		},
	},
	Scenario{
		Name: "attention/channel-mode-beats-focus", Rules: []Rule{"attention.modes"}, Seat: withChannel("COTAL_MUTED"),
		Run: func(g Gomega, w *World) {
			turn := humanTurn(g, w)
			turn.SetAttention("focus")
			turn.SetChannelMode("team", "quiet")
			finishAndRest(w, turn)

			wakesNobody(g, w, w.Peer.Mention("side", "muted, so no wake"))
			drives(g, w, w.Peer.Mention("team", "quiet, so shown whole"))
		},
	},
	Scenario{
		Name: "attention/open-after-a-restart", Rules: []Rule{"attention.modes"}, Seat: onTeam,
		Run: func(g Gomega, w *World) {
			chooseAttention(g, w, "focus")
			w.Seat.Stop()
			w.Seat.Join()
			g.Expect(w.Peer.Sees(w.Seat).Attention).To(BeElementOf("open", ""))
			drives(g, w, w.Peer.Post("team", "for anyone"))
		},
	},

	Scenario{
		Name: "attention/quiet-rides-nothing", Rules: []Rule{"attention.quiet"}, Seat: withChannel("COTAL_QUIET"),
		Run: func(g Gomega, w *World) {
			ambient := wakesNobody(g, w, w.Peer.Post("side", "for whoever looks"))
			drives(g, w, w.Peer.DM("for you"))

			turn := humanTurn(g, w)
			g.Expect(turn).NotTo(Carry(ambient))
			g.Expect(pulled(turn)).To(Equal(namesOf(ambient)))
			g.Expect(pulled(turn)).To(BeEmpty(), "cotal_inbox clears what it shows")
		},
	},
	Scenario{
		Name: "attention/inbox-leaves-automatic-items", Rules: []Rule{"attention.quiet"}, Seat: withChannel("COTAL_QUIET"),
		Run: func(g Gomega, w *World) {
			turn := humanTurn(g, w)
			dm := queued(g, w, w.Peer.DM("for the next turn"))
			ambient := queued(g, w, w.Peer.Post("side", "for whoever looks"))
			g.Expect(pulled(turn)).To(Equal(namesOf(ambient)))
			staysHeld(g, w, dm)
			turn.Finish()
			drives(g, w, dm)
		},
	},
	Scenario{
		Name: "attention/quiet-mention", Rules: []Rule{"attention.quiet"}, Seat: withChannel("COTAL_QUIET"),
		Run: func(g Gomega, w *World) {
			w.Peer.Post("side", "for whoever looks")
			drives(g, w, w.Peer.Mention("side", "for you"))
		},
	},
)

// withChannel is a seat on #team, and on #side in the mode that the variable gives it.
func withChannel(variable string) rig.SeatSpec {
	return rig.SeatSpec{Channels: []string{"team", "side"}, Env: map[string]string{variable: "side"}}
}

// chooseAttention has the model set its attention in a turn of the user's.
func chooseAttention(g Gomega, w *World, mode string) {
	turn := humanTurn(g, w)
	turn.SetAttention(mode)
	finishAndRest(w, turn)
}

func finishAndRest(w *World, turn *rig.Turn) {
	turn.Finish()
	showsAs(w, "idle")
}

// drives checks that the next turn carries these messages and no other, and finishes it.
func drives(g Gomega, w *World, messages ...*rig.Message) {
	turn := w.Host.NextTurn()
	g.Expect(turn).To(CarryOnly(messages...))
	w.Eventually(w.Seat.Status).Should(Equal("working"))
	finishAndRest(w, turn)
}

// wakesNobody checks that posts reach the idle seat and start no turn. It returns the first.
func wakesNobody(g Gomega, w *World, posts ...*rig.Message) *rig.Message {
	for _, post := range posts {
		w.Eventually(post).Should(BeDelivered())
	}
	noTurnFollows(g, w)
	return posts[0]
}

func noTurnFollows(g Gomega, w *World) {
	w.Pass(2 * w.Moment)
	g.Expect(w.Host.Turns()).To(BeEmpty(), "nothing may start a turn here")
}
