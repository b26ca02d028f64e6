package rig

import (
	"encoding/json"
	"strings"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

// Envelope is a message that a seat has published.
type Envelope struct {
	Subject string `json:"-"`
	ID      string
	Space   string
	From    struct{ ID, Name, Role string }

	Channel, To, ToService string
	Mentions               []string
	Parts                  []struct{ Kind, Text string }
	ReplyTo, ContextID     string
}

// Text is the text of all its parts.
func (e Envelope) Text() (text string) {
	for _, part := range e.Parts {
		text += part.Text
	}
	return text
}

// Sent lists the DMs, role requests and posts that the seat has published in this life, less its event frames.
func (s *Seat) Sent() []Envelope {
	var sent []Envelope
	for _, e := range s.Entries(history.Published) {
		kind, _, _ := strings.Cut(strings.TrimPrefix(e.Subject, Prefix+"."), ".")
		if kind != "inst" && kind != "svc" && kind != "chat" || e.IsFrame() {
			continue
		}
		envelope := Envelope{Subject: e.Subject}
		if err := json.Unmarshal(e.Payload, &envelope); err != nil {
			Fail("Expected an envelope on %s, but got %s: %v", e.Subject, e.Payload, err)
		}
		sent = append(sent, envelope)
	}
	return sent
}

// A Spoiler returns the subject and payload to publish in place of a valid envelope.
type Spoiler func(subject string, envelope map[string]any) (string, []byte)

// Truncated leaves off the envelope's last byte.
func Truncated(subject string, envelope map[string]any) (string, []byte) {
	whole := must(json.Marshal(envelope))
	return subject, whole[:len(whole)-1]
}

// Spoofed names a sender that the subject does not.
func Spoofed(subject string, envelope map[string]any) (string, []byte) {
	envelope["from"] = map[string]string{"id": Owner + ".boss", "name": "boss"}
	return subject, must(json.Marshal(envelope))
}
