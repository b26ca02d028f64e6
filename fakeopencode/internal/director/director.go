// Package director runs the fake the way JavaScript runs the real server: one piece
// of work at a time, each until it waits. It also holds what steers that work: the
// gates, the faults and the journal.
//
// One lock stands for that single thread. The methods of [control.Control] take it;
// every other method expects it held, and gives it up for as long as it waits.
package director

import (
	"context"
	"sync"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
)

// A Director schedules and steers one server.
type Director struct {
	sync.Mutex

	life    context.Context
	observe func(control.Entry)
	changed Signal

	journal      []*control.Entry // pointers, so that growing copies little
	journalBytes int
	seq          int

	lastID int
	gates  []*gate
	parked []*parked
	faults []*fault
}

// New returns a director whose waits all end with life. observe, if set, is called
// with each journal entry.
func New(life context.Context, observe func(control.Entry)) *Director {
	return &Director{life: life, observe: observe}
}

// Life ends when the server stops.
func (d *Director) Life() context.Context { return d.life }

// Clear forgets the gates, the faults and the journal, and lets parked work go on. Seq
// counts on, so a follower loses nothing new.
func (d *Director) Clear() {
	for len(d.parked) > 0 {
		d.release(d.parked[0], control.Pass)
	}
	d.gates, d.faults, d.journal, d.journalBytes = nil, nil, nil, 0
}

// Go runs work beside the caller, at once, until it first waits or returns.
func (d *Director) Go(work func()) {
	go func() {
		defer d.Unlock()
		work() // It inherits the caller's hold on the lock.
	}()
	d.Lock()
}

// Later runs work beside the caller, but not before the caller waits or returns.
func (d *Director) Later(work func()) {
	go func() {
		d.Lock()
		defer d.Unlock()
		work()
	}()
}

// Unlocked lets other work run during wait.
func (d *Director) Unlocked(wait func()) {
	d.Unlock()
	defer d.Lock()
	wait()
}

// Await waits for done, and reports false if ctx or the server ended first.
func (d *Director) Await(ctx context.Context, done <-chan struct{}) bool {
	if !closed(done) {
		d.Unlocked(func() {
			select {
			case <-done:
			case <-ctx.Done():
			case <-d.life.Done():
			}
		})
	}
	return ctx.Err() == nil && d.life.Err() == nil
}

// Sleep waits for the duration, and reports false if ctx or the server ended first.
func (d *Director) Sleep(ctx context.Context, duration time.Duration) bool {
	done := make(chan struct{})
	defer time.AfterFunc(duration, func() { close(done) }).Stop()
	return d.Await(ctx, done)
}

// Call runs a user's function without the lock. It gives up when ctx ends, so a
// function that ignores its context cannot keep a turn from being aborted.
func Call[T any](ctx context.Context, d *Director, call func() (T, error)) (T, error) {
	var result T
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		result, err = call()
	}()
	if !d.Await(ctx, done) {
		var none T
		return none, context.Canceled
	}
	return result, err
}

func closed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

// A Signal wakes all who wait for a change. The zero value is ready.
type Signal struct{ next chan struct{} }

// Next returns a channel that the next Notify closes.
func (s *Signal) Next() <-chan struct{} {
	if s.next == nil {
		s.next = make(chan struct{})
	}
	return s.next
}

// Notify wakes the waiters.
func (s *Signal) Notify() {
	if s.next != nil {
		close(s.next)
		s.next = nil
	}
}
