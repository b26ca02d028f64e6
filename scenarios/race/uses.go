package race

import (
	"slices"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/scenarios/suite"
)

// What a trait or a fault asks of a connector beyond the core of mesh and batch.
var (
	traitRules = map[Trait]suite.Rule{Channels: "attention.modes", Focus: "attention.focus-wake", Manager: "once.confirmed"}
	faultRules = map[control.FaultName]suite.Rule{
		control.StrandedPrompt: "batch.carried", control.AcceptedNotRun: "batch.carried",
		control.StreamGap: "batch.reconcile", control.StreamCut: "batch.reconcile", control.StaleStatus: "batch.reconcile",
		control.EndWithoutEvent: "batch.reconcile", control.UnpositionedEnd: "batch.reconcile",
		control.RefusedHook: "setup.refused", control.WrongLineExport: "setup.refused", control.NoDispose: "stop.dispose",
	}
)

// uses lists the rules that a connector must claim to be held to the race: those that the file names, and those that its moves imply.
func (r Race) uses() []suite.Rule {
	rules := slices.Clone(r.Needs)
	for _, trait := range r.Seat {
		rules = append(rules, traitRules[trait])
	}
	for _, m := range r.Moves {
		rules = append(rules, m.rule())
	}
	slices.Sort(rules)
	return slices.DeleteFunc(slices.Compact(rules), func(rule suite.Rule) bool { return rule == "" })
}

func (m Move) rule() suite.Rule {
	stage := gates[m.What].stage
	lost := m.Verb == Release && (m.verdict() == control.Drop || m.verdict() == control.Unpositioned)
	switch {
	case m.Verb == New:
		return "session.new"
	case m.Verb == Dispose:
		return "stop.dispose"
	case m.Verb == Fault:
		return faultRules[control.FaultName(m.What)]
	case lost && stage == control.StageStart:
		return "batch.carried"
	case lost && (stage == control.StageEvent || stage == control.StageEnd):
		return "batch.reconcile"
	default:
		return ""
	}
}
