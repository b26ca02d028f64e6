package catalogue

import (
	"os"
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
		Name: "stop/typed-prompt", Rules: []Rule{"stop.refuses-prompts"}, Seat: controlled,
		Run: func(g Gomega, w *World) {
			lingers(w)
			refusesTyped(g, w)
		},
	},
	{
		// The refusal is read from a host that lives only as long as the teardown.
		Name: "stop/prompt-already-on-its-way", Rules: []Rule{"stop.refuses-prompts"}, Needs: VirtualTime, Seat: controlled,
		Run: func(g Gomega, w *World) {
			hook := w.Host.HoldNext(control.StageHook, control.AliasPrompt)
			typed := w.Host.Type("sent just before the stop")
			hook.Await()
			lingers(w)
			hook.Release(control.Pass)
			g.Expect(w.Host.Journal(control.KindRefused)).To(ConsistOf(HaveField("Error", ContainSubstring(shuttingDown))), "The refusal must give its reason")
			g.Expect(typed.Entries(history.Stored)).To(BeEmpty(), "%s must be refused before it is saved", typed)
		},
	},
	{
		Name: "stop/message-during-teardown", Rules: []Rule{"stop.refuses-prompts"}, Slow: true, Seat: controlled,
		Run: func(g Gomega, w *World) {
			lingers(w)
			dm := w.Peer.DM("too late")
			w.RollCall()
			refusesTyped(g, w)
			g.Expect(dm.Entries(history.Submitted, history.Carried, history.Acked)).To(BeEmpty(), "A stopping seat must leave %s to the broker", dm)
		},
	},
	{
		Name: "stop/running-turn", Rules: []Rule{"stop.refuses-prompts"}, Needs: Fake, Seat: controlled,
		Run: func(g Gomega, w *World) {
			turn := humanTurn(g, w)
			dm := queued(g, w, w.Peer.DM("behind the turn"))
			lingers(w)
			_ = rig.Catch(turn.Finish) // The history shows why, if the host has given the turn up.
			w.RollCall()
			outcomes := w.Seat.Entries(history.TurnEnded)
			refusesTyped(g, w)
			g.Expect(outcomes).NotTo(ContainElement(HaveField("Outcome", Not(Equal(history.Finished)))), "A stop must let a running turn be")
			g.Expect(dm.Submissions()).To(BeEmpty(), "The end of that turn must start no other")
		},
	},
	{
		Name: "stop/signal", Rules: []Rule{"stop.signal"},
		Run: func(g Gomega, w *World) {
			w.Seat.Terminate()
			exitsWith(g, w, 0, "after SIGTERM")
			departs(g, w)
		},
	},

	{
		Name: "stop/dispose", Rules: []Rule{"stop.dispose"}, Line: 1,
		Run: func(g Gomega, w *World) {
			w.Host.Dispose()
			exitsWith(g, w, 0, "after a dispose")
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
			g.Expect(behind).NotTo(BeAcked(), "It only waited behind the turn")
		},
	},
	{
		Name: "stop/reload", Rules: []Rule{"stop.dispose"}, Uses: []Rule{"batch.persona", "tools.mesh"}, Line: 2, Seat: rig.SeatSpec{Persona: "You count sheep."},
		Run: func(g Gomega, w *World) {
			handledDM(g, w, "before")
			w.Await("the host to answer the reload", w.Host.Dispose())
			// The seat may end instead, at any point of what follows.
			dm := w.Peer.DM("after")
			w.Await("a turn, or the seat to end", func() bool { return len(w.Host.Turns()) > 0 || !w.Seat.Running() })
			hooked := And(HaveField("SystemPrompt()", ContainSubstring(w.Seat.Persona)), HaveField("Offered()", ContainElement("cotal_dm")))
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

// refusesTyped types a prompt at a stopping seat, and waits for the seat to end. A host that is gone by then refuses nothing.
func refusesTyped(g Gomega, w *World) {
	typed := w.Host.Type("too late")
	w.Seat.ExitCode()
	g.Expect(typed.Entries(history.Stored, history.Carried)).To(BeEmpty(), "%s came after the stop had begun, and must be refused before it is saved", typed)
	if !typed.Refused() {
		rig.CannotStage("the host was gone before a prompt could reach it")
	}
}

func refusedSetup(name, hook string) Scenario {
	return Scenario{
		Name: name, Rules: []Rule{"setup.refused"}, Line: 2, Needs: Fake, Manual: true,
		Seat: rig.SeatSpec{Faults: []control.Fault{{Name: control.RefusedHook, On: hook}}},
		Run: func(g Gomega, w *World) {
			w.Seat.Start()
			w.Until(3*w.AckWait, func() bool { return w.Seat.Joined() || !w.Seat.Running() })
			w.Pass(w.Moment)
			struck(w, "registered the hook "+hook)
			g.Expect(w.Seat.Joined()).To(BeFalse(), "A seat whose hook was refused must not appear in presence")
			g.Expect(w.Seat.Entries(history.Bound)).To(BeEmpty(), "A seat whose hook was refused must take no messages")
		},
	}
}

var stopControl = []Scenario{
	{
		Name: "stop/control", Rules: []Rule{"stop.control"}, Seat: controlled,
		Run: func(g Gomega, w *World) {
			g.Expect(w.Seat.ShutDown()).To(MatchJSON(`{"ok":true}`), "The answer to a shutdown")
			exitsWith(g, w, 0, "after a shutdown")
			departs(g, w)
		},
	},
	{
		Name: "stop/control-refusals", Rules: []Rule{"stop.control"}, Seat: controlled,
		Run: func(g Gomega, w *World) {
			for _, token := range []string{`"wrong"`, `""`, `null`, `"` + rig.ControlToken[1:] + `"`, `"` + rig.ControlToken + `x"`} {
				g.Expect(w.Seat.Tell(`{"token":`+token+`,"op":"shutdown"}`+"\n")).To(BeEmpty(), "The token %s must get no answer", token)
			}
			g.Expect(w.Seat.Tell(`{"token":"`+rig.ControlToken+`","op":"restart"}`+"\n")).To(MatchRegexp(`"ok":\s*false`), "The answer to an unknown op")
			oversize := `{"pad":"` + strings.Repeat("x", 1<<20) + `","token":"` + rig.ControlToken + `","op":"shutdown"}` + "\n"
			for _, frame := range []string{"not json\n", oversize} {
				g.Expect(w.Seat.Tell(frame)).NotTo(MatchRegexp(`"ok":\s*true`), "The answer to a frame that is no JSON, or over 1 MiB")
			}
			handledDM(g, w, "the seat runs on")
		},
	},
	{
		Name: "stop/control-silent-client", Rules: []Rule{"stop.control"}, Seat: controlled,
		Run: func(g Gomega, w *World) {
			g.Expect(w.Seat.Tell(`{"token":`)).To(BeEmpty(), "A line that never ends must get no answer")
			g.Expect(w.Seat.ShutDown()).To(MatchJSON(`{"ok":true}`), "The answer to the next shutdown")
		},
	},
	{
		Name: "stop/control-cannot-bind", Rules: []Rule{"stop.control"}, Needs: Processes, Manual: true,
		Run: func(g Gomega, w *World) {
			w.Seat.UseControl()
			w.Seat.Env["COTAL_CONTROL_SOCKET"] = w.Seat.WriteFile("a-file", "") + "/ctl.sock"
			g.Expect(refusedLaunch(g, w, w.Seat)).To(MatchRegexp(`(?i)control|ctl\.sock`), "A seat that its manager cannot stop must say why it does not join")
		},
	},
	{
		Name: "stop/control-after-a-crash", Rules: []Rule{"stop.control"}, Needs: Processes, Manual: true,
		Run: func(g Gomega, w *World) {
			socket := w.Seat.UseControl()
			w.Seat.Join()
			w.Seat.Crash()
			if _, err := os.Stat(socket); err != nil {
				rig.CannotStage("the crash left no socket behind")
			}
			w.Seat.Join()
			g.Expect(w.Seat.ShutDown()).To(MatchJSON(`{"ok":true}`), "The next life must take over the socket that the crash left")
		},
	},
}
