package rig

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

// Message is something that the world put before a seat, with what has become of it since.
type Message struct {
	history.Message
	world   *World
	subject string
	payload []byte
	// status is the host's answer to a typed prompt.
	status *atomic.Int32
}

func (w *World) newMessage(m history.Message) *Message {
	return &Message{Message: w.recorder.Add(m), world: w}
}

// Entries lists the entries of the given kinds that concern the message.
func (m *Message) Entries(kinds ...history.Kind) []history.Entry {
	var found []history.Entry
	for _, e := range m.world.History().Of(kinds...) {
		if e.Concerns(m.Name) {
			found = append(found, e)
		}
	}
	return found
}

// Deliveries lists its deliveries, to anyone.
func (m *Message) Deliveries() []history.Entry { return m.Entries(history.Delivered) }

// Renewals lists its renewals.
func (m *Message) Renewals() []history.Entry { return m.Entries(history.Renewed) }

// Turns lists the model calls that took it in.
func (m *Message) Turns() []history.Entry { return m.Entries(history.Carried) }

// Submissions lists the prompts that held it when they reached the host.
func (m *Message) Submissions() []history.Entry { return m.Entries(history.Submitted) }

// Refused reports whether the host has answered a typed prompt with an error, or has recorded its refusal.
func (m *Message) Refused() bool {
	submissions := m.Submissions()
	return m.status != nil && m.status.Load() >= http.StatusBadRequest || slices.ContainsFunc(m.world.History().Of(history.Refused), func(e history.Entry) bool {
		return len(submissions) > 0 && e.Prompt == submissions[0].Prompt
	})
}

// Reports lists what the manager was told about a task, in order.
func (m *Message) Reports() []string {
	var reports []string
	for _, e := range m.Entries(history.Reported) {
		reports = append(reports, e.Detail)
	}
	return reports
}

// Path tells the message's way so far, as in "sent, delivered, submitted".
func (m *Message) Path() string {
	var steps []string
	for _, e := range m.world.History().Entries {
		if e.Concerns(m.Name) && (len(steps) == 0 || steps[len(steps)-1] != string(e.Kind)) {
			steps = append(steps, string(e.Kind))
		}
	}
	return strings.Join(steps, ", ")
}

func (m *Message) String() string { return fmt.Sprintf("%s (%s)", m.Name, m.Kind) }

// GomegaString keeps Gomega from printing the whole world.
func (m *Message) GomegaString() string { return m.String() }
