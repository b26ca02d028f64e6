package scenarios_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/scenarios"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

func TestAScenarioThatIsWrongCouldNotRun(t *testing.T) {
	for cause, s := range map[string]scenarios.Scenario{
		"no-such-fault": {Seat: rig.SeatSpec{Faults: []control.Fault{{Name: "no-such-fault"}}}, Run: func(Gomega, *scenarios.World) {}},
		"no-such-stage": {Seat: rig.SeatSpec{Gates: []control.Gate{{Match: control.Match{Stage: "no-such-stage"}}}}, Run: func(Gomega, *scenarios.World) {}},
		"out of range":  {Run: func(_ Gomega, w *scenarios.World) { w.Host.Turns()[0].Finish() }},
	} {
		s.Line = 2
		result := scenarios.Virtual(t).Run(t.Context(), s)
		NewWithT(t).Expect(result.Status).To(Equal(scenarios.Errored), cause)
		NewWithT(t).Expect(result.Reason).To(ContainSubstring(cause))
	}
}

func TestWhatASeatOwes(t *testing.T) {
	result := scenarios.Virtual(t).Run(t.Context(), scenarios.Scenario{Line: 2, Manual: true, Run: func(g Gomega, w *scenarios.World) {
		g.Expect(w.Peer.DM("before its consumer").Owed).To(BeFalse())
		g.Expect(w.Peer.AskRole(w.Seat.Role, "before its start").Owed).To(BeTrue())
		w.Seat.Start()
		w.Await("the seat to join", w.Seat.Joined)
		g.Expect(w.Peer.DM("after it joined").Owed).To(BeTrue())
	}})
	NewWithT(t).Expect(result.Status).To(Equal(scenarios.Passed), result.Explain())
}
