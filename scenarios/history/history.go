// Package history is the record of one run: what peers, broker, seats and
// hosts did, in order. Invariants, failure messages and timelines are pure
// functions of it.
//
// Things are known by short names that are the same in every run: messages
// m1, m2, …, prompts p1, …, turns t1, … and sessions s1, ….
package history

import (
	"slices"
	"time"
)

// History is everything that was seen in one run.
type History struct {
	Line    int           `json:"line"`
	AckWait time.Duration `json:"ackWait"`
	// Slack is how late a clock may be read; it is nearly zero under virtual time.
	Slack time.Duration `json:"slack"`
	// Exact is set where the host's own journal was read. On real OpenCode a
	// prompt shows only once it reaches the model.
	Exact    bool      `json:"exact"`
	Messages []Message `json:"messages"`
	Entries  []Entry   `json:"entries"`
}

// Message finds a message by its short name. An unknown name gives the zero Message.
func (h *History) Message(name string) Message {
	if i := number(name) - 1; i >= 0 && i < len(h.Messages) {
		return h.Messages[i]
	}
	return Message{}
}

// Of lists the entries of the given kinds.
func (h *History) Of(kinds ...Kind) []Entry {
	return h.Since(0, kinds...)
}

// Since lists the entries of the given kinds from a step on.
func (h *History) Since(step int, kinds ...Kind) []Entry {
	var found []Entry
	for i := step; i < len(h.Entries); i++ {
		if slices.Contains(kinds, h.Entries[i].Kind) {
			found = append(found, h.Entries[i])
		}
	}
	return found
}

// Where lists the entries that match.
func (h *History) Where(match func(Entry) bool) []Entry {
	var found []Entry
	for _, e := range h.Entries {
		if match(e) {
			found = append(found, e)
		}
	}
	return found
}

// Violation is a broken invariant or expectation, at the step that broke it.
type Violation struct {
	// Invariant is the invariant's id. It is empty for a scenario's own expectation.
	Invariant string `json:"invariant,omitempty"`
	Step      int    `json:"step"`
	// Message is the short name of the message concerned, if there is one.
	Message string `json:"message,omitempty"`
	// Reason says what was expected and what happened instead.
	Reason string `json:"reason"`
}
