package scenarios

import (
	"encoding/json"

	. "github.com/onsi/gomega"
	. "github.com/onsi/gomega/gstruct"
	"github.com/onsi/gomega/types"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

var _ = add(
	Scenario{
		Name: "events/run-per-turn", Rules: []Rule{"events.runs"},
		Run: func(g Gomega, w *World) {
			_, turn := carriedDM(g, w, "look around")
			turn.Begin(script.Step{Reasoning: "Where am I?"}, script.Step{Text: "Looking."}, script.Step{Shell: "env"})
			turn.Resume()
			turn.FinishWith(script.Step{Text: "All is well: \"<ü>\"\nBye."})
			first := And(finishedRun("Looking.", "All is well: \"<ü>\"\nBye."), callingTools(shellTool(w)))
			awaitRuns(w, first)

			typedTurn(w, "Second.")
			awaitRuns(w, first, finishedRun("Second."))
			g.Expect(w.Seat.Runs()).To(HaveEach(And(inThread(w.Host.Session()), HaveField("Reasoning", BeEmpty()))))

			var envelope struct {
				Channel string
				From    struct{ ID string }
			}
			g.Expect(json.Unmarshal(w.Seat.Frames()[0], &envelope)).To(Succeed())
			g.Expect(envelope.Channel).To(Equal(w.Seat.EventChannel()))
			g.Expect(envelope.From.ID).To(Equal(w.Seat.Principal()))
		},
	},
	Scenario{
		Name: "events/tools-and-subagent", Rules: []Rule{"events.runs"},
		Run: func(g Gomega, w *World) {
			_, turn := carriedDM(g, w, "do three things")
			turn.Begin(script.Step{Shell: "env"}, script.Step{Tool: &script.ToolCall{Name: "cotal_dm"}, Parallel: true})
			turn.Resume()
			turn.Subagent("help out").FinishWith(script.Step{Text: "The child's words."})
			turn.Resume()
			turn.Finish()
			awaitRuns(w, And(finishedRun(rig.Answer), callingTools(shellTool(w), "cotal_dm", w.Host.OnLine("task", "subagent"))))
		},
	},
	Scenario{
		Name: "events/prompt-joins-turn", Rules: []Rule{"events.runs"},
		Run: func(g Gomega, w *World) {
			_, turn := carriedDM(g, w, "start on this")
			typed := typedIntoTurn(w)
			turn.Begin(script.Step{Text: "First."})
			turn.Resume()
			g.Expect(turn).To(Carry(typed))
			turn.FinishWith(script.Step{Text: "Second."})
			awaitRuns(w, finishedRun("First.", "Second."))
		},
	},
	Scenario{
		Name: "events/lost-events", Rules: []Rule{"events.runs", "batch.reconcile"}, Slow: true, Needs: Fake,
		Run: func(_ Gomega, w *World) {
			w.Host.Inject(control.Fault{Name: control.StreamGap})
			typedTurn(w, "Unheard.")
			awaitRuns(w, finishedRun("Unheard."))
		},
	},
	Scenario{
		Name: "events/reasoning-on-request", Rules: []Rule{"events.runs"},
		Seat: rig.SeatSpec{Args: []string{"--events-reasoning"}},
		Run: func(g Gomega, w *World) {
			humanTurn(g, w).FinishWith(script.Step{Reasoning: "Let me see."}, script.Step{Text: "Four."})
			awaitRuns(w, And(finishedRun("Four."), HaveField("Reasoning", HaveExactElements("Let me see."))))
		},
	},
	Scenario{
		Name: "events/canaries", Rules: []Rule{"events.private"},
		Seat: rig.SeatSpec{Env: map[string]string{"EDITOR": history.Canary("result")}, Persona: history.Canary("persona")},
		Run: func(g Gomega, w *World) {
			_, turn := carriedDM(g, w, history.Canary("peer"))
			g.Expect(turn.Environment()).To(ContainElement(history.Canary("result")))
			g.Expect(turn.Call("cotal_dm", arguments{"to": history.Canary("argument"), "text": "hi"})).To(ContainSubstring(history.Canary("argument")))
			turn.Finish()
			awaitRuns(w, finishedRun(rig.Answer))

			w.Host.Type(history.Canary("typed"))
			turn = w.Host.NextTurn()
			turn.Environment()
			turn.FailWith(history.Canary("provider"))
			awaitRuns(w, finishedRun(rig.Answer), failedRun())
			for _, frame := range w.Seat.Frames() {
				g.Expect(string(frame)).NotTo(MatchRegexp(`canary|APIError|provider\.auth|"tokens"|"cost"|STEP_`))
			}
		},
	},
	Scenario{
		Name: "events/failed-turn", Rules: []Rule{"events.errors"},
		Run: func(g Gomega, w *World) {
			turn := turnThatSaid(g, w, "Trying.")
			turn.Fail()
			awaitRuns(w, failedRun("Trying."))
			typedTurn(w, "Better.")
			awaitRuns(w, failedRun("Trying."), finishedRun("Better."))
		},
	},
	Scenario{
		Name: "events/failed-at-once", Rules: []Rule{"events.errors"},
		Run: func(g Gomega, w *World) {
			humanTurn(g, w).Fail()
			awaitRuns(w, failedRun())
		},
	},
	Scenario{
		Name: "events/cut-by-length", Rules: []Rule{"events.errors"}, Line: 1,
		Run: func(g Gomega, w *World) {
			humanTurn(g, w).CutShort()
			awaitRuns(w, failedRun(rig.Answer))
		},
	},
	Scenario{
		Name: "events/stopped-turn", Rules: []Rule{"events.errors"},
		Run: func(g Gomega, w *World) {
			turnThatSaid(g, w, "Trying.").Stop()
			awaitRuns(w, finishedRun("Trying."))
		},
	},
	Scenario{
		Name: "events/stopped-in-a-text", Rules: []Rule{"events.errors"}, Needs: Fake,
		Run: func(g Gomega, w *World) {
			turn := humanTurn(g, w)
			turn.Begin(script.Step{Text: "Half a thought"}, script.Step{Hold: "mid-text"})
			w.Eventually(func() []control.Parked {
				parked, _ := w.Host.Control().Parked(w.Context()) // a failure shows as none
				return parked
			}).Should(HaveLen(1))
			turn.Stop()
			awaitRuns(w, finishedRun("Half a thought"))
		},
	},
	Scenario{
		Name: "events/rejected-permission", Rules: []Rule{"events.errors"}, Needs: Fake,
		Run: func(g Gomega, w *World) {
			humanTurn(g, w).Begin(script.Step{Permission: "env"})
			w.Host.Decide("reject")
			awaitRuns(w, And(finishedRun(), callingTools(shellTool(w))))
		},
	},
)

// awaitRuns waits until the broker holds exactly these runs, in this order.
func awaitRuns(w *World, runs ...any) {
	w.Eventually(w.Seat.Runs).Should(HaveExactElements(runs...), "The events channel must hold these runs")
}

func runOf(closing string, texts []string) types.GomegaMatcher {
	return MatchFields(IgnoreExtras, Fields{"Close": Equal(closing), "Texts": Equal(texts)})
}

func finishedRun(texts ...string) types.GomegaMatcher { return runOf(history.RunFinished, texts) }
func failedRun(texts ...string) types.GomegaMatcher   { return runOf(history.RunError, texts) }
func openRun(texts ...string) types.GomegaMatcher     { return runOf("", texts) }

func callingTools(names ...string) types.GomegaMatcher { return HaveField("Tools", Equal(names)) }
func inThread(session string) types.GomegaMatcher      { return HaveField("Thread", session) }

func shellTool(w *World) string { return w.Host.OnLine("bash", "shell") }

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
