package catalogue

import (
	"time"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	. "github.com/seatcheck/seatcheck/scenarios/suite"
)

var attentionModes = []Scenario{
	{
		Name: "attention/open", Rules: []Rule{"attention.modes"}, Seat: onTeam,
		Run: func(g Gomega, w *World) {
			drives(g, w, w.Peer.Post("team", "for anyone"))
			drives(g, w, w.Peer.Mention("team", "for you"))
		},
	},
	{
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
	{
		Name: "attention/focus", Rules: []Rule{"attention.modes"}, Seat: onTeam,
		Run: func(g Gomega, w *World) {
			drives(g, w, w.Peer.Post("team", "before focus"))
			w.Pass(w.Moment)
			chooseAttention(g, w, "focus")
			ambient := wakesNobody(g, w, w.Peer.Post("team", "for anyone"))
			drives(g, w, w.Peer.AskRole(role, "for your role"))

			dm, turn := carriedDM(g, w, "for you")
			g.Expect(turn).To(CarryOnly(dm))
			g.Expect(pulled(turn)).To(Equal(namesOf(ambient)), "cotal_inbox must recall what focus has dropped, and nothing older")
		},
	},
	{
		Name: "attention/muted", Rules: []Rule{"attention.modes"}, Seat: withChannel("COTAL_MUTED"),
		Run: func(g Gomega, w *World) {
			wakesNobody(g, w, w.Peer.Post("side", "for anyone"), w.Peer.Mention("side", "for you"))
			post := w.Peer.Post("team", "on a normal channel")
			turn := w.Host.NextTurn()
			g.Expect(turn).To(CarryOnly(post))
			g.Expect(pulled(turn)).To(BeEmpty(), "cotal_inbox must not show what a muted channel has dropped")
		},
	},
	{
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
	{
		Name: "attention/open-after-a-restart", Rules: []Rule{"attention.modes"}, Seat: onTeam,
		Run: func(g Gomega, w *World) {
			chooseAttention(g, w, "focus")
			w.Seat.Stop()
			w.Seat.Join()
			g.Expect(w.Peer.Sees(w.Seat).Attention).To(BeElementOf("open", ""), "The attention in presence after a restart")
			drives(g, w, w.Peer.Post("team", "for anyone"))
		},
	},

	{
		Name: "attention/quiet-rides-nothing", Rules: []Rule{"attention.quiet"}, Seat: withChannel("COTAL_QUIET"),
		Run: func(g Gomega, w *World) {
			ambient := wakesNobody(g, w, w.Peer.Post("side", "for whoever looks"))
			drives(g, w, w.Peer.DM("for you"))

			turn := humanTurn(g, w)
			g.Expect(turn).NotTo(Carry(ambient))
			inboxShows(g, turn, ambient)
			g.Expect(pulled(turn)).To(BeEmpty(), "cotal_inbox must clear what it shows")
		},
	},
	{
		Name: "attention/inbox-leaves-automatic-items", Rules: []Rule{"attention.quiet"}, Seat: withChannel("COTAL_QUIET"),
		Run: func(g Gomega, w *World) {
			turn := humanTurn(g, w)
			dm := queued(g, w, w.Peer.DM("for the next turn"))
			ambient := queued(g, w, w.Peer.Post("side", "for whoever looks"))
			inboxShows(g, turn, ambient)
			staysHeld(g, w, dm)
			turn.Finish()
			drives(g, w, dm)
		},
	},
	{
		Name: "attention/quiet-mention", Rules: []Rule{"attention.quiet"}, Seat: withChannel("COTAL_QUIET"),
		Run: func(g Gomega, w *World) {
			w.Peer.Post("side", "for whoever looks")
			drives(g, w, w.Peer.Mention("side", "for you"))
		},
	},
}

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
	w.Host.AwaitIdle()
	hearsOf(w, "idle")
	w.Rest()
}

// drives checks that the next turn carries these messages and no other, and finishes it.
func drives(g Gomega, w *World, messages ...*rig.Message) {
	turn := w.Host.NextTurn()
	g.Expect(turn).To(CarryOnly(messages...))
	hearsOf(w, "working")
	finishAndRest(w, turn)
}

// wakesNobody checks that posts to the idle seat start no turn. It returns the first.
func wakesNobody(g Gomega, w *World, posts ...*rig.Message) *rig.Message {
	for _, post := range posts {
		reaches(w, post)
	}
	noTurnFollows(g, w)
	return posts[0]
}

func noTurnFollows(g Gomega, w *World) {
	w.Pass(2 * w.Moment)
	g.Expect(w.Host.Turns()).To(BeEmpty(), "Nothing may start a turn here")
}

var attentionWake = []Scenario{
	{
		Name: "attention/wake", Rules: []Rule{"attention.focus-wake"}, Seat: onTeam,
		Run: func(g Gomega, w *World) {
			chooseAttention(g, w, "focus")
			mention := w.Peer.Mention("team", "for you")
			turn := wakeTurn(g, w)
			g.Expect(turn.Text).To(ContainSubstring("cotal_inbox"), "The wake must say where to read the mention")
			inboxShows(g, turn, mention)
			turn.Finish()
			noTurnFollows(g, w)
		},
	},
	{
		Name: "attention/wakes-shared-behind-a-turn", Rules: []Rule{"attention.focus-wake"}, Seat: onTeam,
		Run: func(g Gomega, w *World) {
			busy := humanTurn(g, w)
			busy.SetAttention("focus")
			first, second := w.Peer.Mention("team", "one"), queued(g, w, w.Peer.Mention("team", "two"))
			busy.Finish()

			turn := wakeTurn(g, w)
			inboxShows(g, turn, first, second)
			turn.Finish()
			noTurnFollows(g, w)
		},
	},
	{
		Name: "attention/wake-without-replay", Rules: []Rule{"attention.focus-wake"}, Seat: onTeam, Manual: true,
		Run: func(g Gomega, w *World) {
			w.Register("team", `{"replay":false}`)
			w.Seat.Join()
			chooseAttention(g, w, "focus")
			w.Peer.Mention("team", "cannot be recalled")
			inboxShows(g, wakeTurn(g, w))
		},
	},
	wakeOutlives("attention/wake-after-a-failed-submission", control.StageRequest),
	wakeOutlives("attention/wake-after-a-refusal", control.StageHook),
	{
		Name: "attention/wake-during-a-failing-submission", Rules: []Rule{"attention.focus-wake"}, Needs: Fake, Seat: onTeam,
		Run: func(g Gomega, w *World) {
			chooseAttention(g, w, "focus")
			submission := holdNext(w, control.StageRequest)
			w.Peer.DM("its submission fails")
			submission.Await()
			queued(g, w, w.Peer.Mention("team", "arrives meanwhile"))
			submission.Release(control.Fail)

			// The wake and the DM may come in one turn, or in two in either order.
			turn := w.Host.NextTurn()
			if !history.IsWake(turn.Text) {
				turn.Finish()
				wakeTurn(g, w)
			}
		},
	},
	{
		Name: "attention/rearm", Rules: []Rule{"attention.rearm"}, Uses: []Rule{"attention.focus-wake"}, Seat: onTeam,
		Run: func(g Gomega, w *World) {
			chooseAttention(g, w, "focus")
			w.Peer.Mention("team", "for you")
			failing := wakeTurn(g, w)
			// The history may learn of the failure late, which would make the delay look short.
			before := time.Now()
			failing.Fail()
			again := wakeTurn(g, w)
			g.Expect(time.Since(before)).To(BeNumerically(">=", w.Moment/4), "The wake must wait out a retry delay")
			again.Finish()
			noTurnFollows(g, w)
		},
	},
	{
		Name: "attention/stopped-wake-is-spent", Rules: []Rule{"attention.rearm"}, Uses: []Rule{"attention.focus-wake"}, Seat: onTeam,
		Run: func(g Gomega, w *World) {
			chooseAttention(g, w, "focus")
			w.Peer.Mention("team", "for you")
			wakeTurn(g, w).Stop()
			w.Host.AwaitIdle()
			noTurnFollows(g, w)
		},
	},
}

// wakeOutlives fails the wake's first prompt at a stage before it is stored.
func wakeOutlives(name string, stage control.Stage) Scenario {
	return Scenario{
		Name: name, Rules: []Rule{"attention.focus-wake"}, Needs: Fake, Seat: onTeam,
		Run: func(g Gomega, w *World) {
			chooseAttention(g, w, "focus")
			prompt := w.Host.HoldNext(stage, control.AliasPrompt)
			w.Peer.Mention("team", "for you")
			prompt.Release(control.Fail)
			wakeTurn(g, w)
		},
	}
}

// wakeTurn returns the next turn, which must tell of a mention and show no message.
func wakeTurn(g Gomega, w *World) *rig.Turn {
	turn := w.Host.NextTurn()
	g.Expect(history.IsWake(turn.Text)).To(BeTrue(), "%s must tell of a mention", turn)
	g.Expect(turn).To(CarryOnly())
	return turn
}
