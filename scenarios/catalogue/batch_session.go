package catalogue

import (
	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	. "github.com/seatcheck/seatcheck/scenarios/suite"
)

const persona = "You review diffs, and you are brief."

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
		Seat:   rig.SeatSpec{BootPrompt: "introduce yourself"},
		Manual: true,
		Run:    bootsFirst,
	},
	{
		Name: "batch/boot-prompt-refused", Rules: []Rule{"batch.boot-prompt"}, Needs: Fake,
		Seat: rig.SeatSpec{
			BootPrompt: "introduce yourself",
			Faults:     []control.Fault{{Name: control.FailedRequest, On: control.AliasPrompt, Times: 2}},
		},
		Manual: true,
		Run:    bootsFirst,
	},
	{
		Name: "batch/boot-prompt-after-human", Rules: []Rule{"batch.boot-prompt"},
		Seat:   rig.SeatSpec{BootPrompt: "introduce yourself"},
		Manual: true,
		Run: func(g Gomega, w *World) {
			w.Link.Cut()
			w.Seat.Start()
			w.Host.Type("me first")
			w.Host.NextTurn()
			w.Link.Mend()
			w.Seat.AwaitJoin()

			w.Host.FinishTurns()
			w.Eventually(w.Seat.Boot).Should(BeCarried())
			w.Pass(w.Moment)
			g.Expect(w.Seat.Boot.Turns()).To(HaveLen(1))
		},
	},
	{
		Name: "batch/persona", Rules: []Rule{"batch.persona"},
		Seat: rig.SeatSpec{Persona: persona},
		Run: func(g Gomega, w *World) {
			dm, turn := carriedDM(g, w, "first")
			g.Expect(turn.SystemPrompt()).To(ContainSubstring(persona), "in the first request")
			turn.Environment()
			g.Expect(turn.SystemPrompt()).To(ContainSubstring(persona), "after a tool call")
			finishAndAck(g, w, turn, dm)

			dm, turn = carriedDM(g, w, "second")
			g.Expect(turn.SystemPrompt()).To(ContainSubstring(persona), "in a later turn")
			finishAndAck(g, w, turn, dm)

			w.Host.NewSession()
			w.Host.Type("who are you?")
			g.Expect(w.Host.NextTurn().SystemPrompt()).To(ContainSubstring(persona), "in a typed turn after /new")
		},
	},
}

func subagent(name string, end func(*rig.Turn)) Scenario {
	return Scenario{
		Name: name, Rules: []Rule{"batch.subagent"},
		Run: func(g Gomega, w *World) {
			dm, turn := carriedDM(g, w, "delegate this")
			w.Eventually(w.Seat.Status).Should(Equal("working"))
			writes := len(w.Seat.Entries(history.Presence))

			end(turn.Subagent("look into it"))
			turn.Resume()
			staysHeld(g, w, dm)
			g.Expect(w.Seat.Entries(history.Presence)[writes-1:]).To(HaveEach(HaveField("Detail", "working")))
			finishAndAck(g, w, turn, dm)

			_, next := carriedDM(g, w, "back in the parent")
			g.Expect(next.Session).To(Equal(turn.Session))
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
