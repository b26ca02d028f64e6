package race

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

// task is sent by the manager, and all else by the peer.
const task = "task"

var letters = map[string]rig.Letter{
	"dm":            {Kind: history.DM, Text: "are you there?"},
	"role":          {Kind: history.RoleRequest, To: rig.DefaultRole, Text: "check the diff"},
	"mention":       {Kind: history.Mention, To: loudChannel, Text: "have a look"},
	"ambient":       {Kind: history.Ambient, To: loudChannel, Text: "the build is green"},
	"quiet-mention": {Kind: history.Mention, To: quietChannel, Text: "the disk is full"},
	"quiet-ambient": {Kind: history.Ambient, To: quietChannel, Text: "the backup is done"},
}

// forms are the ways in which a letter can be odd.
var forms = map[string]func(*rig.Letter){
	"empty-id":  func(l *rig.Letter) { l.EmptyID = true },
	"malformed": func(l *rig.Letter) { l.Spoil = rig.Truncated },
	"spoofed":   func(l *rig.Letter) { l.Spoil = rig.Spoofed },
}

func wordsOf[V any](table map[string]V) []string { return slices.Sorted(maps.Keys(table)) }

var send = definition{
	words:   append(wordsOf(letters), task),
	options: []string{"as", "text", "from"},
	validate: func(m Move) error {
		switch {
		case m.What == task && m.As+m.From != "":
			return errors.New("a task comes from the manager, so its only option is text")
		case m.As != "":
			return oneOf("as", m.As, wordsOf(forms))
		}
		return nil
	},
	obstacle: func(p *Player, m Move) string {
		switch {
		case m.What == task:
			return p.needsTrait(Manager)
		case !letters[m.What].Kind.Durable():
			return p.needsTrait(Channels)
		}
		return ""
	},
	play: func(p *Player, m Move) {
		if m.What == task {
			p.w.Manager.Offer(cmp.Or(m.Text, "write the report"))
			return
		}
		letter := letters[m.What]
		letter.Text, letter.From = cmp.Or(m.Text, letter.Text), m.From
		if m.As != "" {
			forms[m.As](&letter)
		}
		if sent := p.w.Peer.Send(letter); sent.Kind.Durable() && m.As == "" {
			p.lastSent = sent
		}
	},
}

var resend = definition{
	obstacle: func(p *Player, _ Move) string {
		return unless(p.lastSent != nil, "no DM or role request with an id was sent")
	},
	play: func(p *Player, _ Move) { p.w.Peer.Resend(p.lastSent) },
}

var rival = definition{
	words: []string{"join", "leave"},
	obstacle: func(p *Player, m Move) string {
		if m.What == "join" {
			return unless(p.rival == nil, "the rival has joined already")
		}
		return unless(p.rival != nil, "there is no rival")
	},
	play: func(p *Player, m Move) {
		if m.What == "join" {
			p.rival = p.w.Rival(rig.DefaultRole)
			return
		}
		p.rival.Leave()
		p.rival = nil
	},
}

var manage = definition{
	words: []string{"away", "back"},
	obstacle: func(p *Player, m Move) string {
		return cmp.Or(p.needsTrait(Manager), unless(p.away != (m.What == "away"), "the manager is that already"))
	},
	play: func(p *Player, m Move) {
		p.away = m.What == "away"
		p.w.Manager.SetAway(p.away)
	},
}

var cut = definition{
	obstacle: func(p *Player, _ Move) string { return unless(!p.w.Link.IsCut(), "the link is cut already") },
	play:     func(p *Player, _ Move) { p.w.Link.Cut() },
}

var stall = definition{
	obstacle: func(p *Player, _ Move) string { return unless(!p.stalled, "presence writes hang already") },
	play: func(p *Player, _ Move) {
		p.stalled = true
		p.w.Link.LoseAnswers(rig.IsPresenceWrite)
	},
}

var mend = definition{
	obstacle: func(p *Player, _ Move) string { return unless(p.stalled || p.w.Link.IsCut(), "the link is whole") },
	play: func(p *Player, _ Move) {
		p.stalled = false
		p.w.Link.Mend()
	},
}

var pass = definition{play: func(p *Player, m Move) { p.w.Pass(m.Duration()) }}
