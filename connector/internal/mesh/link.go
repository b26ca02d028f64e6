// Package mesh is a seat's link to a Cotal space on NATS. It joins, hands over
// what arrives, keeps the seat in presence and publishes for it. What to do
// with a message is for its caller to decide.
//
// There is one way to recover from anything: drop the connection and join
// again. Nothing is buffered for the next connection but acks.
package mesh

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/seatcheck/seatcheck/connector/internal/settings"
)

const (
	firstRetry = 250 * time.Millisecond
	joinRetry  = 3 * time.Second
	// firstJoinLimit ends a seat whose broker never shows up. A seat that has
	// joined once keeps trying for good.
	firstJoinLimit = 10 * time.Minute
)

var (
	// ErrDown means that the seat has no connection, so nothing was sent.
	ErrDown = errors.New("the link to the broker is down")
	// ErrLeft means that the seat has left the mesh for good.
	ErrLeft = errors.New("the seat has left the mesh")

	errRebuild = errors.New("a reconnect was asked for")
)

// Config says who joins which space, and who hears of what happens there.
type Config struct {
	Identity settings.Identity
	Broker   settings.Broker
	Channels settings.Channels
	// Model and Variant are the pins, which ObserveModel never overwrites.
	Model, Variant string

	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	Log  *slog.Logger

	// Dir is the agent's folder, which no other running seat on this machine has.
	Dir string

	// Arrived gets valid messages in the order of the wire, several at once if they came
	// together, from the start of a join on. Changed hears of each join and each loss. Both may
	// use the link, and should return soon. A backfill calls Arrived from the goroutine that called Join.
	Arrived func([]Arrival)
	Changed func(up bool)
}

// State is how far the link has come.
type State string

// The states of a link.
const (
	Connecting   State = "connecting"
	Ready        State = "ready"
	Disconnected State = "disconnected"
	Stopped      State = "stopped"
)

// Link is one seat's membership of a space. It is safe for concurrent use.
type Link struct {
	config   Config
	names    names
	presence presence
	senders  senders

	left  context.Context
	leave context.CancelCauseFunc
	// retryNow cuts short the wait between two attempts to join.
	retryNow      chan struct{}
	intakeChanged chan struct{}
	// reading admits one reader of history or joiner of a channel at a time:
	// the grant allows one name for the history consumer.
	reading chan struct{}
	// heard has the latest posts. Only Run touches it.
	heard heardPosts
	// bookmarkMoved says that a DM has been acked since the bookmark was written.
	bookmarkMoved atomic.Bool

	mu sync.Mutex
	// ackedAhead has the DMs that were acked beyond the bookmark.
	ackedAhead []uint64

	state     State
	intake    Intake
	problem   error
	conn      *Conn
	changed   chan struct{}
	channels  []membership
	registry  knownRegistry
	owed      []*Delivery
	contextID string
}

// New returns a link that does nothing until Run.
func New(config Config) *Link {
	l := &Link{
		config:        config,
		names:         names{config.Identity},
		retryNow:      make(chan struct{}, 1),
		intakeChanged: make(chan struct{}, 1),
		reading:       make(chan struct{}, 1),
		state:         Connecting,
		changed:       make(chan struct{}),
	}
	l.left, l.leave = context.WithCancelCause(context.Background())
	l.presence.record = firstRecord(config)
	for _, pattern := range config.Channels.Subscribe {
		if l.memberIndex(pattern) < 0 {
			l.channels = append(l.channels, membership{pattern: pattern})
		}
	}
	return l
}

// Identity is who the seat is on the mesh.
func (l *Link) Identity() settings.Identity { return l.config.Identity }

// Run joins, and joins again after each loss, until ctx ends. It returns an
// error only if the first join cannot succeed. Run writes no departure: call
// Depart before ending ctx.
func (l *Link) Run(ctx context.Context) error {
	defer l.setState(Stopped, nil, nil)
	defer l.leave(ErrLeft)

	delays := backoff.ExponentialBackOff{InitialInterval: firstRetry, Multiplier: 2, MaxInterval: joinRetry}
	started, joinedOnce := time.Now(), false
	for ctx.Err() == nil {
		conn, err := l.join(ctx)
		switch {
		case err == nil:
			joinedOnce = true
			joinedAt := time.Now()
			l.stay(ctx, conn)
			if time.Since(joinedAt) > joinRetry {
				delays.Reset()
			}
		case ctx.Err() != nil:
		case !joinedOnce && (isRefusal(err) || time.Since(started) >= firstJoinLimit):
			return fmt.Errorf("join space %q: %w", l.config.Identity.Space, err)
		default:
			l.joinFailed(err)
		}
		l.pause(ctx, delays.NextBackOff())
	}
	return nil
}

// stay serves one connection until it ends.
func (l *Link) stay(ctx context.Context, conn *Conn) {
	l.setState(Ready, conn, nil)
	l.payAcks(conn)
	l.config.Log.Info("joined the mesh", "space", l.config.Identity.Space, "id", l.config.Identity.Principal())
	l.config.Changed(true)

	cause := l.pump(conn)
	l.setState(Disconnected, nil, cause)
	conn.close()
	if ctx.Err() == nil {
		l.config.Log.Warn("lost the mesh link; joining again", "cause", cause)
		l.config.Changed(false)
		l.drain(conn)
	}
}

// joinFailed logs a cause once, however often it repeats.
func (l *Link) joinFailed(err error) {
	state, previous := l.State()
	if previous == nil || previous.Error() != err.Error() {
		l.config.Log.Warn("cannot join the mesh; trying again", "cause", err)
	}
	l.setState(state, nil, err)
}

// pause waits before the next attempt. After a departure there is none.
func (l *Link) pause(ctx context.Context, delay time.Duration) {
	select {
	case <-ctx.Done():
	case <-l.retryNow:
	case <-time.After(delay):
	}
	if l.left.Err() != nil {
		<-ctx.Done()
	}
}

func (l *Link) setState(state State, conn *Conn, problem error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.state, l.conn, l.problem = state, conn, problem
	close(l.changed)
	l.changed = make(chan struct{})
}

// State tells how the link is, and why it is not ready.
func (l *Link) State() (State, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	// The pump may be busy, and not have seen the end of its connection yet.
	if l.state == Ready && !l.conn.alive() {
		return Disconnected, context.Cause(l.conn.ctx)
	}
	return l.state, l.problem
}

// Conn returns the present connection, or ErrDown with what is known of the reason.
func (l *Link) Conn() (*Conn, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.conn.alive():
		return l.conn, nil
	case l.problem == nil || errors.Is(l.problem, ErrDown):
		return nil, ErrDown
	}
	// The reason is only told: it is no error of the caller's own request.
	return nil, fmt.Errorf("%w: %s", ErrDown, l.problem.Error())
}

// Await waits until the seat has joined, and returns the connection.
func (l *Link) Await(ctx context.Context) (*Conn, error) {
	for {
		l.mu.Lock()
		state, conn, changed := l.state, l.conn, l.changed
		l.mu.Unlock()
		switch {
		case conn.alive():
			return conn, nil
		case state == Stopped:
			return nil, ErrLeft
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// Reconnect drops the connection and waits for a new one, with the same
// identity. If ctx ends first, the link goes on trying.
func (l *Link) Reconnect(ctx context.Context) error {
	if l.left.Err() != nil {
		return ErrLeft
	}
	signal(l.retryNow)
	if conn, err := l.Conn(); err == nil {
		conn.fail(errRebuild)
	}
	_, err := l.Await(ctx)
	if _, problem := l.State(); err != nil && problem != nil {
		return problem
	}
	return err
}
