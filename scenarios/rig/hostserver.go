package rig

import (
	"sync"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/scenarios/history"
)

// hostServer is the host in one life of a seat.
type hostServer struct {
	host    *Host
	journal *journal
	// url and session belong to the goroutine that drives the world.
	url, session string

	mu      sync.Mutex
	control control.Control
	calls   []*modelCall
	// prompts counts, for each session, the texts that its model has been shown.
	prompts map[string]map[string]int
}

func newHostServer(h *Host) *hostServer {
	return &hostServer{host: h, journal: newJournal(h.world, h.seat.Name), prompts: map[string]map[string]int{}}
}

func (s *hostServer) hosted(fake control.Control) {
	s.mu.Lock()
	s.control = fake
	s.mu.Unlock()
	w, seat := s.host.world, s.host.seat
	if w.Tier == Processes {
		w.Go(func() { _ = fake.Follow(w.ctx, 0, s.journal.observe) })
		return // The gates and faults were in its script.
	}
	if seat.lives > 1 {
		return
	}
	// This is not the goroutine that drives the world, so a failure goes into the history.
	if failure := Catch(func() {
		for _, gate := range seat.Gates {
			must(fake.Hold(w.ctx, gate))
		}
		for _, fault := range seat.Faults {
			check(fake.Inject(w.ctx, fault))
		}
	}); failure != nil {
		w.Record(history.Entry{Kind: history.Note, Seat: seat.Name, Detail: failure.Reason})
	}
}

func (s *hostServer) controlled() control.Control {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.control
}

// catchUp reads the journal of a fake in another process up to now, so that
// the history has each cause before the effect that the rig is about to record.
func (s *hostServer) catchUp() {
	w := s.host.world
	if fake := s.controlled(); fake != nil && w.Tier == Processes {
		entries, _ := fake.Journal(w.ctx, s.journal.position()) // a fake that has ended has told all it will
		for _, entry := range entries {
			s.journal.observe(entry)
		}
	}
}
