package race

import (
	"cmp"
	"net/http"

	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

// needsHost is the obstacle to what a user does at the TUI.
func (p *Player) needsHost(Move) string {
	if !p.w.Seat.Running() {
		return notRunning
	}
	return unless(p.w.Host.Serving(), "the seat has not said yet where its host is")
}

func (p *Player) needsTurn(m Move) string {
	waiting := len(p.w.Host.Turns())
	return cmp.Or(
		unless(p.w.Seat.Running(), notRunning),
		unless(waiting > 0, "no turn is waiting for the model"),
		unless(waiting >= m.Turn, "fewer turns are waiting for the model"),
	)
}

func (p *Player) turn(m Move) *rig.Turn { return p.w.Host.Turns()[max(m.Turn-1, 0)] }

var typePrompt = definition{
	options:  []string{"text"},
	obstacle: (*Player).needsHost,
	play:     func(p *Player, m Move) { p.w.Host.Type(cmp.Or(m.Text, "what is new?")) },
}

// needsAnswer is the obstacle to a move that waits for the host's answer.
func (p *Player) needsAnswer(m Move) string {
	return cmp.Or(p.needsSteadySeat(m), p.needsHost(m), unless(!p.deaf, "a fault could strike its request; limit the fault with \"on\""))
}

var newSession = definition{
	obstacle: (*Player).needsAnswer,
	play:     func(p *Player, _ Move) { p.w.Host.NewSession() },
}

// endings are what can end a model call. After a rate limit, and on 2.x after the output limit, the host calls again.
var endings = map[string]func(*rig.Turn){
	"finish":     (*rig.Turn).Finish,
	"fail":       (*rig.Turn).Fail,
	"stop":       (*rig.Turn).Stop,
	"length":     (*rig.Turn).CutShort,
	"reject":     func(t *rig.Turn) { t.Begin(script.Step{Permission: "true"}) },
	"rate-limit": func(t *rig.Turn) { t.Begin(script.Step{Fail: &script.Failure{Status: http.StatusTooManyRequests}}) },
}

var end = definition{
	words:   wordsOf(endings),
	options: []string{"turn"},
	obstacle: func(p *Player, m Move) string {
		if obstacle := cmp.Or(p.needsTurn(m), p.needsHost(m)); obstacle != "" || m.What != "reject" {
			return obstacle
		}
		return cmp.Or(p.needsAnswer(m), unless(p.turn(m).Session == p.w.Host.Session(), "the turn is not in the session that the user sees"))
	},
	play: func(p *Player, m Move) {
		host, waiting := p.w.Host, len(p.w.Host.Turns())
		if endings[m.What](p.turn(m)); m.What != "reject" {
			return
		}
		// Real 2.x asks nothing for a step that began before a reload: its tool fails, and the model is called again.
		p.w.Await("a permission request", func() bool { return len(host.Permissions()) > 0 || len(host.Turns()) >= waiting })
		if len(host.Permissions()) == 0 {
			rig.CannotStage("the host went on without asking for permission")
		}
		host.Decide("reject")
	},
}

func tool(name string, input any) func(*rig.Turn) {
	return func(t *rig.Turn) { t.Begin(t.Use(name, input)) }
}

func attention(mode string) func(*rig.Turn) {
	return tool("cotal_status", map[string]string{"attention": mode})
}

// calls are what the model can do in the middle of a turn.
var calls = map[string]func(*rig.Turn){
	"roster":    tool("cotal_roster", nil),
	"inbox":     tool("cotal_inbox", nil),
	"reconnect": tool("cotal_reconnect", nil),
	"open":      attention("open"),
	"dnd":       attention("dnd"),
	"focus":     attention("focus"),
	"shell":     func(t *rig.Turn) { t.Begin(script.Step{Shell: "true"}) },
	"subagent":  func(t *rig.Turn) { t.Begin(script.Step{Subagent: &script.Subagent{Prompt: "look into it"}}) },
}

var call = definition{
	words:    wordsOf(calls),
	options:  []string{"turn"},
	obstacle: (*Player).needsTurn,
	play:     func(p *Player, m Move) { calls[m.What](p.turn(m)) },
}
