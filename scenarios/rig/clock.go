package rig

import (
	"context"
	"testing/synctest"
	"time"
)

// A clock is how time passes in a world. The methods of [World] that have these names say what they do.
type clock interface {
	waits() Waits
	// within is the context on which the world may wait.
	within(context.Context) context.Context
	settle()
	rest()
	pass(time.Duration)
	watch(d time.Duration, done func() bool) bool
	rollCall(context.Context)
}

// virtualClock is the time of a synctest bubble, which moves only when all in it waits.
type virtualClock struct{ *World }

func newVirtualClock(w *World) clock { return virtualClock{w} }

func (c virtualClock) waits() Waits {
	return Waits{Patience: 3 * c.AckWait, Readiness: 3 * c.AckWait, Moment: 2 * time.Second, Slack: 50 * time.Millisecond, poll: 250 * time.Millisecond}
}

// Waiting on a channel from outside would stop the bubble's clock.
func (virtualClock) within(ctx context.Context) context.Context { return context.WithoutCancel(ctx) }

func (virtualClock) settle()                  { synctest.Wait() }
func (virtualClock) rollCall(context.Context) { synctest.Wait() }

// rest lets an odd fraction of time pass, so that timers which two moves set never fire together.
func (c virtualClock) rest() { c.pass(1013 * time.Microsecond) }

func (c virtualClock) pass(d time.Duration) {
	for ; d > c.AckWait; d -= c.AckWait { // in parts, so that an interruption is noticed
		c.sleep(c.AckWait, nil)
	}
	c.sleep(d, nil)
	c.settle()
}

func (c virtualClock) watch(d time.Duration, done func() bool) bool { return c.Until(d, done) }

// realClock is the machine's time, in which any process may stall.
type realClock struct {
	*World
	// readiness is Cotal's limit for a boot, or its longer window, which a real host on a busy machine may need.
	readiness time.Duration
}

func newRealClock(readiness time.Duration) func(*World) clock {
	return func(w *World) clock { return realClock{w, readiness} }
}

func (c realClock) waits() Waits {
	return Waits{
		Patience: max(3*c.AckWait, c.readiness), Readiness: c.readiness, Moment: time.Second, Slack: 20 * time.Second,
		Lag: PresenceTTL / 2, poll: 100 * time.Millisecond,
	}
}

func (realClock) within(ctx context.Context) context.Context { return ctx }
func (realClock) settle()                                    {}

func (c realClock) rest() {
	const lull = 300 * time.Millisecond
	for deadline, stirred := time.Now().Add(c.Patience), true; stirred && time.Now().Before(deadline); {
		c.RollCall()
		before := len(c.History().Entries)
		stirred = c.Until(lull, func() bool { return len(c.History().Entries) > before })
	}
}

func (c realClock) pass(d time.Duration) { c.watch(d, func() bool { return false }) }

func (c realClock) watch(d time.Duration, done func() bool) bool {
	const parts = 4
	ctx, cancel := context.WithTimeout(c.ctx, d+c.Slack)
	defer cancel()
	for range parts {
		if c.rollCall(ctx); c.Until(d/parts, done) {
			return true
		}
	}
	c.rollCall(ctx)
	return done()
}

func (c realClock) rollCall(ctx context.Context) {
	for _, seat := range c.seats {
		if seat.Running() && ctx.Err() == nil {
			seat.Link.ping(ctx)
			seat.Host.catchUp()
		}
	}
}
