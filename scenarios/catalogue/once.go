package catalogue

import (
	"time"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	. "github.com/seatcheck/seatcheck/scenarios/suite"
)

// answerPatience is how long Cotal gives the host to answer a submission.
const answerPatience = 10 * time.Second

var onceTasks = []Scenario{
	{
		Name: "once/confirmed", Rules: []Rule{"once.confirmed"},
		Seat: managed,
		Run: func(g Gomega, w *World) {
			task, turn := confirmedTask(g, w)
			w.Manager.Notify()
			turn.Finish()
			settlesAs(g, w, task, "done")
			g.Expect(task.Reports()).To(HaveLen(1), "%s must be reported once", task)
		},
	},
	{
		Name: "once/behind-a-turn", Rules: []Rule{"once.confirmed"},
		Seat: managed,
		Run: func(g Gomega, w *World) {
			busy := humanTurn(g, w)
			task := w.Manager.Offer("when you are free")
			w.Await("the seat to ask for its turns", w.Manager.Asked)
			w.Pass(w.Moment)
			g.Expect(task.Submissions()).To(BeEmpty(), "%s must wait for the open turn", task)
			busy.Finish()

			turn := w.Host.NextTurn()
			g.Expect(turn).To(CarryOnly(task))
			awaitConfirmation(g, w, task)
			turn.Finish()
			settlesAs(g, w, task, "done")
		},
	},
	{
		Name: "once/failed-turn", Rules: []Rule{"once.failed-turn"},
		Seat: managed,
		Run: func(g Gomega, w *World) {
			task, turn := confirmedTask(g, w)
			turn.Fail()
			settlesAs(g, w, task, "blocked")
		},
	},
	beforeTheAnswer("once/end-first", "once.end-first", 0, "unconfirmed", func(w *World, turn *rig.Turn) {
		turn.Finish()
		w.Host.AwaitIdle()
	}),
	beforeTheAnswer("once/replayed-end", "once.which-end", 2, "done", func(w *World, _ *rig.Turn) { w.Host.ReplayEnd() }),
	beforeTheAnswer("once/unpositioned-end", "once.which-end", 2, "unconfirmed", func(w *World, _ *rig.Turn) { replayWithoutPosition(w) }),
	beforeTheAnswer("once/repeated-idle", "once.which-end", 1, "unconfirmed", func(w *World, _ *rig.Turn) { w.Host.ReplayEnd() }),
	beforeTheAnswer("once/new-session", "once.which-end", 1, "unconfirmed", func(w *World, _ *rig.Turn) { w.Host.NewSession() }),
	unanswered("once/submission-fails", control.StageRequest, control.Fail),
	unanswered("once/never-answered", control.StageAnswer, control.Drop),
	{
		Name: "once/manager-away", Rules: []Rule{"once.no-answer"}, Slow: true, Needs: Fake,
		Seat: managed,
		Run: func(g Gomega, w *World) {
			submission := holdNext(w, control.StageRequest)
			task := w.Manager.Offer("the manager is about to leave")
			submission.Await()
			w.Manager.SetAway(true)
			submission.Release(control.Fail)
			w.Eventually(task).Should(BeReported("unconfirmed"))

			w.Manager.SetAway(false)
			w.Await("the report to be sent again", func() bool { return len(task.Reports()) > 1 })
			settlesAs(g, w, task, "unconfirmed")
		},
	},
}

// settlesAs checks the task's one verdict, and that it was submitted once.
func settlesAs(g Gomega, w *World, task *rig.Message, report string) {
	w.Await("a report on the task", func() bool { return len(task.Reports()) > 0 })
	w.Manager.Notify()
	w.Pass(2 * w.Moment)
	g.Expect(task).To(BeReported(report))
	g.Expect(task.Entries(history.Submitted)).To(HaveLen(1), "%s must be submitted once", task)
}

// beforeTheAnswer makes something happen while the task's turn runs and its submission is still unanswered.
func beforeTheAnswer(name string, rule Rule, line int, report string, happen func(*World, *rig.Turn)) Scenario {
	return Scenario{
		Name: name, Rules: []Rule{rule}, Line: line, Needs: Fake,
		Seat: managed,
		Run: func(g Gomega, w *World) {
			handledDM(g, w, "an earlier turn")
			answer := holdNext(w, control.StageAnswer)
			task := w.Manager.Offer("summarise the log")
			answer.Await()
			happen(w, w.Host.NextTurn())
			if report == "unconfirmed" {
				// A seat may report at once, or only when the answer comes. That must come before it gives up waiting.
				w.Watch(answerPatience/2, func() bool { return len(task.Reports()) > 0 })
				answer.Open()
			} else {
				w.Pass(w.Moment)
				answer.Open()
				awaitConfirmation(g, w, task)
			}
			w.Host.FinishTurns()
			settlesAs(g, w, task, report)
		},
	}
}

func unanswered(name string, stage control.Stage, verdict control.Verdict) Scenario {
	return Scenario{
		Name: name, Rules: []Rule{"once.no-answer"}, Slow: true, Needs: Fake,
		Seat: managed,
		Run: func(g Gomega, w *World) {
			gate := holdNext(w, stage)
			task := w.Manager.Offer("summarise the log")
			gate.Release(verdict)
			settlesAs(g, w, task, "unconfirmed")
		},
	}
}
