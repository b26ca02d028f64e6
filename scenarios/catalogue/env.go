package catalogue

import (
	"slices"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	. "github.com/seatcheck/seatcheck/scenarios/suite"
)

var environments = []Scenario{
	{
		Name: "env/full", Rules: []Rule{"env.full"},
		Seat: rig.SeatSpec{Env: map[string]string{"EDITOR": "ed -s"}},
		Run: func(g Gomega, w *World) {
			whole := And(HaveKeyWithValue("PATH", Not(BeEmpty())), HaveKeyWithValue("HOME", Not(BeEmpty())), HaveKeyWithValue("EDITOR", "ed -s"))
			_, turn := carriedDM(g, w, "run a command")
			g.Expect(turn.Environment()).To(whole, "A command must get the server's whole environment")
			g.Expect(turn.Subagent("run one too").Environment()).To(whole, "A subagent's command must get it too")
		},
	},
	{
		Name: "env/once", Rules: []Rule{"env.once"}, Line: 2, Needs: Fake,
		Run: func(g Gomega, w *World) {
			for range 2 {
				dm, turn := carriedDM(g, w, "run two commands")
				turn.Environment()
				turn.Environment()
				finishAndAck(g, w, turn, dm)
			}
			w.Host.NewSession()
			humanTurn(g, w).Environment()
			puts := landedPuts(w)
			if puts == nil {
				rig.CannotStage("the seat sets no session's environment")
			}
			g.Expect(puts).To(HaveLen(len(slices.Compact(slices.Sorted(slices.Values(puts))))), "No session's environment may be set twice")
		},
	},
	{
		Name: "env/slow-put", Rules: []Rule{"env.before-first-command"}, Line: 2, Needs: Fake,
		Run: func(g Gomega, w *World) {
			put := w.Host.Hold(control.StageRequest, control.AliasEnvironment)
			w.Host.NewSession()
			w.Host.Type("run a command")
			commandWaitsForPut(g, w, put, "s2")
		},
	},
	{
		Name: "env/slow-put-in-child", Rules: []Rule{"env.before-first-command"}, Line: 2, Needs: Fake,
		Run: func(g Gomega, w *World) {
			_, parent := carriedDM(g, w, "delegate a command")
			w.Eventually(func() []string { return landedPuts(w) }).Should(ConsistOf("s1"), "The parent's environment must be set")
			put := w.Host.Hold(control.StageRequest, control.AliasEnvironment)
			parent.Begin(script.Step{Subagent: &script.Subagent{Prompt: "run a command"}})
			commandWaitsForPut(g, w, put, "s2")
		},
	},
	{
		Name: "env/failed-put", Rules: []Rule{"env.before-first-command"}, Line: 2, Needs: Fake,
		Seat: rig.SeatSpec{Faults: []control.Fault{{Name: control.FailedRequest, On: control.AliasEnvironment, Times: 1}}},
		Run: func(g Gomega, w *World) {
			_, turn := carriedDM(g, w, "run a command")
			turn.Environment()
			g.Expect(w.History().Of(history.EnvironmentPut)).To(HaveLen(2), "A PUT that failed must be sent again, once")
			g.Expect(landedPuts(w)).To(ConsistOf("s1"), "The sessions whose environment is set")
		},
	},
	{
		Name: "env/no-secrets", Rules: []Rule{"env.no-secrets"},
		Seat: withBrokerToken,
		Run:  shellsSeeNoSecret,
	},
	{
		Name: "env/no-secrets-without-put", Rules: []Rule{"env.no-secrets"}, Line: 2, Needs: Fake,
		Seat: rig.SeatSpec{Env: withBrokerToken.Env, Faults: []control.Fault{{Name: control.NoEnvironmentRoute}}},
		Run:  shellsSeeNoSecret,
	},
	{
		// Whether a connector gives up on the route or tries it again, the turns run.
		Name: "env/no-route", Rules: []Rule{"env.degrade"}, Line: 2, Needs: Fake,
		Seat: rig.SeatSpec{Faults: []control.Fault{{Name: control.NoEnvironmentRoute}}},
		Run:  runsWithoutPut,
	},
	{
		Name: "env/route-hangs", Rules: []Rule{"env.degrade"}, Uses: []Rule{"env.before-first-command"}, Line: 2, Needs: VirtualTime,
		Seat: rig.SeatSpec{Gates: []control.Gate{{Match: control.Match{Stage: control.StageRequest, Name: control.AliasEnvironment}}}},
		Run:  runsWithoutPut,
	},
}

func runsWithoutPut(g Gomega, w *World) {
	for range 2 {
		dm, turn := carriedDM(g, w, "run a command")
		g.Expect(turn.Environment()).To(HaveKey("PATH"), "A command must run, with the server's environment")
		finishAndAck(g, w, turn, dm)
	}
	if len(w.History().Of(history.Fault, history.GateHeld)) == 0 {
		rig.CannotStage("the seat sets no session's environment")
	}
}

// commandWaitsForPut lets the seat hold back either the model call or the command itself.
func commandWaitsForPut(g Gomega, w *World, put *rig.Gate, session string) {
	runCommand := func() bool {
		if len(w.Host.Journal(control.KindShell)) > 0 {
			return true
		}
		for _, turn := range w.Host.Turns() {
			turn.Begin(script.Step{Shell: "env"})
		}
		return false
	}
	w.Await("the session's PUT", func() bool { return runCommand() || len(put.Parked()) > 0 })
	g.Expect(w.Watch(w.Moment, runCommand)).To(BeFalse(), "no command may run while the PUT is on its way")

	put.Open()
	w.Await("the command to run", runCommand)
	w.Eventually(func() []string { return landedPuts(w) }).Should(ContainElement(session), "The session's environment must be set")
}

func shellsSeeNoSecret(g Gomega, w *World) {
	_, turn := carriedDM(g, w, "run a command")
	for _, variables := range []map[string]string{turn.Environment(), turn.Subagent("run one too").Environment()} {
		g.Expect(variables).To(HaveKey("PATH"), "A command must run, with the server's environment")
		g.Expect(variables).NotTo(ContainElement(Or(ContainSubstring(w.Host.Password), ContainSubstring(brokerToken))), "A command must see neither the server's password nor the broker's token")
		// The connector's own tokens have values that only it knows.
		g.Expect(variables).NotTo(HaveKeyWithValue(MatchRegexp("TOKEN|PASSWORD|SECRET"), Not(BeEmpty())), "A command must see no secret of the connector's")
	}
}
