package rig

import (
	"sync"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
)

// hostServer is the host in one life of a seat.
type hostServer struct {
	host    *Host
	journal *journal
	// gates and faults are set before the fake hears from the seat.
	gates  []control.Gate
	faults []control.Fault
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
	w := s.host.world
	if w.Tier == Processes {
		w.Go(func() { _ = fake.Follow(w.ctx, 0, s.journal.observe) })
		return // The gates and faults were in its script.
	}
	// A fake in this process refuses only what is not valid, and the seat's start has checked that.
	for _, gate := range s.gates {
		_, _ = fake.Hold(w.ctx, gate)
	}
	for _, fault := range s.faults {
		_ = fake.Inject(w.ctx, fault)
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
