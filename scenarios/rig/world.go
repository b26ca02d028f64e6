// Package rig is the world around a seat: a real embedded broker, a peer, a
// rival, a manager, a link that can be cut, and the seat's host, whose model
// calls wait until they are ended. All that they do goes into one history.
//
// The rig judges from outside. It writes Cotal's subjects and JSON itself and
// shares no wire code with the connector, so one mistake cannot pass on both sides.
//
// A method that cannot do its job panics with a [Failure], which [Catch] returns.
package rig

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

// Config says which world to build.
type Config struct {
	Tier    Tier
	Line    int
	Subject Subject
	// AckWait is [StandardAckWait] unless set. The rig creates the seats' consumers with any other.
	AckWait time.Duration
	// Seat describes the main seat, which is not started yet.
	Seat   SeatSpec
	Broker BrokerSpec
	// Shared is a running broker to use, and to leave empty, in place of a new one.
	Shared *Broker
	// Pending, if set, says whether a history owes anything that the rig does not know of. Healing waits for it.
	Pending func(*history.History) bool
}

// World is one run's surroundings. One goroutine drives it.
type World struct {
	Tier    Tier
	Line    int
	AckWait time.Duration
	Waits
	// Dir is a scratch folder that goes with the world.
	Dir     string
	Network Network

	Broker  *Broker
	Peer    *Peer
	Manager *Manager
	// Seat is the main seat; Host and Link are its own.
	Seat *Seat
	Host *Host
	Link *Link

	subject     Subject
	clock       clock
	newObserver func(*hostServer) observer
	recorder    *recorder
	seats       []*Seat
	rivals      int
	pending     func(*history.History) bool
	// stirred is set from a turn's end until the world has come to rest.
	stirred bool
	// interrupted asks the caller's context, on which a bubble cannot wait.
	interrupted func() error
	ctx         context.Context
	cancel      context.CancelFunc
	running     sync.WaitGroup
	cleanups    []func()
}

// New builds a world. In the virtual tier it must be called inside a synctest bubble.
func New(ctx context.Context, config Config) (*World, error) {
	w := &World{Tier: config.Tier, Line: config.Line, AckWait: cmp.Or(config.AckWait, StandardAckWait), subject: config.Subject, pending: config.Pending}
	tier, known := tiers[w.Tier]
	if !known {
		return nil, fmt.Errorf("unknown tier %q", w.Tier)
	}
	w.clock, w.newObserver, w.Network = tier.clock(w), tier.observer, tier.network()
	w.Waits = w.clock.waits()
	w.interrupted = ctx.Err
	w.ctx, w.cancel = context.WithCancel(w.clock.within(ctx))
	w.recorder = newRecorder(history.History{Line: w.Line, AckWait: w.AckWait, Slack: w.Slack, Exact: tier.exact})
	if failure := Catch(func() { w.build(tier, config) }); failure != nil {
		w.Close()
		return nil, failure
	}
	return w, nil
}

func (w *World) build(tier parts, config Config) {
	scratch := must(tier.scratch("", "seatcheck-"))
	w.Dir = scratch.Dir
	w.Defer(scratch.Remove)
	if w.Broker = config.Shared; w.Broker != nil {
		w.Defer(w.Broker.empty)
	} else {
		w.Broker = must(startBroker(w.Dir, config.Broker, tier.storage))
		w.Defer(w.Broker.Close)
	}
	w.Peer = &Peer{world: w}
	w.Manager = &Manager{world: w, tasks: map[string]string{}}
	w.Seat = w.AddSeat(config.Seat)
	w.Host, w.Link = w.Seat.Host, w.Seat.Link
}

// Context ends with the world.
func (w *World) Context() context.Context { return w.ctx }

// Defer has cleanup called when the world closes, before all that was deferred earlier.
func (w *World) Defer(cleanup func()) { w.cleanups = append(w.cleanups, cleanup) }

// Go runs work in the background. It must return once [World.Context] ends.
func (w *World) Go(work func()) { w.running.Go(work) }

// Close kills the seats and removes everything that the world made.
func (w *World) Close() {
	for _, seat := range w.seats {
		seat.kill()
	}
	w.cancel()
	for _, cleanup := range slices.Backward(w.cleanups) {
		cleanup()
	}
	w.running.Wait()
}

// Seats lists the seats, the main one first.
func (w *World) Seats() []*Seat { return w.seats }

// History is what has happened so far.
func (w *World) History() *history.History { return w.recorder.History() }

// Record adds an entry to the history.
func (w *World) Record(e history.Entry) { w.recorder.Record(e) }
