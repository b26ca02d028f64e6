package catalogue

import (
	. "github.com/onsi/gomega"
	. "github.com/onsi/gomega/gstruct"
	"github.com/onsi/gomega/types"

	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	. "github.com/seatcheck/seatcheck/scenarios/suite"
)

// awaitRuns waits until the broker holds exactly these runs, in this order.
func awaitRuns(w *World, runs ...any) {
	w.Eventually(w.Seat.Runs).Should(HaveExactElements(runs...), "The events channel must hold these runs")
}

func runOf(closing string, texts []string) types.GomegaMatcher {
	return MatchFields(IgnoreExtras, Fields{"Close": Equal(closing), "Texts": Equal(texts)})
}

func finishedRun(texts ...string) types.GomegaMatcher { return runOf(history.RunFinished, texts) }

func failedRun(texts ...string) types.GomegaMatcher { return runOf(history.RunError, texts) }

func openRun(texts ...string) types.GomegaMatcher { return runOf("", texts) }

func inThread(session string) types.GomegaMatcher { return HaveField("Thread", session) }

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
	g.Expect(w.Broker.JetStream.Publish(w.Context(), w.Seat.EventSubject(), []byte("{}"))).Error().NotTo(HaveOccurred())
	w.Host.Type("go on")
}
