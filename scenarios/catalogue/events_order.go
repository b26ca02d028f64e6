package catalogue

import (
	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	. "github.com/seatcheck/seatcheck/scenarios/suite"
)

var eventsOrder = []Scenario{
	{
		Name: "events/new-session", Rules: []Rule{"events.threads"},
		Run: func(g Gomega, w *World) {
			old := w.Host.Session()
			turn := turnThatSaid(g, w, "Old.")
			fresh := w.Host.NewSession()
			w.Host.Type("start over")
			w.Host.NextTurn().FinishWith(script.Step{Text: "New."})
			runs := []any{And(finishedRun("Old."), inThread(old)), And(finishedRun("New."), inThread(fresh))}
			awaitRuns(w, runs...)

			turn.Finish()
			w.Pass(w.Moment)
			awaitRuns(w, runs...)
		},
	},
	{
		Name: "events/new-sessions-in-a-row", Rules: []Rule{"events.threads"}, Needs: Fake,
		Run: func(g Gomega, w *World) {
			reads := w.Host.Hold(control.StageRequest, control.AliasMessages)
			var runs []any
			for _, text := range []string{"One.", "Two.", "Three."} {
				turnThatSaid(g, w, text)
				runs = append(runs, And(finishedRun(text), inThread(w.Host.Session())))
				w.Host.NewSession()
				w.Host.NewSession()
			}
			reads.Open()
			w.Host.Type("start over")
			w.Host.NextTurn().Finish()
			awaitRuns(w, append(runs, And(finishedRun(rig.Answer), inThread(w.Host.Session())))...)
		},
	},
	{
		Name: "events/before-the-link", Rules: []Rule{"events.early"}, Manual: true,
		Run: func(g Gomega, w *World) {
			w.Link.Cut()
			w.Seat.Start()
			typedTurn(w, "Early.")
			turn := turnThatSaid(g, w, "Still early.")
			w.Link.Mend()
			w.Seat.AwaitJoin()
			turn.Finish()
			awaitRuns(w, finishedRun("Early."), finishedRun("Still early.", rig.Answer))
		},
	},
	{
		Name: "events/boot-prompt", Rules: []Rule{"events.early"}, Manual: true,
		Seat: rig.SeatSpec{BootPrompt: "introduce yourself"},
		Run: func(_ Gomega, w *World) {
			w.Host.FinishTurns()
			w.Seat.Join()
			awaitRuns(w, finishedRun(rig.Answer))
		},
	},
	{
		Name: "events/typed-while-closing", Rules: []Rule{"events.close-order"}, Needs: Fake,
		Run: func(g Gomega, w *World) {
			typedDuringClose(g, w, (*rig.Turn).Finish)
			awaitRuns(w, finishedRun("First.", rig.Answer), finishedRun("Next."))
		},
	},
	{
		Name: "events/typed-while-closing-twice", Rules: []Rule{"events.close-order"}, Needs: Fake,
		Run: func(g Gomega, w *World) {
			typedDuringClose(g, w, (*rig.Turn).Fail)
			awaitRuns(w, failedRun("First."), finishedRun("Next."))
		},
	},
	{
		Name: "events/late-second-end", Rules: []Rule{"events.close-order"}, Line: 1, Needs: Fake,
		Run: func(g Gomega, w *World) {
			second := w.Host.HoldNext(control.StageSecondIdle, "")
			turnThatSaid(g, w, "First.").Stop()
			second.Await()
			next := turnThatSaid(g, w, "Next.")
			second.Open()
			w.Pass(w.Moment)
			next.Finish()
			awaitRuns(w, finishedRun("First."), finishedRun("Next.", rig.Answer))
		},
	},
	{
		Name: "events/prompts-keep-order", Rules: []Rule{"events.close-order"}, Needs: Fake,
		Run: func(g Gomega, w *World) {
			turn := turnThatSaid(g, w, "First.")
			reads := w.Host.Hold(control.StageRequest, control.AliasMessages)
			turn.Finish()
			reads.Await()
			w.Host.AwaitIdle()
			var typed []string
			for range 3 {
				prompt := w.Host.Type("one more")
				typed = append(typed, prompt.Name)
				w.Eventually(prompt.Submissions).Should(HaveLen(1))
				// A seat that lets the prompt through has it stored. One that holds it shows nothing.
				w.Watch(w.Moment, func() bool { return len(prompt.Entries(history.Stored)) > 0 })
			}
			reads.Open()
			w.Host.FinishTurns()
			w.Eventually(func() (carried []string) {
				for _, call := range w.Seat.Entries(history.Carried)[1:] {
					carried = append(carried, call.Messages...)
				}
				return carried
			}).Should(Equal(typed))
		},
	},
	{
		Name: "events/prompt-outruns-publish", Rules: []Rule{"events.close-order"},
		Run: func(g Gomega, w *World) {
			w.Link.Lose(w.Seat.IsFrame)
			typedTurn(w, "First.")
			typedTurn(w, "Next.")
			g.Expect(w.Seat.Frames()).To(BeEmpty())
			w.Link.Mend()
			awaitRuns(w, finishedRun("First."), finishedRun("Next."))
		},
	},
}

// typedDuringClose ends a turn, and types while the seat's read of the session is held.
// A seat may hold the prompt until that read is answered, or let its whole turn go first.
func typedDuringClose(g Gomega, w *World, end func(*rig.Turn)) {
	turn := turnThatSaid(g, w, "First.")
	reads := w.Host.Hold(control.StageRequest, control.AliasMessages)
	end(turn)
	reads.Await()
	w.Host.AwaitIdle()
	w.Host.Type("and now this")
	if !w.Watch(w.Moment, func() bool { return len(w.Host.Turns()) > 0 }) {
		reads.Open()
	}
	w.Host.NextTurn().FinishWith(script.Step{Text: "Next."})
	w.Host.AwaitIdle()
	reads.Open()
}
