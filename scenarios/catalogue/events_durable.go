package catalogue

import (
	"bytes"
	"slices"
	"sync/atomic"
	"time"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	. "github.com/seatcheck/seatcheck/scenarios/suite"
)

// pastDedupe is longer than the broker remembers a message's id.
const pastDedupe = 3 * time.Minute

var eventsDurable = []Scenario{
	{
		Name: "events/cut-link", Rules: []Rule{"events.durable"},
		Run: func(g Gomega, w *World) {
			turn := turnThatSaid(g, w, "Before.")
			awaitRuns(w, openRun("Before."))
			w.Link.Cut()
			turn.Finish()
			w.Host.AwaitIdle()
			typedTurn(w, "During.")
			w.Link.Mend()
			awaitRuns(w, finishedRun("Before.", rig.Answer), finishedRun("During."))
		},
	},
	{
		Name: "events/lost-ack", Rules: []Rule{"events.durable"},
		Run: func(_ Gomega, w *World) {
			w.Link.LoseAnswers(w.Seat.IsFrame)
			typedTurn(w, "Once.")
			w.Await("the first frame to be stored", func() bool { return len(w.Seat.Frames()) > 0 })
			w.Link.Mend()
			typedTurn(w, "Next.")
			awaitRuns(w, finishedRun("Once."), finishedRun("Next."))
		},
	},
	{Name: "events/crash-before-send", Rules: []Rule{"events.durable"}, Needs: VirtualTime, Run: crashesAt(beforeSend, 0)},
	{Name: "events/crash-in-flight", Rules: []Rule{"events.durable"}, Run: crashesAt(inFlight, 0)},
	{Name: "events/crash-before-ack", Rules: []Rule{"events.durable"}, Run: crashesAt(beforeAck, 0)},
	{Name: "events/crash-long-before-restart", Rules: []Rule{"events.durable"}, Needs: VirtualTime, Run: crashesAt(beforeFirstAck, pastDedupe)},
	underCreds(rig.Grant{}, Scenario{Name: "events/crash-under-creds", Rules: []Rule{"events.durable"}, Run: crashesAt(beforeAck, 0)}),
	{
		Name: "events/crash-in-turn", Rules: []Rule{"events.durable"},
		Run: func(g Gomega, w *World) {
			turnThatSaid(g, w, "Cut off.")
			awaitRuns(w, openRun("Cut off."))
			w.Seat.Crash()
			w.Seat.Join()
			awaitRuns(w, failedRun("Cut off."))
			typedTurn(w, "Back.")
			awaitRuns(w, failedRun("Cut off."), finishedRun("Back."))
		},
	},
	{
		Name: "events/stop-in-turn", Rules: []Rule{"events.durable"}, Seat: controlled,
		Run: func(g Gomega, w *World) {
			turnThatSaid(g, w, "Cut off.")
			w.Seat.Leave()
			exitsWith(g, w, 0, "after a clean stop")
			awaitRuns(w, failedRun("Cut off."))
		},
	},
	{
		Name: "events/stop-with-cut-link", Rules: []Rule{"events.durable"}, Seat: controlled,
		Run: func(g Gomega, w *World) {
			w.Link.Cut()
			typedTurn(w, "Kept.")
			w.Seat.Leave()
			exitsWith(g, w, 0, "after a clean stop")
			w.Link.Mend()
			w.Seat.Join()
			awaitRuns(w, finishedRun("Kept."))
		},
	},
	{
		Name: "events/broker-forgets", Rules: []Rule{"events.durable", "mesh.recreate"}, Needs: VirtualTime,
		Run: func(_ Gomega, w *World) {
			typedTurn(w, "Forgotten.")
			awaitRuns(w, finishedRun("Forgotten."))
			w.StopBroker()
			typedTurn(w, "Kept.")
			w.RestartBroker()
			w.Await("the turn that ran during the outage to be published", func() bool { return bytes.Contains(slices.Concat(w.Seat.Frames()...), []byte("Kept.")) })
		},
	},
	{
		Name: "events/second-writer", Rules: []Rule{"events.durable"},
		Run: func(g Gomega, w *World) {
			meetsSecondWriter(g, w)
			w.Host.NextTurn().Finish()
			w.Eventually(w.Seat.Output).Should(ContainSubstring("AG-UI emitter stopped"), "The seat's log must say that its emitter has stopped")
			w.Host.AwaitIdle()
			handledDM(g, w, "the seat goes on")
			frames := w.Seat.Frames()
			g.Expect(string(frames[len(frames)-1])).To(Equal("{}"), "No frame may follow the other writer's")
		},
	},
	{
		Name: "events/full-disk", Rules: []Rule{"events.full-disk"}, Needs: Processes,
		Run: func(_ Gomega, w *World) {
			typedTurn(w, "Before.")
			awaitRuns(w, finishedRun("Before."))
			w.Seat.FillDisk(true)
			typedTurn(w, "During.")
			w.Pass(w.Moment)
			w.Seat.FillDisk(false)
			typedTurn(w, "After.")
			awaitRuns(w, finishedRun("Before."), finishedRun("During."), finishedRun("After."))
		},
	},
}

// A stall plays the turn "Stalled.", and returns once its run has come as far as the stall lets it.
type stall func(*World)

// beforeSend needs virtual time, as nothing shows when the seat has logged a frame that it cannot send.
func beforeSend(w *World) {
	w.Link.Cut()
	typedTurn(w, "Stalled.")
	w.Pass(w.Moment)
}

// beforeFirstAck leaves the end of a run waiting behind its stored start, and so needs virtual time too.
func beforeFirstAck(w *World) {
	w.Link.LoseAnswers(w.Seat.IsFrame)
	w.Host.Type("go on")
	turn := w.Host.NextTurn()
	turn.Environment()
	w.Pass(w.Moment)
	turn.FinishWith(script.Step{Text: "Stalled."})
	w.Pass(w.Moment)
}

func inFlight(w *World)  { stallsClose(w, w.Link.Lose) }
func beforeAck(w *World) { stallsClose(w, w.Link.LoseAnswers) }

// stallsClose loses the frame that closes the run, or its answer. A frame is logged
// before it is sent, so once the link has seen that one, the whole run must survive.
func stallsClose(w *World, lose func(func(rig.Packet) bool)) {
	var seen atomic.Bool
	lose(func(p rig.Packet) bool {
		closes := w.Seat.IsFrame(p) && bytes.Contains(p.Payload, []byte(history.RunFinished))
		seen.CompareAndSwap(false, closes)
		return closes
	})
	typedTurn(w, "Stalled.")
	w.Await("the frame that closes the run", seen.Load)
	w.RollCall()
}

// crashesAt kills a seat whose frames have stalled, and starts it again after a while.
func crashesAt(stalled stall, downtime time.Duration) func(Gomega, *World) {
	return func(_ Gomega, w *World) {
		typedTurn(w, "Before.")
		awaitRuns(w, finishedRun("Before."))
		stalled(w)
		w.Seat.Crash()
		w.Pass(downtime)
		w.Link.Mend()
		w.Seat.Join()
		typedTurn(w, "After.")
		awaitRuns(w, finishedRun("Before."), finishedRun("Stalled."), finishedRun("After."))
	}
}
