package catalogue

import (
	"strings"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	. "github.com/seatcheck/seatcheck/scenarios/suite"
)

const shuttingDown = "the prompt was not run: this seat is shutting down"

var stopping = []Scenario{
	{
		Name: "stop/typed-prompt", Rules: []Rule{"stop.refuses-prompts"},
		Run: func(g Gomega, w *World) {
			lingers(w)
			typed := w.Host.Type("too late")
			w.Seat.ExitCode()
			g.Expect(typed.Entries(history.Stored, history.Carried)).To(BeEmpty())
		},
	},
	{
		// The refusal is read from a host that lives only as long as the teardown.
		Name: "stop/prompt-already-on-its-way", Rules: []Rule{"stop.refuses-prompts"}, Needs: VirtualTime,
		Run: func(g Gomega, w *World) {
			hook := w.Host.HoldNext(control.StageHook, control.AliasPrompt)
			typed := w.Host.Type("sent just before the stop")
			hook.Await()
			lingers(w)
			hook.Release(control.Pass)
			g.Expect(w.Host.Journal(control.KindRefused)).To(ConsistOf(HaveField("Error", ContainSubstring(shuttingDown))))
			g.Expect(typed.Entries(history.Stored)).To(BeEmpty())
		},
	},
	{
		Name: "stop/message-during-teardown", Rules: []Rule{"stop.refuses-prompts"}, Slow: true,
		Run: func(g Gomega, w *World) {
			lingers(w)
			dm := w.Peer.DM("too late")
			w.Seat.ExitCode()
			g.Expect(dm.Entries(history.Submitted, history.Carried, history.Acked)).To(BeEmpty())
		},
	},
	{
		Name: "stop/running-turn", Rules: []Rule{"stop.refuses-prompts"}, Needs: VirtualTime,
		Run: func(g Gomega, w *World) {
			turn := humanTurn(g, w)
			dm := queued(g, w, w.Peer.DM("behind the turn"))
			lingers(w)
			turn.Finish()
			w.Seat.ExitCode()
			g.Expect(w.Seat.Entries(history.TurnEnded)).To(ConsistOf(HaveField("Outcome", history.Finished)), "the turn runs to its end")
			g.Expect(dm.Submissions()).To(BeEmpty(), "its end starts no other")
		},
	},

	{
		Name: "stop/dispose", Rules: []Rule{"stop.dispose"}, Line: 1,
		Run: func(g Gomega, w *World) {
			w.Host.Dispose()
			g.Expect(w.Seat.ExitCode()).To(BeZero())
			departs(g, w)
			expectServerGone(w)
		},
	},
	{
		Name: "stop/dispose-during-a-turn", Rules: []Rule{"stop.dispose"}, Slow: true, Line: 1,
		Run: func(g Gomega, w *World) {
			carriedDM(g, w, "in the turn")
			behind := queued(g, w, w.Peer.DM("behind the turn"))
			w.Host.Dispose()
			departs(g, w)
			g.Expect(behind).NotTo(BeAcked())
		},
	},
	{
		Name: "stop/reload", Rules: []Rule{"stop.dispose"}, Line: 2, Seat: rig.SeatSpec{Persona: "You count sheep."},
		Run: func(g Gomega, w *World) {
			handledDM(g, w, "before")
			w.Await("the host to answer the reload", w.Host.Dispose())
			// The seat may end instead, at any point of what follows.
			dm := w.Peer.DM("after")
			w.Await("a turn, or the seat to end", func() bool { return len(w.Host.Turns()) > 0 || !w.Seat.Running() })
			hooked := And(HaveField("SystemPrompt()", ContainSubstring(w.Seat.Persona)), HaveField("Tools", ContainElement(HaveField("Name", "cotal_dm"))))
			for _, turn := range w.Host.Turns() {
				if whole, _ := hooked.Match(turn); !whole {
					w.Await("the seat to end, as its turn lacks the persona or the tools", func() bool { return !w.Seat.Running() })
				}
			}
			w.Host.FinishTurns()
			w.Await("an ack, or the seat to end", func() bool { return len(dm.Entries(history.Acked)) > 0 || !w.Seat.Running() })
			if !w.Seat.Running() {
				departs(g, w)
			}
		},
	},
	{
		Name: "stop/reload-refused", Rules: []Rule{"stop.dispose"}, Line: 2, Needs: Fake,
		Run: func(g Gomega, w *World) {
			w.Host.Inject(control.Fault{Name: control.RefusedHook})
			w.Host.Dispose()
			departs(g, w)
		},
	},

	refusedSetup("setup/prompt-hook-refused", "session.prompt"),
	refusedSetup("setup/tool-hook-refused", "tool.execute.before"),
}

