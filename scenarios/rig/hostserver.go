package rig

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/seatcheck/seatcheck/fakeopencode"
	"github.com/seatcheck/seatcheck/fakeopencode/control"
)

// serveMark starts the line by which a seat says where its host is.
const serveMark = "[cotal-serve]"

// hostServer is the host in one life of a seat.
type hostServer struct {
	host     *Host
	journal  *journal
	observer observer
	// gates and faults are set before the fake hears from the seat.
	gates  []control.Gate
	faults []control.Fault

	mu sync.Mutex
	// url is empty until the seat has said where its host is, and session is the one that the user sees.
	url, session string
	// fakes are the servers that the seat has started. All but its host are helpers, which say nothing about it.
	fakes []*fake
	calls []*modelCall
	talks map[string]*conversation
	// unmarked counts the prompts with no mark that the world has caused, and the model has yet to see.
	unmarked int
}

// A fake is one fake server.
type fake struct {
	control.Control
	mu sync.Mutex
	// seen is how far its journal has been read.
	seen int
}

func newHostServer(h *Host) *hostServer {
	s := &hostServer{host: h, journal: newJournal(h.world, h.seat.Name), talks: map[string]*conversation{}}
	s.observer = h.world.newObserver(s)
	return s
}

func (s *hostServer) hosted(server control.Control) {
	started := &fake{Control: server}
	s.mu.Lock()
	s.fakes = append(s.fakes, started)
	s.mu.Unlock()
	s.observer.hosted(started)
}

// candidates are the fakes that may be the host: all of them, until the seat has named one.
func (s *hostServer) candidates() []*fake {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.fakes), func(f *fake) bool {
		remote, isRemote := f.Control.(*fakeopencode.Client)
		return isRemote && s.url != "" && portOf(remote.URL) != portOf(s.url)
	})
}

func portOf(url string) string {
	return strings.TrimSuffix(url[strings.LastIndexByte(url, ':')+1:], "/")
}

// controlled is the newest candidate, or nil.
func (s *hostServer) controlled() control.Control {
	if fakes := s.candidates(); len(fakes) > 0 {
		return fakes[len(fakes)-1].Control
	}
	return nil
}

func (s *hostServer) place() (url, session string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.url, s.session
}

func (s *hostServer) setPlace(url, session string) {
	s.mu.Lock()
	s.url, s.session = url, session
	s.mu.Unlock()
	s.host.world.recorder.Wake()
}

// parseServeLine reads what follows the [serveMark].
func parseServeLine(text string) (url, session string, ok bool) {
	var served struct {
		Port    int
		Session string
	}
	err := json.NewDecoder(strings.NewReader(text)).Decode(&served)
	return fmt.Sprintf("http://127.0.0.1:%d", served.Port), served.Session, err == nil && served.Port > 0
}
