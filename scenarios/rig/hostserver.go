package rig

import (
	"sync"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
)

// hostServer is the host in one life of a seat.
type hostServer struct {
	host     *Host
	journal  *journal
	observer observer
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
	s := &hostServer{host: h, journal: newJournal(h.world, h.seat.Name), prompts: map[string]map[string]int{}}
	s.observer = h.world.newObserver(s)
	return s
}

func (s *hostServer) hosted(fake control.Control) {
	s.mu.Lock()
	s.control = fake
	s.mu.Unlock()
	s.observer.hosted(fake)
}

func (s *hostServer) controlled() control.Control {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.control
}
