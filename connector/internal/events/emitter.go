// Package events is the event plane: it publishes what a seat's sessions do as
// AG-UI frames, each exactly once and in order.
//
// The host's events only say when to look. A follower reads the session's
// stored steps, a mapper turns them into runs, and a log on disk keeps the
// result until a publisher has had it confirmed by the broker. Follower and
// publisher meet only in that log, so neither a turn nor a prompt ever waits
// for the broker.
package events

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/mesh"
	"github.com/seatcheck/seatcheck/connector/internal/turn"
)

// gatherTime is how long news of a turn in progress waits for more. OpenCode announces
// a step in a burst, which then costs one read, one synced write and one frame.
const gatherTime = 10 * time.Millisecond

// ackTime is how long the end of a turn waits. Its ack needs a read too, which should not queue behind this one.
const ackTime = time.Millisecond

// Options say what an emitter reads, and where it writes.
type Options struct {
	// Path is the principal's log.
	Path      string
	Reasoning bool
	Source    Source
	Feed      Feed
	Logger    *slog.Logger
	// Halted is called, once, if the emitter stops for good before Close.
	Halted func(error)
}

// Emitter publishes the runs of the session that it follows. None of its
// methods but Close waits. They must be called in the order of the host's events.
type Emitter struct {
	options Options
	started sync.Once
	ctx     context.Context
	abandon context.CancelFunc
	noticed chan struct{}
	done    chan struct{}

	mu      sync.Mutex
	notices []notice
	// gathering is set while there are notices that have not woken the follower.
	gathering *time.Timer
	closed    bool
}

// New returns an emitter that touches nothing until Start.
func New(options Options) *Emitter {
	e := &Emitter{options: options, noticed: make(chan struct{}, 1), done: make(chan struct{})}
	e.ctx, e.abandon = context.WithCancel(context.Background())
	return e
}

// Start takes the log's lock, and begins with what an earlier seat has left in it.
// If the log cannot be used, the emitter has halted when Start returns.
func (e *Emitter) Start() {
	e.started.Do(func() {
		log, err := openLog(e.options.Path)
		if err != nil {
			e.finish(err)
			return
		}
		go func() {
			err := e.run(log)
			log.close()
			e.finish(err)
		}()
	})
}

func (e *Emitter) finish(err error) {
	defer close(e.done)
	if unasked := e.shut(); err != nil && unasked {
		e.options.Halted(err)
	} else if err != nil {
		e.options.Logger.Warn("event frames are left for the next start", "log", e.options.Path, "cause", err)
	}
}

// Follow closes the thread that was followed and starts on a session's steps from a time on.
func (e *Emitter) Follow(session string, since time.Time) {
	e.notify(notice{kind: followed, session: session, since: since})
}

// Expect says that a turn may begin. If no more is heard of it, it is looked for.
func (e *Emitter) Expect(session string) { e.notify(notice{kind: expected, session: session}) }

// Output says that a step has begun, or has more to give.
func (e *Emitter) Output(session, step string) {
	e.notify(notice{kind: output, session: session, step: step})
}

// Ended says, once for each turn, that it is over.
func (e *Emitter) Ended(session string, outcome turn.Outcome) {
	e.notify(notice{kind: ended, session: session, outcome: outcome})
}

// Close ends the open run and publishes until ctx ends. The log keeps the rest.
func (e *Emitter) Close(ctx context.Context) {
	e.notify(notice{kind: stopping})
	e.started.Do(func() { close(e.done) })
	defer context.AfterFunc(ctx, e.abandon)()
	<-e.done
	e.abandon()
}

func (e *Emitter) notify(n notice) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		return
	}
	n.at = time.Now()
	e.notices, e.closed = append(e.notices, n), n.kind == stopping
	switch {
	case n.kind == followed || n.kind == stopping:
		signal(e.noticed)
	case e.gathering == nil:
		e.gathering = time.AfterFunc(gatherTime, func() { signal(e.noticed) })
	}
	if n.kind == ended {
		e.gathering.Reset(ackTime)
	}
}

// take empties the queue. After the last notice no other comes.
func (e *Emitter) take() (notices []notice, last bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.gathering != nil {
		e.gathering.Stop()
	}
	notices, e.notices, e.gathering = e.notices, nil, nil
	return notices, e.closed
}

// shut refuses further notices, and reports whether they were still welcome.
func (e *Emitter) shut() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	wasOpen := !e.closed
	e.notices, e.closed = nil, true
	return wasOpen
}

func signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

// run lasts until the follower has had its last notice and the publisher has caught up, or one of them fails.
func (e *Emitter) run(log *frameLog) error {
	ctx, o := e.ctx, e.options
	f := &follower{
		source: o.Source, log: log, logger: o.Logger,
		mapper: mapper{cursor: log.state.Cursor, reasoning: o.Reasoning}, inherited: log.state.Cursor.Thread != "",
	}
	p := &publisher{feed: o.Feed, log: log, logger: o.Logger}

	following, stopFollowing := context.WithCancelCause(ctx)
	defer stopFollowing(nil)
	publishing, stopPublishing := context.WithCancel(ctx)
	defer stopPublishing()

	logged, published := make(chan struct{}, 1), make(chan error, 1)
	go func() {
		err := p.drain(publishing)
		for more := true; more && err == nil; {
			_, more = <-logged
			err = p.drain(publishing)
		}
		// After a departure the follower has yet to log the close of its run.
		if !errors.Is(err, mesh.ErrLeft) {
			stopFollowing(err)
		}
		published <- err
	}()

	err := e.follow(following, f, logged)
	close(logged)
	if err != nil {
		stopPublishing()
	}
	return cmp.Or(err, <-published)
}

func (e *Emitter) follow(ctx context.Context, f *follower, logged chan<- struct{}) error {
	var patience <-chan time.Time
	for {
		timedOut := false
		select {
		case <-e.noticed:
		case <-patience:
			timedOut = true
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		notices, last := e.take()
		if timedOut && len(notices)+len(f.backlog) == 0 {
			notices = []notice{{kind: silent, at: time.Now()}}
		}
		wait, err := f.work(ctx, notices)
		if err != nil || last {
			return err
		}
		signal(logged)
		if patience = nil; wait > 0 {
			patience = time.After(wait)
		}
	}
}
