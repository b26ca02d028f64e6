package invariant

import (
	"math"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

// The times of Cotal's contract that the invariants rest on.
const (
	submitTimeout = 10 * time.Second
	maxRetryDelay = 30 * time.Second
)

// never stands for an entry that the history does not hold. It is later than every real one.
var never = &history.Entry{Step: math.MaxInt, At: math.MaxInt64 / 2}

func happened(e *history.Entry) bool { return e != never }

// steps are some entries, in order.
type steps []*history.Entry

func (s steps) index(step int) int {
	return sort.Search(len(s), func(i int) bool { return s[i].Step >= step })
}

// after is the first one after a step.
func (s steps) after(step int) *history.Entry {
	if i := s.index(step + 1); step != never.Step && i < len(s) {
		return s[i]
	}
	return never
}

// before is the last one before a step.
func (s steps) before(step int) *history.Entry {
	if i := s.index(step); i > 0 {
		return s[i-1]
	}
	return never
}

// A record is a history, laid out so that no check has to search it.
type record struct {
	*history.History
	// claims says whether a profile or a rule is asked of the connector.
	claims func(string) bool
	lives  []*life
	healed *history.Entry
	// deliveries are to anyone.
	deliveries map[storedCopy]steps
}

// A storedCopy is one of the broker's copies of a message.
type storedCopy struct {
	message  string
	sequence uint64
}

func copyOf(e *history.Entry) storedCopy { return storedCopy{e.Message, e.Sequence} }

// life is one run of one seat, from its start to its exit or crash.
type life struct {
	*record
	seat string
	// entries are those of this seat, and those of the world, during this life.
	entries steps
	// of has them by kind, less those of child sessions, and withheld has those of gates and faults.
	of       map[history.Kind]steps
	withheld steps
	// hidden are the times in which the host's state may have been kept from the seat, in order and apart.
	hidden []span

	prompts []*prompt
	turns   []*turn
	// waiting holds the stored prompts that no turn has taken in.
	waiting     []*prompt
	promptNamed map[string]*prompt
	turnNamed   map[string]*turn
}

// prompt is one submission, by the seat or by the user.
type prompt struct {
	name, session string
	typed         bool
	// shown is the first entry in which the prompt had all of its messages.
	submitted, shown, stored, answered, refused *history.Entry
	// batch has those of its messages that come from peers.
	messages, batch []string
	// turn took the prompt in, at carried. It is nil if none did.
	turn    *turn
	carried *history.Entry
}

type turn struct {
	name, session  string
	child          bool
	started, ended *history.Entry
	// answered is when its last step was stored. A gate may hold its end for longer.
	answered *history.Entry
	// rejected is set if the user rejected a permission while it ran.
	rejected bool
	texts    []string
	tools    int
	// next is the following turn in the same session, or nil.
	next *turn
}

func (t *turn) acks() bool { return t != nil && t.ended.Outcome.Acks() }

// closed is the entry after which the prompt holds its messages no more.
func (p *prompt) closed() *history.Entry {
	if p.turn != nil {
		return p.turn.ended
	}
	return p.refused
}

func newRecord(h *history.History, claims func(string) bool) *record {
	r := &record{History: h, claims: claims, healed: never, deliveries: map[storedCopy]steps{}}
	current := map[string]*life{}
	for i := range h.Entries {
		e := &h.Entries[i]
		switch e.Kind {
		case history.SeatStarted:
			current[e.Seat] = &life{record: r, seat: e.Seat, of: map[history.Kind]steps{}, promptNamed: map[string]*prompt{}, turnNamed: map[string]*turn{}}
			r.lives = append(r.lives, current[e.Seat])
		case history.Delivered:
			r.deliveries[copyOf(e)] = append(r.deliveries[copyOf(e)], e)
		case history.Healed:
			r.healed = e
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
	for _, l := range r.lives {
		l.linkTurns()
		l.hidden = l.hiddenSpans()
	}
	return r
}

// bySeat groups the lives.
func (r *record) bySeat() (seats [][]*life) {
	for _, l := range r.lives {
		if i := slices.IndexFunc(seats, func(own []*life) bool { return own[0].seat == l.seat }); i >= 0 {
			seats[i] = append(seats[i], l)
		} else {
			seats = append(seats, []*life{l})
		}
	}
	return seats
}

// next is the first entry of one of the kinds after a step.
func (l *life) next(step int, kinds ...history.Kind) *history.Entry {
	first := never
	for _, kind := range kinds {
		if e := l.of[kind].after(step); e.Step < first.Step {
			first = e
		}
	}
	return first
}

func (l *life) first(kinds ...history.Kind) *history.Entry { return l.next(-1, kinds...) }

func (l *life) last() *history.Entry { return l.entries[len(l.entries)-1] }

func (l *life) death() *history.Entry { return l.first(history.SeatCrashed, history.SeatExited) }

// ending is the first sign that the life is over.
func (l *life) ending() *history.Entry {
	return l.first(history.StopBegan, history.SeatCrashed, history.SeatExited)
}

func (l *life) add(e *history.Entry) {
	l.entries = append(l.entries, e)
	if !e.Child {
		l.of[e.Kind] = append(l.of[e.Kind], e)
	}
	if e.Withheld != "" {
		l.withheld = append(l.withheld, e)
	}
	switch e.Kind {
	case history.Submitted, history.Stored, history.Answered, history.Refused:
		l.addToPrompt(e)
	case history.TurnStarted, history.Carried, history.TurnEnded:
		l.addToTurn(l.turn(e), e)
	default:
		if t := l.turnNamed[e.Turn]; t != nil {
			l.addToTurn(t, e)
		}
	}
}

func (l *life) addToPrompt(e *history.Entry) {
	p := l.promptNamed[e.Prompt]
	if p == nil {
		p = &prompt{name: e.Prompt, session: e.Session, submitted: e, shown: never, stored: never, answered: never, refused: never, carried: never}
		l.prompts, l.promptNamed[e.Prompt] = append(l.prompts, p), p
	}
	switch e.Kind {
	case history.Submitted:
		l.show(p, e)
	case history.Stored:
		p.stored, l.waiting = e, append(l.waiting, p)
		l.show(p, e)
	case history.Answered:
		p.answered = e
	case history.Refused:
		// One that was only answered with an error may still run.
		if p.refused = e; e.Detail == history.Cancelled {
			l.waiting = slices.DeleteFunc(l.waiting, func(other *prompt) bool { return other == p })
		}
	}
}

func (l *life) show(p *prompt, e *history.Entry) {
	if happened(p.shown) && len(e.Messages) <= len(p.messages) {
		return
	}
	p.shown, p.messages, p.batch = e, e.Messages, nil
	for _, name := range p.messages {
		kind := l.Message(name).Kind
		if p.typed = p.typed || kind == history.TypedPrompt; kind.FromPeer() {
			p.batch = append(p.batch, name)
		}
	}
}

func (l *life) turn(e *history.Entry) *turn {
	t := l.turnNamed[e.Turn]
	if t == nil {
		t = &turn{name: e.Turn, session: e.Session, child: e.Child, started: e, ended: never, answered: never}
		l.turns, l.turnNamed[e.Turn] = append(l.turns, t), t
	}
	return t
}

func (l *life) addToTurn(t *turn, e *history.Entry) {
	switch e.Kind {
	case history.Carried:
		l.carry(t, e)
	case history.Said:
		t.texts = append(t.texts, strings.TrimSpace(e.Text))
	case history.ToolCalled:
		t.tools++
	case history.TurnEnded:
		t.ended, t.rejected = e, l.next(t.started.Step, history.Rejected).Step < e.Step
	}
	if !happened(t.answered) && (e.Kind == history.TurnEnded || e.Kind == history.GateHeld && e.Withheld == history.TurnEnd) {
		t.answered = e
	}
}

func (l *life) carry(t *turn, e *history.Entry) {
	taken := map[string]bool{}
	for _, name := range e.Messages {
		taken[name] = true
	}
	l.waiting = slices.DeleteFunc(l.waiting, func(p *prompt) bool {
		if p.session == e.Session && slices.ContainsFunc(p.messages, func(name string) bool { return taken[name] }) {
			p.turn, p.carried = t, e
		}
		return p.turn != nil || p.messages == nil
	})
}

func (l *life) linkTurns() {
	following := map[string]*turn{}
	for _, t := range slices.Backward(l.turns) {
		t.next, following[t.session] = following[t.session], t
	}
}
