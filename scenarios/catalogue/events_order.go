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
			runs := []run{finishedRun("Old.").in(old), finishedRun("New.").in(fresh)}
			awaitRuns(w, runs...)

			turn.Finish()
			w.Pass(w.Moment)
			awaitRuns(w, runs...)
		},
	},
	{
		Name: "events/new-sessions-in-a-row", Rules: []Rule{"events.threads"}, Needs: Fake,
		Run: func(_ Gomega, w *World) {
			reads := w.Host.Hold(control.StageRequest, control.AliasMessages)
			var runs []run
			for _, text := range []string{"One.", "Two.", "Three."} {
				w.Host.Type("take your time")
				turnPast(w, reads).Begin(script.Step{Text: text}, script.Step{Shell: "env"})
				turnPast(w, reads)
				runs = append(runs, finishedRun(text).in(w.Host.Session()))
				w.Host.NewSession()
				w.Host.NewSession()
			}
			reads.Open()
			w.Host.Type("start over")
			w.Host.NextTurn().Finish()
			awaitRuns(w, append(runs, finishedRun(rig.Answer).in(w.Host.Session()))...)
		},
	},
	{
		Name: "events/before-the-link", Rules: []Rule{"events.early"}, Manual: true,
		Run: func(g Gomega, w *World) {
			startsCutOff(w)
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
		Seat: rig.SeatSpec{BootPrompt: bootPrompt},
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
			awaitRead(w, reads)
			w.Host.AwaitIdle()
			var typed []string
			for range 3 {
				prompt := w.Host.Type("one more")
				typed = append(typed, prompt.Name)
				w.Eventually(prompt.Submissions).Should(HaveLen(1), "The typed prompt must reach the host")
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
			}).Should(Equal(typed), "The typed prompts must reach the model in order")
		},
	},
	{
		Name: "events/prompt-outruns-publish", Rules: []Rule{"events.close-order"},
		Run: func(g Gomega, w *World) {
			w.Link.Lose(w.Seat.IsFrame)
			typedTurn(w, "First.")
			typedTurn(w, "Next.")
			g.Expect(w.Seat.Frames()).To(BeEmpty(), "No frame can have got past the link")
			w.Link.Mend()
			awaitRuns(w, finishedRun("First."), finishedRun("Next."))
		},
	},
}

// awaitRead gives the seat time to read the session's messages after a turn. One that goes by events alone never does.
func awaitRead(w *World, reads *rig.Gate) {
	w.Watch(5*w.Moment, func() bool { return len(reads.Parked()) > 0 })
}

// turnPast returns the next model call while reads are held. A seat that waits for one before a model call gets its answers.
func turnPast(w *World, reads *rig.Gate) *rig.Turn {
	if !w.Watch(2*w.Moment, w.Host.HasNextTurn) {
		reads.Open()
	}
	return w.Host.NextTurn()
}

// typedDuringClose ends a turn, and types while the seat's read of the session is held.
// A seat may hold the prompt until that read is answered, or let its whole turn go first.
func typedDuringClose(g Gomega, w *World, end func(*rig.Turn)) {
	turn := turnThatSaid(g, w, "First.")
	reads := w.Host.Hold(control.StageRequest, control.AliasMessages)
	end(turn)
	awaitRead(w, reads)
	w.Host.AwaitIdle()
	w.Host.Type("and now this")
	turnPast(w, reads).FinishWith(script.Step{Text: "Next."})
	w.Host.AwaitIdle()
	reads.Open()
}
