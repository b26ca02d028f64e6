package rig

import (
	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/scenarios/history"
)

// withheldAt is what a gate keeps from the seat by parking work at a point.
func withheldAt(p control.Point) history.Withheld {
	switch {
	case p.Stage == control.StageStore:
		return history.PromptStore
	case p.Stage == control.StageStart, p.Alias == control.AliasPrompt:
		return history.PromptFate
	case p.Stage == control.StageEnd:
		return history.TurnEnd
	case p.Stage == control.StageSecondIdle:
		return history.StopRecord
	case p.Stage != control.StageEvent:
		return history.HostCalls
	case p.Name == "session.status", p.Name == "session.idle":
		return history.IdleEvents
	default:
		return history.Events
	}
}

// withheldBy is what a fault keeps from the seat. One that only repeats or reorders withholds nothing.
func withheldBy(strike control.Entry) (what history.Withheld, lasting bool) {
	switch strike.Fault {
	case control.StrandedPrompt, control.AcceptedNotRun, control.AnswerBeforeStore, control.EndBeforeAnswer:
		return history.PromptFate, false
	case control.EndWithoutEvent, control.UnpositionedEnd:
		return history.TurnEnd, false
	case control.LateSecondIdle:
		return history.StopRecord, false
	case control.StreamGap, control.StreamCut:
		return history.Events, strike.Fault == control.StreamCut
	case control.StaleStatus:
		return history.HostCalls, true
	case control.FailedRequest, control.UnansweredRequest:
		return withheldAt(strike.Point), false
	case control.WrongLineExport, control.RefusedHook:
		return history.Plugin, false
	case control.InitDeadlock, control.NoDispose, control.SlowBootstrap:
		return history.HostCalls, false
	default:
		return "", false
	}
}
