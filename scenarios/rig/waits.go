package rig

import (
	"cmp"
	"time"
)

// StandardAckWait is the ack wait of Cotal's consumers.
const StandardAckWait = time.Minute

// Waits names every wait of the rig.
type Waits struct {
	// Patience is how long a positive check waits. It costs nothing when the check passes.
	Patience time.Duration
	// Readiness is how long a seat may take to join.
	Readiness time.Duration
	// Moment is the window, for [World.Pass], of a negative check on something that a seat would do at once.
	Moment time.Duration
	// Slack is how late a clock may be read before the invariants object.
	Slack time.Duration
	// Lag is how long an effect that is on its way may take to show. It is zero under virtual time.
	Lag time.Duration
	// poll is how often a check looks at what the history does not announce.
	poll time.Duration
}

// Settle returns once all that can happen with no time passing has happened.
// Under real time that cannot be known, and it returns at once.
func (w *World) Settle() { w.clock.settle() }

// Rest returns once the world has dealt with the last move. In real time that is when the history has been still for a moment.
func (w *World) Rest() {
	w.stirred = false
	w.clock.rest()
}

// Pass lets time go by, as [World.Watch] does.
func (w *World) Pass(d time.Duration) { w.clock.pass(d) }

// Watch gives the seats some time to make done hold, and reports whether it did. Real time
// goes by in parts, with a [World.RollCall] around each, so that a stall of the
// seat, its host or the rig makes the wait longer and does not use it up.
func (w *World) Watch(d time.Duration, done func() bool) bool { return w.clock.watch(d, done) }

// Until waits for done to hold, and reports whether it did within the limit.
func (w *World) Until(limit time.Duration, done func() bool) bool {
	deadline := time.Now().Add(limit)
	for {
		w.Settle()
		grown := w.recorder.Grown()
		if done() {
			return true
		}
		left := time.Until(deadline)
		if left <= 0 {
			return false
		}
		w.sleep(min(left, w.poll), grown)
	}
}

// sleep waits for a time, or until woken is closed.
func (w *World) sleep(d time.Duration, woken <-chan struct{}) {
	select {
	case <-woken:
	case <-time.After(d):
	case <-w.ctx.Done():
	}
	check(cmp.Or(w.interrupted(), w.ctx.Err()))
}

// Await waits for done to hold, and fails the run if patience runs out first.
func (w *World) Await(what string, done func() bool) {
	if !w.Until(w.Patience, done) {
		Fail("Expected %s, and waited %s in vain", what, w.Patience)
	}
}
