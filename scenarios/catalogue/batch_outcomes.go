package catalogue

import (
	"net/http"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	. "github.com/seatcheck/seatcheck/scenarios/suite"
)

var batchOutcomes = []Scenario{
	{
		Name: "batch/many-steps", Rules: []Rule{"batch.ack-at-end"},
		Run: func(g Gomega, w *World) {
			dm, turn := carriedDM(g, w, "look around first")
			turn.Environment()
			staysHeld(g, w, dm)
			finishAndAck(g, w, turn, dm)
		},
	},
	{
		Name: "batch/user-stop", Rules: []Rule{"batch.ack-at-end"},
		Run: func(g Gomega, w *World) {
			dm, turn := carriedDM(g, w, "a long job")
			turn.Stop()
			ackedForGood(g, w, dm)
		},
	},
	{
		Name: "batch/user-stop-between-tries", Rules: []Rule{"batch.ack-at-end"}, Needs: Fake,
		Run: func(g Gomega, w *World) {
			dm, turn := carriedDM(g, w, "the provider is down")
			turn.Begin(script.Step{Fail: &script.Failure{Status: http.StatusInternalServerError}})
			w.Eventually(func() []control.Entry { return w.Host.Journal(control.KindEvent) }).Should(
				ContainElement(Or(HaveField("Name", "session.retry.scheduled"), HaveField("Data", ContainSubstring(`"retry"`)))), "The host must announce its next try")
			w.Pass(w.Moment / 4)
			g.Expect(dm).NotTo(BeAcked(), "The host will try again")
			w.Host.Interrupt("")
			ackedForGood(g, w, dm)
		},
	},
	{
		Name: "batch/permission-rejected", Rules: []Rule{"batch.cut-short"}, Needs: Fake,
		Run: func(g Gomega, w *World) {
			dm, turn := carriedDM(g, w, "clean up")
			turn.Begin(script.Step{Permission: "env"})
			staysHeld(g, w, dm)
			w.Host.Decide("reject")
			ackedForGood(g, w, dm)
		},
	},
	{
		Name: "batch/cut-by-length", Rules: []Rule{"batch.cut-short"}, Line: 1,
		Run: func(g Gomega, w *World) {
			dm, turn := carriedDM(g, w, "write a novel")
			turn.CutShort()
			ackedForGood(g, w, dm)
		},
	},
	{
		// 2.x calls the model again.
		Name: "batch/cut-by-length", Rules: []Rule{"batch.ack-at-end"}, Line: 2,
		Run: func(g Gomega, w *World) {
			dm, turn := carriedDM(g, w, "write a novel")
			turn.CutShort()
			turn.Resume()
			finishAndAck(g, w, turn, dm)
			ackedForGood(g, w, dm)
		},
	},
	failsInTurn("batch/failed-turn", carriedDM),
	failsInTurn("batch/failed-request", carriedRequest),
	failsAt("batch/failed-submission", control.StageRequest, control.Fail),
	failsAt("batch/lost-submission", control.StageRequest, control.Drop),
	failsAt("batch/refused-prompt", control.StageStore, control.Fail),
	{
		Name: "batch/seat-stops", Rules: []Rule{"batch.release"}, Slow: true,
		Run: func(g Gomega, w *World) {
			request, _ := carriedRequest(g, w, "interrupted work")
			rival := w.Rival(role)
			w.Seat.Stop()
			reachesRivalOnTime(g, w, request, rival)
		},
	},
	{
		Name: "batch/retry", Rules: []Rule{"batch.retry"},
		Seat: rig.SeatSpec{Channels: []string{"ops"}},
		Run: func(g Gomega, w *World) {
			// The broker never redelivers a channel post, so only the seat can bring it back.
			mention := w.Peer.Mention("ops", "try twice")
			w.Host.NextTurn().Fail()
			g.Expect(w.Host.NextTurn()).To(CarryOnly(mention))
		},
	},
	{
		Name: "batch/retry-slows-down", Rules: []Rule{"batch.retry"}, Needs: VirtualTime,
		Run: func(g Gomega, w *World) {
			dm, turn := carriedDM(g, w, "keeps failing")
			for range 3 {
				turn.Fail()
				turn = w.Host.NextTurn()
			}
			g.Expect(dm).NotTo(BeRedelivered(), "The seat itself must retry")
			tries := dm.Turns()
			g.Expect(tries).To(HaveLen(4), "The turns of %s", dm)
			g.Expect(tries[1].At).To(BeNumerically(">", tries[0].At), "the first retry must wait")
			g.Expect(tries[3].At-tries[2].At).To(BeNumerically(">", tries[1].At-tries[0].At), "the third retry must wait longer than the first")
			finishAndAck(g, w, turn, dm)
		},
	},
	{
		Name: "batch/retry-leaves-requests", Rules: []Rule{"batch.retry"}, Slow: true,
		Run: func(g Gomega, w *World) {
			request, turn := carriedRequest(g, w, "for a healthy holder")
			rival := w.Rival(role)
			turn.Fail()
			w.Await("the request to reach the rival", func() bool {
				for _, again := range w.Host.Turns() {
					again.Fail()
				}
				return len(rival.Received()) > 0
			})
			g.Expect(len(request.Turns())).To(BeNumerically("<", len(request.Deliveries())), "each turn must follow a delivery of its own")
		},
	},
}

// failsInTurn fails the turn that carries a message.
func failsInTurn(name string, carried func(Gomega, *World, string) (*rig.Message, *rig.Turn)) Scenario {
	return Scenario{
		Name: name, Rules: []Rule{"batch.release"}, Slow: true,
		Run: func(g Gomega, w *World) {
			m, turn := carried(g, w, "this will fail")
			turn.Fail()
			comesBack(g, w, m)
		},
	}
}

// failsAt lets a submission go wrong at one stage, before any turn.
func failsAt(name string, stage control.Stage, verdict control.Verdict) Scenario {
	return Scenario{
		Name: name, Rules: []Rule{"batch.release"}, Slow: true, Needs: Fake,
		Run: func(g Gomega, w *World) {
			gate := holdNext(w, stage)
			request := w.Peer.AskRole(role, "this will not get through")
			gate.Release(verdict)
			comesBack(g, w, request)
		},
	}
}
