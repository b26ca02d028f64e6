package scenarios_test

import (
	"errors"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/scenarios"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	"github.com/seatcheck/seatcheck/scenarios/suite"
)

func TestAScenarioThatIsWrongCouldNotRun(t *testing.T) {
	for cause, s := range map[string]scenarios.Scenario{
		"no-such-fault": {Seat: rig.SeatSpec{Faults: []control.Fault{{Name: "no-such-fault"}}}, Run: func(Gomega, *scenarios.World) {}},
		"no-such-stage": {Seat: rig.SeatSpec{Gates: []control.Gate{{Match: control.Match{Stage: "no-such-stage"}}}}, Run: func(Gomega, *scenarios.World) {}},
		"batch.renwe":   {Rules: []scenarios.Rule{"batch.renwe"}, Run: func(Gomega, *scenarios.World) {}},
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

func TestAScenarioWithoutALineIsRefused(t *testing.T) {
	result := scenarios.Virtual(t).Run(t.Context(), scenarios.Scenario{Name: "a/b", Run: func(Gomega, *scenarios.World) {}})
	NewWithT(t).Expect(result).To(And(HaveField("Status", scenarios.Errored), HaveField("Reason", ContainSubstring("OnEachLine"))))
}

func TestEventuallyTakesWhatGomegasDoes(t *testing.T) {
	var w *scenarios.World
	joined := func(g Gomega) { g.Expect(w.Seat.Joined()).To(BeTrue()) }
	for name, c := range map[string]struct {
		actual  any
		matcher OmegaMatcher
		failure string
	}{
		"a value":            {0, BeZero(), ""},
		"a value, no error":  {func() (int, error) { return 0, nil }, BeZero(), ""},
		"a value, an error":  {func() (int, error) { return 0, errors.New("no luck") }, BeZero(), "no luck"},
		"checks that pass":   {joined, Succeed(), ""},
		"checks that do not": {func(g Gomega) { g.Expect(1).To(Equal(2), "one is two") }, Succeed(), "one is two"},
		"giving up":          {func() error { return StopTrying("it is over") }, Succeed(), "it is over"},
	} {
		result := scenarios.Virtual(t).Run(t.Context(), scenarios.Scenario{Line: 2, Manual: true, Run: func(_ Gomega, world *scenarios.World) {
			w = world
			w.Seat.Start()
			w.Eventually(c.actual).Should(c.matcher)
		}})
		want := map[bool]scenarios.Status{true: scenarios.Passed, false: scenarios.Failed}[c.failure == ""]
		NewWithT(t).Expect(result).To(And(HaveField("Status", want), HaveField("Reason", ContainSubstring(c.failure))), name)
	}
}

func TestWhatCannotBeStagedIsNotJudged(t *testing.T) {
	s := scenarios.Scenario{Line: 2, Run: func(Gomega, *scenarios.World) { rig.CannotStage("the moment never came") }}
	runner := scenarios.Virtual(t)
	NewWithT(t).Expect(runner.Run(t.Context(), s).Status).To(Equal(scenarios.Errored), "our own connector must fit every scenario")
	runner.Strict = false
	NewWithT(t).Expect(runner.Run(t.Context(), s)).To(And(HaveField("Status", scenarios.NotJudged), HaveField("Reason", "the moment never came")))
}

func TestAFailureWhoseCauseIsInTheLogIsAFewLinesThatShowIt(t *testing.T) {
	g := NewWithT(t)
	found, err := suite.Select(scenarios.Catalogue(), "v1/events/run-per-turn")
	g.Expect(err).NotTo(HaveOccurred())
	s := found[0]
	s.Run = func(g Gomega, w *scenarios.World) {
		w.Host.Type("a first run")
		w.Host.NextTurn().Finish()
		w.Host.AwaitIdle()
		w.Pass(w.Moment)
		g.Expect(w.Broker.JetStream.Publish(w.Context(), w.Seat.EventSubject(), []byte("{}"))).Error().NotTo(HaveOccurred())
		w.Host.Type("a second run")
		w.Host.NextTurn().Finish()
		w.Pass(w.Moment)
		found[0].Run(g, w)
	}
	runner := scenarios.Virtual(t)
	runner.Artifacts = t.TempDir()
	failure := runner.Run(t.Context(), s).Explain()
	g.Expect(failure).To(And(ContainSubstring("Expected well-formed runs on #events"), ContainSubstring("emitter stopped"), MatchRegexp(`log: .*seat\.log`)))
	g.Expect(strings.Count(failure, "\n")).To(BeNumerically("<", 25), failure)
}
