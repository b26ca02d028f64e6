package invariant

import (
	"math"
	"slices"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/scenarios/history"
)

// The times of Cotal's contract that the invariants rest on.
const (
	submitTimeout = 10 * time.Second
	maxRetryDelay = 30 * time.Second
)

// never stands for an entry that the history does not hold. It is later than every real one.
var never = history.Entry{Step: math.MaxInt, At: math.MaxInt64 / 2}

func happened(e history.Entry) bool { return e.Step != never.Step }

// life is one run of one seat, from its start to its exit or crash.
type life struct {
	*history.History
	seat string
	// claims says whether a profile or a rule is asked of the connector.
	claims func(string) bool
	// entries are those of this seat, and those of the world, during this life.
	entries []history.Entry
	prompts []*prompt
	turns   []*turn
}

// prompt is one submission, by the seat or by the user.
type prompt struct {
	name, session string
	typed         bool
	// cancelled is set for a prompt that was taken back. One that was only answered with an error may still run.
	cancelled bool
	// shown is the first entry in which the prompt had all of its messages.
	submitted, shown, stored, answered, refused history.Entry
	messages                                    []string
	// turn took the prompt in, at carried. It is nil if none did.
	turn    *turn
	carried history.Entry
}

type turn struct {
	name, session  string
	child          bool
	started, ended history.Entry
	messages       []string
}

func (t *turn) acks() bool { return t.ended.Outcome.Acks() }

func (p *prompt) has(message string) bool { return slices.Contains(p.messages, message) }

// failed reports whether the seat had reason to take the submission for failed, even if it ran.
func (l *life) failed(p *prompt) bool {
	landed := p.stored.At // on 1.x that can be long after the answer
	if !p.typed {
		landed = max(landed, p.answered.At)
	}
	return happened(p.refused) || l.Exact && landed-p.submitted.At >= submitTimeout
}

// peerMessages are the messages of p that make it a batch.
func (l *life) peerMessages(p *prompt) []string {
	return slices.DeleteFunc(slices.Clone(p.messages), func(m string) bool { return !l.Message(m).Kind.FromPeer() })
}

// between finds the first entry of one of the kinds after one step and before another.
func (l *life) between(after, before int, kinds ...history.Kind) (history.Entry, bool) {
	for _, e := range l.entries {
		if e.Step > after && e.Step < before && slices.Contains(kinds, e.Kind) && !e.Child {
			return e, true
		}
	}
	return never, false
}

func livesOf(h *history.History) []*life {
	var lives []*life
	current := map[string]*life{}
	for _, e := range h.Entries {
		if e.Kind == history.SeatStarted {
			current[e.Seat] = &life{History: h, seat: e.Seat, entries: make([]history.Entry, 0, len(h.Entries)-e.Step)}
			lives = append(lives, current[e.Seat])
		}
		for seat, l := range current {
			if e.Seat == seat || e.Seat == "" {
				l.add(e)
			}
		}
		if e.Kind == history.SeatExited || e.Kind == history.SeatCrashed {
			delete(current, e.Seat)
		}
	}
	return lives
}

func (l *life) add(e history.Entry) {
	l.entries = append(l.entries, e)
	switch e.Kind {
	case history.Submitted:
		p := l.prompt(e)
		p.submitted = e
		l.show(p, e)
	case history.Stored:
		p := l.prompt(e)
		p.stored = e
		l.show(p, e)
	case history.Answered:
		l.prompt(e).answered = e
	case history.Refused:
		p := l.prompt(e)
		p.refused, p.cancelled = e, p.cancelled || e.Detail == string(control.KindCancelled)
	case history.TurnStarted:
		l.turn(e)
	case history.Carried:
		l.carry(l.turn(e), e)
	case history.TurnEnded:
		l.turn(e).ended = e
	}
}

func (l *life) show(p *prompt, e history.Entry) {
	if !happened(p.shown) || len(e.Messages) > len(p.messages) {
		p.shown, p.messages = e, e.Messages
	}
	p.typed = slices.ContainsFunc(p.messages, func(m string) bool { return l.Message(m).Kind == history.TypedPrompt })
}

func (l *life) carry(t *turn, e history.Entry) {
	t.messages = append(t.messages, e.Messages...)
	for _, p := range l.prompts {
		if p.turn == nil && p.session == e.Session && happened(p.stored) && !p.cancelled && slices.ContainsFunc(e.Messages, p.has) {
			p.turn, p.carried = t, e
		}
	}
}

func (l *life) prompt(e history.Entry) *prompt {
	for _, p := range slices.Backward(l.prompts) {
		if p.name == e.Prompt {
			return p
		}
	}
	p := &prompt{name: e.Prompt, session: e.Session, submitted: e, shown: never, stored: never, answered: never, refused: never, carried: never}
	l.prompts = append(l.prompts, p)
	return p
}

func (l *life) turn(e history.Entry) *turn {
	for _, t := range slices.Backward(l.turns) {
		if t.name == e.Turn {
			return t
		}
	}
	t := &turn{name: e.Turn, session: e.Session, child: e.Child, started: e, ended: never}
	l.turns = append(l.turns, t)
	return t
}
