package catalogue

import (
	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	. "github.com/seatcheck/seatcheck/scenarios/suite"
)

const (
	persona    = "You review diffs, and you are brief."
	bootPrompt = "introduce yourself"
)

var batchSession = []Scenario{
	{
		Name: "batch/typed-into-a-batch", Rules: []Rule{"batch.typed-prompt"},
		Run: func(g Gomega, w *World) {
			first, turn := carriedDM(g, w, "in the turn")
			waiting := queued(g, w, w.Peer.DM("waiting"))
			typed := typedIntoTurn(w)
			turn.Finish()

			steered := w.Host.NextTurn()
			g.Expect(steered).To(CarryOnly(typed))
			steered.Finish()
			w.Eventually(first).Should(BeAcked())
			servesOnly(g, w, waiting)
		},
	},
	{
		Name: "batch/typed-with-none-open", Rules: []Rule{"batch.typed-prompt"},
		Run: func(g Gomega, w *World) {
			turn := humanTurn(g, w)
			waiting := queued(g, w, w.Peer.DM("waiting"))
			typedIntoTurn(w)
			// The typed prompt may take the DM along, or leave it to the next turn.
			for len(waiting.Turns()) == 0 {
				turn.Finish()
				turn = w.Host.NextTurn()
			}
			g.Expect(turn).To(Carry(waiting))
			finishAndAck(g, w, turn, waiting)
			ackedForGood(g, w, waiting)
		},
	},
	subagent("batch/subagent-finishes", (*rig.Turn).Finish),
	subagent("batch/subagent-fails", (*rig.Turn).Fail),
	{
		Name: "batch/boot-prompt", Rules: []Rule{"batch.boot-prompt"},
		Seat:   rig.SeatSpec{BootPrompt: bootPrompt},
		Manual: true,
		Run:    bootsFirst,
	},
	{
		Name: "batch/boot-prompt-and-reconnect", Rules: []Rule{"batch.boot-prompt"},
		Seat: rig.SeatSpec{BootPrompt: bootPrompt},
		Run: func(g Gomega, w *World) {
			turnWith(g, w, w.Seat.Boot).Finish()
			w.Host.AwaitIdle()
			w.Link.Cut()
			mendAndRebind(w)
			w.Pass(w.Moment)
			g.Expect(w.Seat.Boot.Submissions()).To(HaveLen(1), "A reconnect must not bring the boot prompt back")
			servesOnly(g, w, w.Peer.DM("are you there?"))
		},
	},
	{
		Name: "batch/boot-prompt-refused", Rules: []Rule{"batch.boot-prompt"}, Needs: Fake,
		Seat: rig.SeatSpec{
			BootPrompt: bootPrompt,
			Faults:     []control.Fault{{Name: control.FailedRequest, On: control.AliasPrompt, Times: 2}},
		},
		Manual: true,
		Run:    bootsFirst,
	},
	{
		Name: "batch/boot-prompt-after-human", Rules: []Rule{"batch.boot-prompt"}, Needs: Fake, Manual: true,
		Seat: rig.SeatSpec{
			BootPrompt: bootPrompt,
			Gates:      []control.Gate{{Match: control.Match{Stage: control.StageRequest, Name: control.AliasPrompt, Text: bootPrompt}}},
		},
		Run: func(g Gomega, w *World) {
			startsCutOff(w)
			humanTurn(g, w)
			// A seat that does not wait for its join has submitted by now. The host refuses that, and takes the next.
			boot := w.Host.PresetGate(0)
			if len(boot.Parked()) > 0 {
				boot.Release(control.Fail)
			}
			boot.Open()
			w.Link.Mend()
			w.Seat.AwaitJoin()

			w.Host.FinishTurns()
			// Not every seat retries by the clock, but a message wakes any.
			w.Peer.DM("are you there?")
			w.Eventually(w.Seat.Boot).Should(BeCarried())
			w.Pass(w.Moment)
			g.Expect(w.Seat.Boot.Turns()).To(HaveLen(1), "The boot prompt must run once")
		},
	},
	{
		Name: "batch/persona", Rules: []Rule{"batch.persona"},
		Seat: rig.SeatSpec{Persona: persona},
		Run: func(g Gomega, w *World) {
			dm, turn := carriedDM(g, w, "first")
			g.Expect(turn.SystemPrompt()).To(ContainSubstring(persona), "The system prompt of the first request")
			turn.Environment()
			g.Expect(turn.SystemPrompt()).To(ContainSubstring(persona), "The system prompt after a tool call")
			finishAndAck(g, w, turn, dm)

			dm, turn = carriedDM(g, w, "second")
			g.Expect(turn.SystemPrompt()).To(ContainSubstring(persona), "The system prompt of a later turn")
			finishAndAck(g, w, turn, dm)

			w.Host.NewSession()
			w.Host.Type("who are you?")
			g.Expect(w.Host.NextTurn().SystemPrompt()).To(ContainSubstring(persona), "The system prompt of a typed turn after /new")
		},
	},
}

func subagent(name string, end func(*rig.Turn)) Scenario {
	return Scenario{
		Name: name, Rules: []Rule{"batch.subagent"},
		Run: func(g Gomega, w *World) {
			dm, turn := carriedDM(g, w, "delegate this")
			hearsOf(w, "working")
			writes, status := len(w.Seat.Entries(history.Presence)), w.Seat.Status()

			end(turn.Subagent("look into it"))
			turn.Resume()
			staysHeld(g, w, dm)
			for _, write := range w.Seat.Entries(history.Presence)[writes:] {
				g.Expect(write.Detail).To(Equal(status), "The seat's status while the parent's turn is open")
			}
			finishAndAck(g, w, turn, dm)

			_, next := carriedDM(g, w, "back in the parent")
			g.Expect(next.Session).To(Equal(turn.Session), "The next batch must go to the parent's session")
		},
	}
}

func bootsFirst(g Gomega, w *World) {
	request := w.Peer.AskRole(role, "sent before the seat started")
	w.Seat.Join()
	boot := w.Host.NextTurn()
	g.Expect(boot).To(CarryOnly(w.Seat.Boot))
	w.Pass(w.Moment)
	g.Expect(request.Submissions()).To(BeEmpty(), "%s must wait behind the boot prompt", request)
	boot.Finish()

	servesOnly(g, w, request)
}
