package catalogue

import (
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	. "github.com/seatcheck/seatcheck/scenarios/suite"
)

var batchIntake = []Scenario{
	{
		Name: "batch/busy-and-idle-holder", Rules: []Rule{"batch.idle-holder"}, Slow: true,
		Run: func(g Gomega, w *World) {
			other := w.AddSeat(rig.SeatSpec{Role: role})
			other.Join()
			other.Host.FinishTurns()
			busy := humanTurn(g, w)
			requests := several(10, func() *rig.Message { return w.Peer.AskRole(role, "check the diff") })
			for _, request := range requests {
				w.Eventually(request).Should(BeAcked())
				g.Expect(request.Deliveries()).To(HaveLen(1+len(request.Entries(history.Naked))), "%s must not wait out an ack wait at the busy holder", request)
			}
			busy.Finish()
			w.Host.FinishTurns()
			w.Pass(w.Moment) // The invariant role-once has the last word.
		},
	},
	{
		Name: "batch/request-behind-long-turn", Rules: []Rule{"batch.idle-holder"}, Needs: VirtualTime,
		Run: func(g Gomega, w *World) {
			busy := humanTurn(g, w)
			request := w.Peer.AskRole(role, "check the diff")
			w.Pass(w.AckWait * 5 / 2)
			busy.Finish()
			w.Eventually(request).Within(w.Moment).Should(BeCarried())
			serves(g, w, request)
		},
	},
	takesTurns("batch/large-request-amid-dms", prose(40_000), "short"),
	takesTurns("batch/tall-request-amid-dms", strings.Repeat("a\n", 1500), "short"),
	takesTurns("batch/request-amid-large-dms", "short", prose(40_000)),
	{
		Name: "batch/burst", Rules: []Rule{"batch.backlog"},
		Run: func(g Gomega, w *World) {
			burst := behindATurn(g, w, history.InboxCap*3/2, "one of many")
			began := len(w.History().Entries)
			modelWorks(w, (*rig.Turn).Finish, burst...)
			shownInOrder(g, w, burst)
			acks := w.History().Since(began, history.Acked)
			g.Expect(last(acks).At-acks[0].At).To(BeNumerically("<", w.AckWait/2+w.Slack), "The time from the first ack of the burst to the last")
		},
	},
	{
		Name: "batch/heavy-backlog", Rules: []Rule{"batch.backlog"},
		Run: func(g Gomega, w *World) {
			const count, each = 24, 250_000
			humanTurn(g, w)
			backlog := several(count, func() *rig.Message {
				return w.Peer.Send(rig.Letter{Kind: history.DM, Text: prose(each), Spare: true})
			})
			w.Pass(2 * w.Moment)
			taken := slices.DeleteFunc(backlog, func(m *rig.Message) bool { return len(m.Deliveries()) == 0 })
			g.Expect(len(taken)*each).To(BeNumerically("<=", 4<<20), "The bytes of DMs that a busy seat has taken ahead")
			w.Seat.Crash() // or healing would work it all off
		},
	},
	{
		Name: "batch/one-id-two-senders", Rules: []Rule{"batch.per-sender"},
		Run: func(g Gomega, w *World) {
			for _, sender := range []string{"first", "second"} {
				dm := w.Peer.Send(rig.Letter{Kind: history.DM, ID: "1", Principal: rig.Owner + "." + sender, From: sender, Text: "hello"})
				w.Await("a turn for "+dm.String()+", or the ack that must not come", func() bool { return len(dm.Entries(history.Carried, history.Acked)) > 0 })
				g.Expect(dm).To(BeCarried())
				serves(g, w, dm)
			}
		},
	},
}

// takesTurns has a DM come during every turn, so that the seat is never idle.
func takesTurns(name, requestText, dmText string) Scenario {
	return Scenario{
		Name: name, Rules: []Rule{"batch.backlog"},
		Run: func(g Gomega, w *World) {
			turn := humanTurn(g, w)
			request := w.Peer.AskRole(role, requestText)
			for turns := 0; len(request.Turns()) == 0; turns++ {
				g.Expect(turns).To(BeNumerically("<", 4), "The turns that %s has waited behind later DMs", request)
				dm := w.Peer.DM(dmText)
				w.Await("the delivery of "+dm.String(), func() bool { return len(dm.Deliveries()) > 0 })
				w.Pass(w.Moment)
				turn.Finish()
				turn = w.Host.NextTurn()
			}
			finishAndAck(g, w, turn, request)
		},
	}
}
