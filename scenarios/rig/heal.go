package rig

import (
	"slices"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

// maxRestarts keeps healing from starting a seat that cannot stay up over and over.
const maxRestarts = 3

// Heal opens the gates, mends the links, lets turns succeed and restarts a seat
// that has messages waiting. It returns when nothing is pending, or after three ack waits.
func (w *World) Heal() {
	w.Record(history.Entry{Kind: history.Healing})
	if !w.Broker.Up() {
		w.RestartBroker()
	}
	w.Manager.SetAway(false)
	for _, seat := range w.seats {
		seat.heal()
	}
	restarts := 0
	w.Until(3*w.AckWait+w.Slack, func() bool {
		h := w.History()
		unacked := h.Unacked()
		for _, seat := range w.seats {
			waitedFor := slices.ContainsFunc(unacked, func(name string) bool { return seat.isFor(h.Message(name)) })
			if waitedFor && !seat.Running() && restarts < maxRestarts {
				restarts++
				seat.Start()
				return false
			}
		}
		return len(unacked) == 0 && len(h.OwedWakes()) == 0 && !slices.ContainsFunc(w.seats, (*Seat).pending)
	})
	w.Record(history.Entry{Kind: history.Healed})
}

func (s *Seat) heal() {
	s.Link.Mend()
	s.Gates, s.Faults = nil, nil // its first life may be yet to come
	if fake := s.Host.Control(); fake != nil && s.Running() {
		// A fake that is just ending has nothing left to heal.
		_ = fake.Heal(s.world.ctx, "")
		_ = fake.Open(s.world.ctx, 0)
	}
	s.Host.FinishTurns()
}

// pending reports whether the seat is in the middle of a stop or a turn, or has yet to send its boot prompt.
func (s *Seat) pending() bool {
	if !s.Running() {
		return false
	}
	unbooted := s.lives == 1 && s.Boot != nil && len(s.Boot.Entries(history.Stored)) == 0
	return unbooted || s.Stopping() || len(s.Entries(history.TurnStarted)) > len(s.Entries(history.TurnEnded))
}