func refusedSetup(name, hook string) Scenario {
	return Scenario{
		Name: name, Rules: []Rule{"setup.refused"}, Line: 2, Needs: Fake, Manual: true,
		Seat: rig.SeatSpec{Faults: []control.Fault{{Name: control.RefusedHook, On: hook}}},
		Run: func(g Gomega, w *World) {
			w.Seat.Start()
			w.Await("the hook to be refused", func() bool { return len(w.Seat.Entries(history.Fault)) > 0 || !w.Seat.Running() })
			w.Until(3*w.AckWait, func() bool { return w.Seat.Joined() || !w.Seat.Running() })
			g.Expect(w.Seat.Joined()).To(BeFalse(), "a seat without its hooks must not appear in presence")
			g.Expect(w.Seat.Entries(history.Bound)).To(BeEmpty(), "nor may it take messages")
		},
	}
}

var stopControl = []Scenario{
	{
		Name: "stop/control", Rules: []Rule{"stop.control"}, Manual: true,
		Run: func(g Gomega, w *World) {
			w.Seat.UseControl()
			w.Seat.Join()
			g.Expect(w.Seat.ShutDown()).To(MatchJSON(`{"ok":true}`))
			g.Expect(w.Seat.ExitCode()).To(BeZero())
			departs(g, w)
		},
	},
	{
		Name: "stop/control-refusals", Rules: []Rule{"stop.control"}, Manual: true,
		Run: func(g Gomega, w *World) {
			w.Seat.UseControl()
			w.Seat.Join()
			for _, token := range []string{`"wrong"`, `""`, `null`, `"` + rig.ControlToken[1:] + `"`, `"` + rig.ControlToken + `x"`} {
				g.Expect(w.Seat.Tell(`{"token":`+token+`,"op":"shutdown"}`+"\n")).To(BeEmpty(), "the token %s gets no answer", token)
			}
			g.Expect(w.Seat.Tell(`{"token":"` + rig.ControlToken + `","op":"restart"}` + "\n")).To(MatchRegexp(`"ok":\s*false`))
			oversize := `{"pad":"` + strings.Repeat("x", 1<<20) + `","token":"` + rig.ControlToken + `","op":"shutdown"}` + "\n"
			for _, frame := range []string{"not json\n", oversize} {
				g.Expect(w.Seat.Tell(frame)).NotTo(MatchRegexp(`"ok":\s*true`))
			}
			handledDM(g, w, "the seat runs on")
		},
	},
	{
		Name: "stop/control-silent-client", Rules: []Rule{"stop.control"}, Manual: true,
		Run: func(g Gomega, w *World) {
			w.Seat.UseControl()
			w.Seat.Join()
			g.Expect(w.Seat.Tell(`{"token":`)).To(BeEmpty(), "a line that never ends is dropped")
			g.Expect(w.Seat.ShutDown()).To(MatchJSON(`{"ok":true}`))
		},
	},
	{
		Name: "stop/control-cannot-bind", Rules: []Rule{"stop.control"}, Needs: Processes, Manual: true,
		Run: func(g Gomega, w *World) {
			w.Seat.UseControl()
			w.Seat.Env["COTAL_CONTROL_SOCKET"] = w.Seat.WriteFile("a-file", "") + "/ctl.sock"
			g.Expect(refusedLaunch(g, w, w.Seat)).To(MatchRegexp(`(?i)control|ctl\.sock`), "a seat that its manager cannot stop must not join, and says why")
		},
	},
	{
		Name: "stop/control-after-a-crash", Rules: []Rule{"stop.control"}, Needs: Processes, Manual: true,
		Run: func(g Gomega, w *World) {
			socket := w.Seat.UseControl()
			w.Seat.Join()
			w.Seat.Crash()
			g.Expect(socket).To(BeAnExistingFile())
			w.Seat.Join()
			g.Expect(w.Seat.ShutDown()).To(MatchJSON(`{"ok":true}`), "the socket that the crash left is taken over")
		},
	},
}
