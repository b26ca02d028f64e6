package events

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/host"
	"github.com/seatcheck/seatcheck/connector/internal/turn"
)

const (
	// settleLimit is how long a turn's last step may take to be stored after its end was announced.
	settleLimit = 2 * time.Second
	readRetry   = time.Second
	// readLimit is how long a session that cannot be read may hold up the next one.
	readLimit = 5 * time.Minute
	// silenceLimit is how long a turn may be quiet before the host is asked whether it still runs.
	silenceLimit = 30 * time.Second
	statusLimit  = 5 * time.Second
)

// Source is where a session's steps are stored; see [host.Host].
type Source interface {
	Steps(ctx context.Context, session, from string, since time.Time) ([]host.Step, error)
	Busy(ctx context.Context, session string) (bool, error)
}

type noticeKind int

const (
	followed noticeKind = iota
	expected
	output
	ended
	silent
	stopping
)

// A notice is a reason to read. Their order, which is the host's, is what tells one turn from the next.
type notice struct {
	kind    noticeKind
	at      time.Time
	session string
	step    string       // output
	outcome turn.Outcome // ended
	since   time.Time    // followed
}

func (n notice) cannotWait() bool {
	return n.kind == stopping || n.kind == followed && time.Since(n.at) >= readLimit
}

// A follower reads the followed session when it is told to, and logs what it maps.
type follower struct {
	source Source
	log    *frameLog
	logger *slog.Logger

	mapper mapper
	// left is where the thread before this one had got to, in case the seat goes back.
	left cursor
	// inherited is set while the mapper holds the session of a seat that crashed.
	inherited bool
	// expecting is set from the first sign of a turn until its end.
	expecting bool
	backlog   []notice
	// steps is one read, which serves every notice that came before it.
	steps   []host.Step
	fresh   bool
	failing bool
}

// work handles the backlog and then the notices given. It returns how long it
// may be left alone, or 0 for as long as no notice comes.
func (f *follower) work(ctx context.Context, notices []notice) (time.Duration, error) {
	f.backlog, f.fresh = append(f.backlog, notices...), false
	for ; len(f.backlog) > 0; f.backlog = f.backlog[1:] {
		if wait, err := f.handle(ctx, f.backlog[0]); wait > 0 || err != nil {
			return wait, err
		}
	}
	f.steps = nil
	if f.awaitsEnd() {
		return silenceLimit, nil
	}
	return 0, nil
}

func (f *follower) awaitsEnd() bool { return f.expecting || f.mapper.Run != "" }

// handle acts on the first notice of the backlog, or says how long it must wait.
func (f *follower) handle(ctx context.Context, n notice) (time.Duration, error) {
	m := &f.mapper
	if !f.concerns(n) {
		return 0, nil
	}
	if n.kind == expected {
		f.expecting = true
		return 0, nil
	}
	// The end of a turn of which nothing was heard is like silence: events were lost, or there were none.
	reconciling := n.kind == silent || n.kind == ended && m.Run == ""
	asked := time.Now()
	if reconciling {
		if wait, due := f.reconcileIsDue(ctx, n); !due {
			return wait, nil
		}
	}
	if !f.read(ctx, n) {
		return readRetry, nil
	}

	thread := m.Thread
	switch {
	case reconciling:
		f.reconcile(asked, n.outcome)
	case n.kind == output:
		m.advance(f.steps, n.step)
	case n.kind == ended:
		if wait := settleLimit - time.Since(n.at); wait > 0 && m.settling(f.steps) && !f.overtaken() {
			return wait, nil
		}
		m.endTurn(f.steps, n.outcome)
	default:
		f.leave(n)
	}
	// A late end may be that of the turn before the one that was expected, so an end leaves one more look to take.
	f.expecting = f.expecting && n.kind == output || n.kind == ended && !reconciling || m.behind(f.steps)
	if len(m.groups) == 0 && m.Thread == thread {
		return 0, nil
	}
	mapped := &mapping{Cursor: m.cursor, Groups: m.groups}
	m.groups = nil
	return 0, f.log.record(change{Mapped: mapped})
}

func (f *follower) concerns(n notice) bool {
	switch n.kind {
	case followed:
		return n.session != f.mapper.Thread || f.inherited
	case silent, stopping:
		return f.mapper.Thread != ""
	default:
		return n.session == f.mapper.Thread
	}
}

// reconcileIsDue gives late events their chance, as they tell turns apart better than the
// stored times do. If it is not due and names no wait, the next silence tries again.
func (f *follower) reconcileIsDue(ctx context.Context, n notice) (wait time.Duration, due bool) {
	f.expecting = true
	if f.overtaken() {
		return 0, false
	}
	if wait := settleLimit - time.Since(n.at); n.kind == ended && wait > 0 {
		return wait, false
	}
	return 0, !f.running(ctx)
}

// running takes a host that cannot say for busy. What was read before it said no is out of date.
func (f *follower) running(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, statusLimit)
	defer cancel()
	busy, err := f.source.Busy(ctx, f.mapper.Thread)
	f.fresh = false
	return busy || err != nil
}

// read reports false if it should be tried again. A session that is being left
// goes without its steps in the end, so that its run is closed all the same.
func (f *follower) read(ctx context.Context, n notice) bool {
	m := &f.mapper
	if f.fresh || m.Thread == "" || n.kind == stopping && !f.awaitsEnd() {
		return true
	}
	steps, err := f.source.Steps(ctx, m.Thread, m.Step, time.UnixMilli(m.Since))
	if err != nil && !f.failing {
		f.logger.Warn("the event plane cannot read its session", "session", m.Thread, "cause", err)
	}
	if f.failing = err != nil; f.failing && !slices.ContainsFunc(f.backlog, notice.cannotWait) {
		return false
	}
	f.steps, f.fresh = steps, true
	return true
}

// overtaken reports whether something has happened, since the first notice, beyond more output of the same step.
func (f *follower) overtaken() bool {
	return slices.ContainsFunc(f.backlog[1:], func(n notice) bool {
		return f.concerns(n) && (n.kind != output || n.step != f.mapper.Step)
	})
}

// reconcile closes what an idle session has left open. A step that is no older
// than the question may belong to a turn that the answer knew nothing of.
func (f *follower) reconcile(asked time.Time, outcome turn.Outcome) {
	steps := f.steps
	if i := slices.IndexFunc(steps, func(step host.Step) bool { return step.Created.UnixMilli() >= asked.UnixMilli() }); i >= 0 {
		if i > 0 && steps[i-1].Done && !steps[i-1].EndsTurn {
			return // The turn went on, so the answer is out of date.
		}
		steps = steps[:i]
	}
	f.mapper.flush(steps, cmp.Or(outcome, turn.Failed))
}

// leave closes the followed thread, and enters the one that the notice names, if any.
func (f *follower) leave(n notice) {
	// A turn goes on after /new, but dies with its seat.
	outcome := turn.Finished
	if f.inherited || n.kind == stopping {
		outcome = turn.Failed
	}
	f.mapper.flush(f.steps, outcome)
	next := f.left
	if next.Thread != n.session {
		next = cursor{Thread: n.session, Since: n.since.UnixMilli()}
	}
	if n.kind == stopping {
		next = cursor{}
	}
	f.mapper.cursor, f.left, f.steps, f.fresh, f.inherited = next, f.mapper.cursor, nil, false, false
}
