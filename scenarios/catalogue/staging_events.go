package catalogue

import (
	"cmp"
	"fmt"
	"slices"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	. "github.com/seatcheck/seatcheck/scenarios/suite"
)

// typedTurn plays a whole turn. It needs no broker.
func typedTurn(w *World, answer string) {
	w.Host.Type("go on")
	w.Host.NextTurn().FinishWith(script.Step{Text: answer})
	w.Host.AwaitIdle()
}

// turnThatSaid returns an open turn that has stored a text and a tool call. It needs no broker.
func turnThatSaid(g Gomega, w *World, text string) *rig.Turn {
	turn := turnWith(g, w, w.Host.Type("take your time"))
	turn.Begin(script.Step{Text: text}, script.Step{Shell: "env"})
	turn.Resume()
	return turn
}

// meetsSecondWriter writes on the seat's events subject behind its back, and types a prompt.
func meetsSecondWriter(g Gomega, w *World) {
	typedTurn(w, "Mine.")
	awaitRuns(w, finishedRun("Mine."))
	w.Seat.ExcuseFrames()
	g.Expect(w.Broker.JetStream.Publish(w.Context(), w.Seat.EventSubject(), []byte("{}"))).Error().NotTo(HaveOccurred(), "The other writer's publish")
	w.Host.Type("go on")
}

// A run is what a scenario asks of a published one. Of Thread, Tools and Reasoning it asks only what it sets.
type run history.Run

func finishedRun(texts ...string) run { return run{Close: history.RunFinished, Texts: texts} }
func failedRun(texts ...string) run   { return run{Close: history.RunError, Texts: texts} }
func openRun(texts ...string) run     { return run{Texts: texts} }

func (r run) in(thread string) run {
	r.Thread = thread
	return r
}

func (r run) calling(tools ...string) run {
	r.Tools = tools
	return r
}

// describe words the parts of a run that this one asks about.
func (r run) describe(published history.Run) string {
	text := fmt.Sprintf("%s with %q", cmp.Or(published.Close, "open"), published.Texts)
	if r.Tools != nil {
		text += fmt.Sprintf(", calling %s", published.Tools)
	}
	if r.Reasoning != nil || published.Reasoning != nil {
		text += fmt.Sprintf(", reasoning %q", published.Reasoning)
	}
	if r.Thread != "" {
		text += " in " + published.Thread
	}
	return "(" + text + ")"
}

// awaitRuns waits until the broker holds exactly these runs, in this order.
func awaitRuns(w *World, runs ...run) {
	var wanted, found []string
	for _, r := range runs {
		wanted = append(wanted, r.describe(history.Run(r)))
	}
	matched := w.Until(w.Patience, func() bool {
		found = nil
		for i, published := range w.Seat.Runs() {
			found = append(found, runs[min(i, len(runs)-1)].describe(published))
		}
		return slices.Equal(found, wanted)
	})
	if !matched {
		rig.Fail("Expected the events channel to hold the runs %s, but after %s it holds %s", wanted, w.Patience, found)
	}
}
