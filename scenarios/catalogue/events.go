package catalogue

import (
	"encoding/json"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	. "github.com/seatcheck/seatcheck/scenarios/suite"
)

var eventsRuns = []Scenario{
	{
		Name: "events/run-per-turn", Rules: []Rule{"events.runs"},
		Run: func(g Gomega, w *World) {
			_, turn := carriedDM(g, w, "look around")
			turn.Begin(script.Step{Reasoning: "Where am I?"}, script.Step{Text: "Looking."}, script.Step{Shell: "env"})
			turn.Resume()
			turn.FinishWith(script.Step{Text: "All is well: \"<ü>\"\nBye."})
			first := finishedRun("Looking.", "All is well: \"<ü>\"\nBye.").calling(shellTool(w)).in(w.Host.Session())
			awaitRuns(w, first)

			typedTurn(w, "Second.")
			awaitRuns(w, first, finishedRun("Second.").in(w.Host.Session()))

			var envelope struct {
				Channel string
				From    struct{ ID string }
			}
			g.Expect(json.Unmarshal(w.Seat.Frames()[0], &envelope)).To(Succeed(), "A frame's envelope")
			g.Expect(envelope.Channel).To(Equal(w.Seat.EventChannel()), "The channel in a frame's envelope")
			g.Expect(envelope.From.ID).To(Equal(w.Seat.Principal()), "The from.id in a frame's envelope")
		},
	},
	{
		Name: "events/tools-and-subagent", Rules: []Rule{"events.runs"},
		Run: func(g Gomega, w *World) {
			_, turn := carriedDM(g, w, "do three things")
			turn.Begin(script.Step{Shell: "env"}, script.Step{Tool: &script.ToolCall{Name: "cotal_dm"}, Parallel: true})
			turn.Resume()
			turn.Subagent("help out").FinishWith(script.Step{Text: "The child's words."})
			turn.Resume()
			turn.Finish()
			awaitRuns(w, finishedRun(rig.Answer).calling(shellTool(w), "cotal_dm", w.Host.OnLine("task", "subagent")))
		},
	},
	{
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
	{
		Name: "events/lost-events", Rules: []Rule{"events.runs", "batch.reconcile"}, Slow: true, Needs: Fake,
		Run: func(_ Gomega, w *World) {
			w.Host.Inject(control.Fault{Name: control.StreamGap})
			typedTurn(w, "Unheard.")
			awaitRuns(w, finishedRun("Unheard."))
		},
	},
	{
		Name: "events/reasoning-on-request", Rules: []Rule{"events.runs"},
		Seat: rig.SeatSpec{Args: []string{"--events-reasoning"}},
		Run: func(g Gomega, w *World) {
			humanTurn(g, w).FinishWith(script.Step{Reasoning: "Let me see."}, script.Step{Text: "Four."})
			awaitRuns(w, run{Close: history.RunFinished, Texts: []string{"Four."}, Reasoning: []string{"Let me see."}})
		},
	},
	{
		Name: "events/canaries", Rules: []Rule{"events.private"},
		Seat: rig.SeatSpec{Env: map[string]string{"EDITOR": history.Canary("result")}, Persona: history.Canary("persona")},
		Run: func(g Gomega, w *World) {
			_, turn := carriedDM(g, w, history.Canary("peer"))
			g.Expect(turn.Environment()).To(HaveKeyWithValue("EDITOR", history.Canary("result")), "A command's environment must have the seat's variables")
			turn.Call("cotal_dm", arguments{"to": history.Canary("argument"), "text": "hi"})
			turn.Finish()
			awaitRuns(w, finishedRun(rig.Answer))

			w.Host.Type(history.Canary("typed"))
			turn = w.Host.NextTurn()
			turn.Environment()
			turn.FailWith(history.Canary("provider"))
			awaitRuns(w, finishedRun(rig.Answer), failedRun())
			for _, frame := range w.Seat.Frames() {
				g.Expect(string(frame)).NotTo(MatchRegexp(`canary|APIError|provider\.auth|"tokens"|"cost"|STEP_`), "A frame must hold no private text, error detail, usage or step")
			}
		},
	},
	{
		Name: "events/failed-turn", Rules: []Rule{"events.errors"},
		Run: func(g Gomega, w *World) {
			turn := turnThatSaid(g, w, "Trying.")
			turn.Fail()
			awaitRuns(w, failedRun("Trying."))
			typedTurn(w, "Better.")
			awaitRuns(w, failedRun("Trying."), finishedRun("Better."))
		},
	},
	{
		Name: "events/failed-at-once", Rules: []Rule{"events.errors"},
		Run: func(g Gomega, w *World) {
			humanTurn(g, w).Fail()
			awaitRuns(w, failedRun())
		},
	},
	{
		Name: "events/cut-by-length", Rules: []Rule{"events.errors"}, Line: 1,
		Run: func(g Gomega, w *World) {
			humanTurn(g, w).CutShort()
			awaitRuns(w, failedRun(rig.Answer))
		},
	},
	{
		Name: "events/stopped-turn", Rules: []Rule{"events.errors"},
		Run: func(g Gomega, w *World) {
			turnThatSaid(g, w, "Trying.").Stop()
			awaitRuns(w, finishedRun("Trying."))
		},
	},
	{
		Name: "events/stopped-in-a-text", Rules: []Rule{"events.errors"}, Needs: Fake,
		Run: func(g Gomega, w *World) {
			turn := humanTurn(g, w)
			turn.Begin(script.Step{Text: "Half a thought"}, script.Step{Hold: "mid-text"})
			w.Eventually(func() []control.Parked {
				parked, _ := w.Host.Control().Parked(w.Context()) // a failure shows as none
				return parked
			}).Should(HaveLen(1), "The model must reach the middle of its text")
			turn.Stop()
			awaitRuns(w, finishedRun("Half a thought"))
		},
	},
	{
		Name: "events/rejected-permission", Rules: []Rule{"events.errors"}, Needs: Fake,
		Run: func(g Gomega, w *World) {
			humanTurn(g, w).Begin(script.Step{Permission: "env"})
			w.Host.Decide("reject")
			awaitRuns(w, finishedRun().calling(shellTool(w)))
		},
	},
}

var eventsRequired = map[string]string{"COTAL_EVENTS_REQUIRED": "1", "COTAL_ALLOW_PUBLISH": "events.>"}

var eventsArming = []Scenario{
	{
		Name: "events/on-by-default", Rules: []Rule{"events.arming", "events.runs"},
		Run: func(g Gomega, w *World) {
			handledDM(g, w, "hello")
			awaitRuns(w, finishedRun(rig.Answer))
		},
	},
	{
		Name: "events/opted-out", Rules: []Rule{"events.arming"},
		Seat: rig.SeatSpec{Args: []string{"--no-events"}},
		Run: func(g Gomega, w *World) {
			handledDM(g, w, "hello")
			w.Pass(w.Moment)
			g.Expect(w.Seat.Frames()).To(BeEmpty(), "A seat whose events are off must publish no frame")
		},
	},
	{
		Name: "events/required", Rules: []Rule{"events.arming"}, Manual: true,
		Seat: rig.SeatSpec{Env: eventsRequired, Args: []string{"--no-events"}},
		Run:  publishesOrRefuses,
	},
	{
		Name: "events/required-by-material", Rules: []Rule{"events.arming", "launch.settings"}, Manual: true,
		Seat: rig.SeatSpec{Env: map[string]string{"COTAL_ALLOW_PUBLISH": "events.>"}, Args: []string{"--no-events"}},
		Run: func(g Gomega, w *World) {
			useMaterial(w, `"eventsRequired": true`)
			publishesOrRefuses(g, w)
		},
	},
	{
		Name: "events/required-without-grant", Rules: []Rule{"events.arming"}, Manual: true,
		Seat: rig.SeatSpec{Env: map[string]string{"COTAL_EVENTS_REQUIRED": "1", "COTAL_ALLOW_PUBLISH": "team"}},
		Run: func(g Gomega, w *World) {
			refusedLaunch(g, w, w.Seat)
		},
	},
	{
		// Cotal's own connector honours the variable under user auth alone.
		Name: "events/required-and-halted", Rules: []Rule{"events.arming"}, Uses: []Rule{"events.durable"}, Needs: VirtualTime,
		Seat: rig.SeatSpec{Env: eventsRequired},
		Run: func(g Gomega, w *World) {
			meetsSecondWriter(g, w)
			w.Host.FinishTurns()
			exitsWith(g, w, 1, "when it cannot publish the events that are required")
			departs(g, w)
		},
	},
}

// publishesOrRefuses starts a seat whose events are required. One that will not publish may refuse to start, but not run without.
func publishesOrRefuses(g Gomega, w *World) {
	if !joinsOrEnds(w, w.Seat) {
		g.Expect(awaitRefusal(g, w, w.Seat)).To(MatchRegexp(`(?i)event`), "The refusal says that it is about events")
		return
	}
	handledDM(g, w, "hello")
	awaitRuns(w, finishedRun(rig.Answer))
}
