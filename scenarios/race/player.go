package race

import (
	"fmt"
	"slices"
	"time"

	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

// A Verb names a kind of move.
type Verb string

// The verbs.
const (
	Send   Verb = "send"
	Resend Verb = "resend"
	Rival  Verb = "rival"
	Manage Verb = "manager"
	Cut    Verb = "cut"
	Stall  Verb = "stall"
	Mend   Verb = "mend"
	Pass   Verb = "pass"

	Type Verb = "type"
	New  Verb = "new"
	End  Verb = "end"
	Call Verb = "call"

	Hold      Verb = "hold"
	Release   Verb = "release"
	ReplayEnd Verb = "replay-end"
	Fault     Verb = "fault"

	Start   Verb = "start"
	Stop    Verb = "stop"
	Dispose Verb = "dispose"
	Crash   Verb = "crash"
)

// A definition says how a verb is written, when it is possible, and what it does.
type definition struct {
	// words are what the verb can act on, and options the keys that it can have.
	words, options []string
	validate       func(Move) error
	// obstacle says why the move is not possible now. It is empty if it is.
	obstacle func(*Player, Move) string
	play     func(*Player, Move)
}

var verbs = map[Verb]*definition{
	Send: &send, Resend: &resend, Rival: &rival, Manage: &manage, Cut: &cut, Stall: &stall, Mend: &mend, Pass: &pass,
	Type: &typePrompt, New: &newSession, End: &end, Call: &call,
	Hold: &hold, Release: &release, ReplayEnd: &replayEnd, Fault: &fault,
	Start: &start, Stop: &stop, Dispose: &dispose, Crash: &crash,
}

// The channels of a seat that has the trait.
const (
	loudChannel  = "team"
	quietChannel = "ops"
)

// movePatience is how long a race file's move waits to become possible.
const movePatience = 20 * time.Second

// Player makes moves in one world.
type Player struct {
	w *rig.World
	// played is the race so far.
	played Race

	started bool
	stalled bool
	away    bool
	// deaf is set once a fault may strike the user's own requests.
	deaf     bool
	rival    *rig.Rival
	lastSent *rig.Message
}

// NewPlayer gives the world's seat, which must not have been started, the traits.
// Unless one of them says otherwise, the seat has joined when it returns.
func NewPlayer(w *rig.World, traits []Trait) *Player {
	p := &Player{w: w, played: Race{Line: w.Line, Seat: traits}}
	w.Seat.Managed = p.played.Has(Manager)
	if p.played.Has(BootPrompt) {
		w.Seat.BootPrompt = "introduce yourself"
	}
	if p.played.Has(Channels) {
		w.Seat.Channels = []string{loudChannel, quietChannel}
		w.Seat.Env["COTAL_QUIET"] = quietChannel
	}
	if !p.played.Has(NotStarted) {
		p.started = true
		w.Seat.Join()
	}
	if p.played.Has(Focus) {
		p.focus()
	}
	p.w.Rest()
	return p
}

// focus spends the boot prompt's turn, or a typed one, on setting the seat's attention.
func (p *Player) focus() {
	if !p.played.Has(BootPrompt) {
		p.w.Host.Type("concentrate")
	}
	turn := p.w.Host.NextTurn()
	calls["focus"](turn)
	turn.Resume()
	turn.Finish()
}

// Obstacle says why a move is not possible now. It is empty if the move is possible.
func (p *Player) Obstacle(m Move) string {
	if obstacle := verbs[m.Verb].obstacle; obstacle != nil {
		return obstacle(p, m)
	}
	return ""
}

// Play makes a possible move, and returns when the world has come to rest.
func (p *Player) Play(m Move) {
	p.played.Moves = append(p.played.Moves, m)
	p.w.Record(history.Entry{Kind: history.Note, Detail: fmt.Sprintf("move %d: %s", len(p.played.Moves), m)})
	verbs[m.Verb].play(p, m)
	p.w.Rest()
}

// Play makes the race's moves in a world whose seat has not been started. A move that is not
// possible at its point ends the run with its place in the file: another connector may never get there.
func (r Race) Play(w *rig.World) {
	p := NewPlayer(w, r.Seat)
	for i, m := range r.Moves {
		// What makes a move possible may still be on its way: in real time, or from a seat that pauses before it submits.
		if possible := func() bool { return p.Obstacle(m) == "" }; !possible() {
			if w.Lag > 0 {
				w.Until(w.Readiness, func() bool { return possible() || w.Seat.Joined() || !w.Seat.Running() })
			}
			w.Watch(movePatience, possible)
		}
		if obstacle := p.Obstacle(m); obstacle != "" {
			// Healing finishes whatever turns there are. So the race of a doubled turn still plays once that is fixed.
			if !slices.ContainsFunc(r.Moves[i:], func(m Move) bool { return m.Verb != End || m.What != "finish" }) {
				return
			}
			rig.CannotStage("%s: %q is not possible at this point: %s", r.place(i), m, obstacle)
		}
		p.Play(m)
	}
}

func (r Race) place(move int) string {
	if r.Places == nil {
		return fmt.Sprintf("move %d", move+1)
	}
	return r.Places[move]
}

// unless is the obstacle, if the condition does not hold.
func unless(condition bool, obstacle string) string {
	if condition {
		return ""
	}
	return obstacle
}

func (p *Player) needsTrait(trait Trait) string {
	if p.played.Has(trait) {
		return ""
	}
	return fmt.Sprintf("it needs %q in the list under \"seat\"", trait)
}

func (p *Player) needsLine(line int) string {
	if line == 0 || line == p.w.Line {
		return ""
	}
	return fmt.Sprintf("only OpenCode %d.x has that, so the file needs \"line: %[1]d\"", line)
}
