package catalogue

import (
	"strings"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	. "github.com/seatcheck/seatcheck/scenarios/suite"
)

var batchEnds = []Scenario{
	endRepeatedInTurn("batch/replayed-end", func(w *World) { w.Host.ReplayEnd() }),
	endRepeatedInTurn("batch/unpositioned-end", replayWithoutPosition),
	{
		Name: "batch/earlier-end", Rules: []Rule{"batch.own-end"}, Line: 2, Needs: Fake,
		Run: func(g Gomega, w *World) {
			handledDM(g, w, "an earlier turn")
			start := holdNext(w, control.StageStart)
			dm := w.Peer.DM("stored, not started")
			start.Await()
			w.Host.ReplayEnd()
			staysHeld(g, w, dm)

			start.Open()
			finishAndAck(g, w, w.Host.NextTurn(), dm)
		},
	},
	{
		Name: "batch/earlier-turn-ends", Rules: []Rule{"batch.own-end"}, Line: 2, Needs: Fake,
		Run: func(g Gomega, w *World) {
			events := w.Host.Hold(control.StageEvent, "")
			unseen := turnWith(g, w, w.Host.Type("the seat has not heard of this turn"))
			// A seat that learns of the turn in another way holds the DM back, and the end must not settle it then either.
			dm := w.Peer.DM("submitted behind that turn")
			w.Watch(3*w.Moment, func() bool { return len(dm.Entries(history.Stored)) > 0 })
			events.Open()
			hearsOf(w, "working")
			unseen.Stop()
			w.Await("the turn to end", func() bool { return len(w.Seat.Entries(history.TurnEnded)) > 0 })
			staysHeld(g, w, dm)

			// It may hold the batch until a later turn takes it in.
			w.Host.Type("go on")
			w.Host.FinishTurns()
			w.Eventually(dm).Should(BeAcked())
		},
	},
	{
		Name: "batch/late-second-idle", Rules: []Rule{"batch.own-end"}, Line: 1, Needs: Fake,
		Run: func(g Gomega, w *World) {
			secondIdle := w.Host.HoldNext(control.StageSecondIdle, "")
			_, stopped := carriedDM(g, w, "stopped by the user")
			stopped.Stop()
			secondIdle.Await()

			dm, turn := carriedDM(g, w, "the next turn")
			secondIdle.Open()
			staysHeld(g, w, dm)
			finishAndAck(g, w, turn, dm)
		},
	},
	{
		Name: "batch/joins-a-typed-turn", Rules: []Rule{"batch.carried"}, Needs: Fake,
		Run: func(g Gomega, w *World) {
			dm, human := overtakenByHuman(g, w)
			human.Finish()
			turn := w.Host.NextTurn()
			g.Expect(turn).To(CarryOnly(dm))
			staysHeld(g, w, dm)
			finishAndAck(g, w, turn, dm)
		},
	},
	{
		Name: "batch/after-a-typed-turn", Rules: []Rule{"batch.carried"}, Needs: Fake,
		Run: func(g Gomega, w *World) {
			submission := holdNext(w, control.StageRequest)
			dm := w.Peer.DM("slow to arrive")
			submission.Await()
			humanTurn(g, w).Finish()
			w.Host.AwaitIdle()
			staysHeld(g, w, dm)

			submission.Open()
			runsOnce(g, w, dm)
		},
	},
	strandedBy("batch/stranded-by-a-stop", (*rig.Turn).Stop),
	strandedBy("batch/stranded-by-a-failure", (*rig.Turn).Fail),
	{
		Name: "batch/accepted-not-run", Rules: []Rule{"batch.carried", "batch.reconcile"}, Needs: Fake,
		Run: func(g Gomega, w *World) {
			w.Host.Inject(control.Fault{Name: control.AcceptedNotRun, Times: 1})
			runsOnce(g, w, w.Peer.DM("stored and forgotten"))
		},
	},
	{
		Name: "batch/finished-unseen", Rules: []Rule{"batch.reconcile"}, Needs: Fake,
		Run: func(g Gomega, w *World) {
			dm, turn := carriedDM(g, w, "ends in silence")
			w.Host.Inject(control.Fault{Name: control.StreamGap})
			turn.Finish()
			w.Eventually(dm).Within(w.AckWait).Should(BeAcked())
			g.Expect(dm.Turns()).To(HaveLen(1), "%s must run once", dm)
		},
	},
	{
		Name: "batch/failed-unseen", Rules: []Rule{"batch.reconcile"}, Slow: true, Needs: Fake,
		Run: func(g Gomega, w *World) {
			dm, turn := carriedDM(g, w, "fails in silence")
			w.Host.Inject(control.Fault{Name: control.StreamGap})
			turn.Fail()
			comesBack(g, w, dm)
		},
	},
}

// endRepeatedInTurn has a 2.x host send an earlier turn's end again while a batch's turn is open.
func endRepeatedInTurn(name string, replay func(*World)) Scenario {
	return Scenario{
		Name: name, Rules: []Rule{"batch.own-end"}, Line: 2, Needs: Fake,
		Run: func(g Gomega, w *World) {
			handledDM(g, w, "an earlier turn")
			dm, turn := carriedDM(g, w, "this turn")
			replay(w)
			staysHeld(g, w, dm)
			finishAndAck(g, w, turn, dm)
		},
	}
}

// strandedBy ends a typed turn before it has taken in the submission that landed in it.
func strandedBy(name string, end func(*rig.Turn)) Scenario {
	return Scenario{
		Name: name, Rules: []Rule{"batch.carried"}, Needs: Fake,
		Run: func(g Gomega, w *World) {
			dm, human := overtakenByHuman(g, w)
			end(human)
			runsOnce(g, w, dm)
		},
	}
}

// overtakenByHuman has a typed prompt start a turn while a DM's submission is on its way, which then lands in that turn.
func overtakenByHuman(g Gomega, w *World) (*rig.Message, *rig.Turn) {
	submission := holdNext(w, control.StageRequest)
	dm := w.Peer.DM("slow to arrive")
	submission.Await()
	human := humanTurn(g, w)
	submission.Open()
	w.Await("the submission to be stored", func() bool { return len(dm.Entries(history.Stored)) > 0 })
	return dm, human
}

// runsOnce checks that a message gets a turn whose conversation holds its text once.
func runsOnce(g Gomega, w *World, m *rig.Message) {
	turn := turnWith(g, w, m)
	shown := 0
	for _, message := range turn.Messages {
		if message.Role == script.User {
			shown += strings.Count(message.Text, m.Text)
		}
	}
	g.Expect(shown).To(Equal(1), "The number of times that the model is shown %s", m)
	finishAndAck(g, w, turn, m)
}
