package catalogue

import (
	"slices"
	"time"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	. "github.com/seatcheck/seatcheck/scenarios/suite"
)

var batchRenewal = []Scenario{
	longTurn("batch/long-turn", 2, 0),
	longTurn("batch/very-long-turn", 12, VirtualTime),
	{
		Name: "batch/renews-every-message", Rules: []Rule{"batch.renew"}, Slow: true,
		Run: func(g Gomega, w *World) {
			busy := humanTurn(g, w)
			batch := []*rig.Message{queued(g, w, w.Peer.DM("one")), queued(g, w, w.Peer.AskRole(role, "two"))}
			busy.Finish()
			turn, left := turnWithSome(g, w, batch)
			batch = slices.DeleteFunc(batch, func(m *rig.Message) bool { return slices.Contains(left, m) })

			noneLapses(w, w.AckWait*3/2, batch...)
			finishAndAck(g, w, turn, batch...)
		},
	},
	{
		Name: "batch/crash", Rules: []Rule{"batch.crash"}, Slow: true,
		Run: func(g Gomega, w *World) {
			request, _ := carriedRequest(g, w, "half done")
			rival := w.Rival(role)
			w.Seat.Crash()
			reachesRivalOnTime(g, w, request, rival)
		},
	},
	{
		Name: "batch/crash-and-restart", Rules: []Rule{"batch.crash"}, Slow: true,
		Run: func(g Gomega, w *World) {
			dm, _ := carriedDM(g, w, "half done")
			w.Seat.Crash()
			w.Seat.Join()
			servesOnly(g, w, dm)
		},
	},
	{
		Name: "batch/lapsed-while-cut", Rules: []Rule{"batch.vouch"}, Slow: true,
		Run: func(g Gomega, w *World) {
			request, _ := carriedRequest(g, w, "another holder takes this")
			rival := w.Rival(role)
			w.Link.Cut()
			renewals := request.Renewals()
			w.Eventually(rival.Received).Should(ConsistOf(request.Name), "Another holder must get the request of a seat that is cut off")
			w.Pass(w.Moment)

			connections := len(w.Seat.Entries(history.LinkUp))
			w.Link.Mend()
			w.Await("the seat to reconnect", func() bool { return len(w.Seat.Entries(history.LinkUp)) > connections })
			w.Pass(w.AckWait * 3 / 4)
			g.Expect(request.Renewals()).To(HaveLen(len(renewals)), "%s has lapsed, and is no longer the seat's to renew", request)
		},
	},
	{
		Name: "batch/lapsed-while-queued", Rules: []Rule{"batch.vouch"}, Slow: true,
		Run: func(g Gomega, w *World) {
			busy := humanTurn(g, w)
			request := queued(g, w, w.Peer.AskRole(role, "another holder takes this"))
			// The broker takes turns among those who pull, so the seat may get it once more.
			if rival := w.Rival(role); !w.Watch(3*w.AckWait, func() bool { return len(rival.Received()) > 0 }) {
				rig.CannotStage("the request never went to another holder")
			}
			w.Pass(w.Moment)
			busy.Finish()
			w.Pass(w.AckWait * 3 / 4)
			g.Expect(request.Renewals()).To(BeEmpty(), "%s has lapsed, and is no longer the seat's to renew", request)
		},
	},
}

func longTurn(name string, ackWaits time.Duration, needs Need) Scenario {
	return Scenario{
		Name: name, Rules: []Rule{"batch.renew"}, Slow: true, Needs: needs,
		Run: func(g Gomega, w *World) {
			request, turn := carriedRequest(g, w, "check the diff")
			rival := w.Rival(role)
			noneLapses(w, ackWaits*w.AckWait, request)
			g.Expect(rival.Received()).To(BeEmpty(), "No other holder may get %s", request)
			finishAndAck(g, w, turn, request)
		},
	}
}

// noneLapses lets time pass in an open turn, and checks that the broker delivers none of its batch again.
func noneLapses(w *World, d time.Duration, batch ...*rig.Message) {
	began := len(w.History().Entries)
	lapsed := func(m *rig.Message) bool { return last(m.Deliveries()).Step >= began }
	w.Watch(d, func() bool { return slices.ContainsFunc(batch, lapsed) })
	for _, m := range batch {
		if !lapsed(m) {
			continue
		}
		cause := "renewed it too late"
		if len(m.Renewals()) == 0 {
			cause = "never renewed it with an in-progress ack (+WPI)"
		}
		rig.Fail("Expected the seat to keep %s while its turn ran, but it %s, so the broker delivered it again after the ack wait of %s", m, cause, w.AckWait)
	}
	// The broker delivers nothing again to a seat that does not pull while it is busy.
	for _, m := range batch {
		if len(m.Renewals()) == 0 {
			rig.Fail("Expected the seat to keep %s while its turn ran, but in %s it never renewed it with an in-progress ack (+WPI)", m, d)
		}
	}
}
