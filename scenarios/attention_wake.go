package scenarios

import (
	"time"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

var _ = add(
	Scenario{
		Name: "attention/wake", Rules: []Rule{"attention.focus-wake"}, Seat: onTeam,
		Run: func(g Gomega, w *World) {
			chooseAttention(g, w, "focus")
			mention := w.Peer.Mention("team", "for you")
			turn := wakeTurn(g, w)
			g.Expect(turn.Text).To(ContainSubstring("cotal_inbox"), "the wake says where to read the mention")
			g.Expect(pulled(turn)).To(Equal(namesOf(mention)))
			turn.Finish()
			noTurnFollows(g, w)
		},
	},
	Scenario{
		Name: "attention/wakes-shared-behind-a-turn", Rules: []Rule{"attention.focus-wake"}, Seat: onTeam,
		Run: func(g Gomega, w *World) {
			busy := humanTurn(g, w)
			busy.SetAttention("focus")
			first, second := w.Peer.Mention("team", "one"), queued(g, w, w.Peer.Mention("team", "two"))
			busy.Finish()

			turn := wakeTurn(g, w)
			g.Expect(pulled(turn)).To(Equal(namesOf(first, second)))
			turn.Finish()
			noTurnFollows(g, w)
		},
	},
	Scenario{
		Name: "attention/wake-without-replay", Rules: []Rule{"attention.focus-wake"}, Seat: onTeam, Manual: true,
		Run: func(g Gomega, w *World) {
			w.Register("team", `{"replay":false}`)
			w.Seat.Join()
			chooseAttention(g, w, "focus")
			w.Peer.Mention("team", "cannot be recalled")
			g.Expect(pulled(wakeTurn(g, w))).To(BeEmpty())
		},
	},
	wakeOutlives("attention/wake-after-a-failed-submission", control.StageRequest),
	wakeOutlives("attention/wake-after-a-refusal", control.StageHook),
	Scenario{
		Name: "attention/wake-during-a-failing-submission", Rules: []Rule{"attention.focus-wake"}, Needs: Fake, Seat: onTeam,
		Run: func(g Gomega, w *World) {
			chooseAttention(g, w, "focus")
			submission := w.Host.HoldNext(control.StageRequest, control.AliasPrompt)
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
	Scenario{
		Name: "attention/rearm", Rules: []Rule{"attention.rearm"}, Seat: onTeam,
		Run: func(g Gomega, w *World) {
			chooseAttention(g, w, "focus")
			w.Peer.Mention("team", "for you")
			failing := wakeTurn(g, w)
			// The history may learn of the failure late, which would make the delay look short.
			before := time.Now()
			failing.Fail()
			again := wakeTurn(g, w)
			g.Expect(time.Since(before)).To(BeNumerically(">=", w.Moment/4), "the wake waits out a retry delay")
			again.Finish()
			noTurnFollows(g, w)
		},
	},
	Scenario{
		Name: "attention/stopped-wake-is-spent", Rules: []Rule{"attention.rearm"}, Seat: onTeam,
		Run: func(g Gomega, w *World) {
			chooseAttention(g, w, "focus")
			w.Peer.Mention("team", "for you")
			wakeTurn(g, w).Stop()
			w.Host.AwaitIdle()
			noTurnFollows(g, w)
		},
	},
)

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
