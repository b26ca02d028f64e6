package rig

import (
	"slices"
	"time"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

// maxRestarts keeps healing from starting a seat that cannot stay up over and over.
const maxRestarts = 3

// Heal opens the gates, mends the links, lets turns succeed and restarts a seat that has messages
// waiting. It ends when nothing is pending, or when three ack waits have settled nothing.
// It returns the history up to there, as in real time a later one may have work pending again.
func (w *World) Heal() *history.History {
	w.Record(history.Entry{Kind: history.Healing})
	if !w.Broker.Up() {
		w.RestartBroker()
	}
	w.Manager.SetAway(false)
	for _, seat := range w.seats {
		seat.heal()
	}
	var h *history.History
	restarts := 0
	atRest := func() bool {
		h = w.History()
		unacked := h.Unacked()
		for _, seat := range w.seats {
			waitedFor := slices.ContainsFunc(unacked, func(name string) bool { return seat.isFor(h.Message(name)) })
			if waitedFor && !seat.Running() && restarts < maxRestarts {
				restarts++
				seat.Start()
				return false
			}
		}
		return len(unacked) == 0 && !slices.ContainsFunc(w.seats, func(s *Seat) bool { return s.pending(h) }) && (w.pending == nil || !w.pending(h))
	}
	for settled := -1; settled < countSettled(w.History()); {
		if settled = countSettled(w.History()); w.Until(3*w.AckWait+w.Slack, atRest) {
			break
		}
	}
	healed := history.Entry{Kind: history.Healed, Step: len(h.Entries), At: time.Since(w.recorder.began)}
	w.Record(healed)
	h.Entries = append(h.Entries, healed)
	return h
}

// countSettled counts the messages that were acked or reported.
func countSettled(h *history.History) int {
	settled := map[string]bool{}
	for _, e := range h.Of(history.Acked, history.Reported) {
		settled[e.Message] = true
	}
	return len(settled)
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

// pending reports whether the seat is in the middle of a stop or a turn, or has yet to send its boot prompt or to report a task.
func (s *Seat) pending(h *history.History) bool {
	if !s.Running() {
		return false
	}
	count := map[history.Kind]int{}
	for _, e := range h.Since(s.life.began, history.StopBegan, history.TurnStarted, history.TurnEnded) {
		if e.Seat == s.Name {
			count[e.Kind]++
		}
	}
	unbooted := s.lives == 1 && s.Boot != nil && len(s.Boot.Entries(history.Stored)) == 0
	return unbooted || count[history.StopBegan] > 0 || count[history.TurnStarted] > count[history.TurnEnded] || s.Managed && s.world.Manager.waiting()
}
