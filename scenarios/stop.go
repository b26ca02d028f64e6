package scenarios

import (
	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

const shuttingDown = "the prompt was not run: this seat is shutting down"

var _ = add(
	Scenario{
		Name: "stop/typed-prompt", Rules: []Rule{"stop.refuses-prompts"},
		Run: func(g Gomega, w *World) {
			lingers(w)
			typed := w.Host.Type("too late")
			w.Seat.ExitCode()
			g.Expect(typed.Entries(history.Stored, history.Carried)).To(BeEmpty())
		},
	},
	Scenario{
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
	Scenario{
		Name: "stop/message-during-teardown", Rules: []Rule{"stop.refuses-prompts"}, Slow: true,
		Run: func(g Gomega, w *World) {
			lingers(w)
			dm := w.Peer.DM("too late")
			w.Seat.ExitCode()
			g.Expect(dm.Entries(history.Submitted, history.Carried, history.Acked)).To(BeEmpty())
		},
	},
	Scenario{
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

	Scenario{
		Name: "stop/dispose", Rules: []Rule{"stop.dispose"}, Line: 1,
		Run: func(g Gomega, w *World) {
			w.Host.Dispose()
			g.Expect(w.Seat.ExitCode()).To(BeZero())
			departs(g, w)
			expectServerGone(w)
		},
	},
	Scenario{
		Name: "stop/dispose-during-a-turn", Rules: []Rule{"stop.dispose"}, Slow: true, Line: 1,
		Run: func(g Gomega, w *World) {
			carriedDM(g, w, "in the turn")
			behind := queued(g, w, w.Peer.DM("behind the turn"))
			w.Host.Dispose()
			departs(g, w)
			g.Expect(behind).NotTo(BeAcked())
		},
	},
	Scenario{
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
	Scenario{
		Name: "stop/reload-refused", Rules: []Rule{"stop.dispose"}, Line: 2, Needs: Fake,
		Run: func(g Gomega, w *World) {
			w.Host.Inject(control.Fault{Name: control.RefusedHook})
			w.Host.Dispose()
			departs(g, w)
		},
	},

	refusedSetup("setup/prompt-hook-refused", "session.prompt"),
	refusedSetup("setup/tool-hook-refused", "tool.execute.before"),
)

// lingers begins a stop that takes its time, since the seat's last presence write gets no answer.
func lingers(w *World) {
	w.Link.LoseAnswers(rig.IsPresenceWrite)
	w.Seat.Terminate()
	w.Await("the seat to write offline", func() bool { return w.Seat.Status() == "offline" || !w.Seat.Running() })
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
