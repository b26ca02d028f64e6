package race

import (
	"cmp"
	"slices"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

// A gate is a place in the host where work can be held.
type gate struct {
	stage control.Stage
	name  string
	// line is the only one that has the place, if not both do.
	line int
}

var gates = map[string]gate{
	"boot":        {stage: control.StageBoot},
	"request":     {stage: control.StageRequest, name: control.AliasPrompt},
	"hook":        {stage: control.StageHook, name: control.AliasPrompt},
	"store":       {stage: control.StageStore},
	"answer":      {stage: control.StageAnswer, name: control.AliasPrompt},
	"start":       {stage: control.StageStart},
	"end":         {stage: control.StageEnd},
	"second-idle": {stage: control.StageSecondIdle, line: 1},
	"event":       {stage: control.StageEvent},
	"end-event":   {stage: control.StageEvent, name: control.AliasEnd},
	"status":      {stage: control.StageAnswer, name: control.AliasStatus},
	"messages":    {stage: control.StageAnswer, name: control.AliasMessages},
	"environment": {stage: control.StageRequest, name: control.AliasEnvironment, line: 2},
}

func (g gate) match() control.Match { return control.Match{Stage: g.stage, Name: g.name} }

// needsFake is the obstacle to steering the host. Before the seat's first start, its host is steered in advance.
func (p *Player) needsFake(Move) string {
	return unless(!p.started || p.w.Seat.Running() && p.w.Host.Control() != nil, notRunning)
}

var hold = definition{
	words: wordsOf(gates),
	obstacle: func(p *Player, m Move) string {
		return cmp.Or(p.needsLine(gates[m.What].line), p.needsFake(m))
	},
	play: func(p *Player, m Move) {
		next := control.Gate{Match: gates[m.What].match(), Times: 1}
		if p.started {
			p.w.Host.HoldGate(next)
		} else {
			p.w.Seat.Gates = append(p.w.Seat.Gates, next)
		}
	},
}

// parked finds the oldest work that waits at a gate.
func (p *Player) parked(name string) (id int, found bool) {
	fake := p.w.Host.Control()
	if fake == nil || !p.w.Seat.Running() {
		return 0, false
	}
	all, _ := fake.Parked(p.w.Context()) // a fake that has just ended holds nothing
	i := slices.IndexFunc(all, func(work control.Parked) bool { return gates[name].match().Matches(work.Point) })
	if i < 0 {
		return 0, false
	}
	return all[i].ID, true
}

var release = definition{
	words:   wordsOf(gates),
	options: []string{"as"},
	validate: func(m Move) error {
		return oneOf("as", string(m.verdict()), plain(gates[m.What].stage.Verdicts()))
	},
	obstacle: func(p *Player, m Move) string {
		if _, found := p.parked(m.What); !found {
			return "nothing is held there"
		}
		if m.verdict() == control.Unpositioned {
			return p.needsLine(2)
		}
		return ""
	},
	play: func(p *Player, m Move) {
		id, _ := p.parked(m.What)
		if err := p.w.Host.Control().Release(p.w.Context(), id, m.verdict()); err != nil {
			panic(&rig.Failure{Setup: true, Reason: "the fake: " + err.Error()})
		}
	},
}

func (m Move) verdict() control.Verdict { return cmp.Or(control.Verdict(m.As), control.Pass) }

var replayEnd = definition{
	obstacle: func(p *Player, m Move) string {
		if obstacle := p.needsHost(m); obstacle != "" {
			return obstacle
		}
		return unless(p.sessionHasEnded(), "no turn has ended in the user's session")
	},
	play: func(p *Player, _ Move) { p.w.Host.ReplayEnd() },
}

// sessionHasEnded reports whether a turn has ended in the newest top-level session.
func (p *Player) sessionHasEnded() bool {
	var session string
	ended := false
	for _, e := range p.w.Seat.Entries(history.SessionCreated, history.TurnEnded) {
		if e.Kind == history.SessionCreated && !e.Child {
			session, ended = e.Session, false
		}
		ended = ended || e.Kind == history.TurnEnded && e.Session == session
	}
	return ended
}

var fault = definition{
	words:    plain(control.FaultNames()),
	options:  []string{"on", "times"},
	obstacle: (*Player).needsFake,
	play: func(p *Player, m Move) {
		injected := control.Fault{Name: control.FaultName(m.What), On: m.On, Times: m.Times}
		p.deaf = p.deaf || m.On == "" && (injected.Name == control.FailedRequest || injected.Name == control.UnansweredRequest)
		if p.started {
			p.w.Host.Inject(injected)
		} else {
			p.w.Seat.Faults = append(p.w.Seat.Faults, injected)
		}
	},
}
