// Package control is the vocabulary for steering a running fake: gates that park
// work at a stage, faults, and the journal of what happened. [Control] is
// implemented by the in-process server and by the client of its /_fake/ routes.
package control

import "context"

// Control steers a running fake.
type Control interface {
	// Hold sets a gate and returns its id. Work that reaches the gate parks.
	Hold(ctx context.Context, gate Gate) (int, error)
	// Open removes a gate and lets all that it parked go on. Id 0 opens every gate.
	Open(ctx context.Context, gate int) error
	// Parked lists what is parked now, oldest first.
	Parked(ctx context.Context) ([]Parked, error)
	// Wait returns the oldest parked work that matches, as soon as there is any.
	Wait(ctx context.Context, match Match) (Parked, error)
	// Release lets one parked piece of work go on, as the verdict says.
	Release(ctx context.Context, parked int, verdict Verdict) error

	// Inject switches a fault on.
	Inject(ctx context.Context, fault Fault) error
	// Heal switches a fault off. The empty name heals all.
	Heal(ctx context.Context, name FaultName) error
	// ReplayEnd sends the closing events of a session's last turn again: on 2.x the
	// same event at the same position, on 1.x another idle pair.
	ReplayEnd(ctx context.Context, session string) error

	// Journal returns the entries whose Seq is greater than after.
	Journal(ctx context.Context, after int) ([]Entry, error)
	// Follow calls each for those entries and all later ones, in order. It returns
	// when ctx ends or the server stops.
	Follow(ctx context.Context, after int, each func(Entry)) error

	// Reset ends all turns and forgets sessions, gates, faults and the journal.
	Reset(ctx context.Context) error
}
