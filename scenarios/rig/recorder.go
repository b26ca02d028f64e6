package rig

import (
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

// A recorder writes a history. It is safe for concurrent use.
type recorder struct {
	mu      sync.Mutex
	began   time.Time
	history history.History
	names   map[[2]string]string
	counts  map[string]int
	grown   chan struct{}
	quotes  *quotes
}

// newRecorder starts a history, at time zero, with the settings of start.
func newRecorder(start history.History) *recorder {
	return &recorder{began: time.Now(), history: start, names: map[[2]string]string{}, counts: map[string]int{}, quotes: newQuotes()}
}

// Record appends e with its step and time.
func (r *recorder) Record(e history.Entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	e.Step, e.At = len(r.history.Entries), time.Since(r.began)
	r.history.Entries = append(r.history.Entries, e)
	r.quotes.follow(e)
	r.wake()
}

// Wake tells those who wait on [recorder.Grown] of a change that is no entry.
func (r *recorder) Wake() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.wake()
}

func (r *recorder) wake() {
	if r.grown != nil {
		close(r.grown)
		r.grown = nil
	}
}

// Grown is closed when the next entry is recorded.
func (r *recorder) Grown() <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.grown == nil {
		r.grown = make(chan struct{})
	}
	return r.grown
}

// Add names m and appends its mark to its text.
func (r *recorder) Add(m history.Message) history.Message {
	r.mu.Lock()
	defer r.mu.Unlock()
	m.Name = "m" + strconv.Itoa(len(r.history.Messages)+1)
	m.Text += " " + history.Mark(m.Name)
	r.history.Messages = append(r.history.Messages, m)
	return m
}

// Name is the short name for an id: prefix and a number, counted in order of first sight.
func (r *recorder) Name(prefix, id string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := [2]string{prefix, id}
	if r.names[key] == "" {
		r.names[key] = r.next(prefix)
	}
	return r.names[key]
}

// Next is a new short name for something that has no id.
func (r *recorder) Next(prefix string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.next(prefix)
}

func (r *recorder) next(prefix string) string {
	r.counts[prefix]++
	return prefix + strconv.Itoa(r.counts[prefix])
}

// History is what has been recorded so far. Later entries do not change it.
func (r *recorder) History() *history.History {
	r.mu.Lock()
	defer r.mu.Unlock()
	h := r.history
	h.Messages, h.Entries = slices.Clip(h.Messages), slices.Clip(h.Entries)
	return &h
}
