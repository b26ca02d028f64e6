package rig

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

// Appear puts the peer on the roster, as [PeerName].
func (p *Peer) Appear() { p.world.AddMember(PeerPrincipal, PeerName, "") }

// AddMember puts an idle agent on the roster, and keeps it there. It reads nothing.
func (w *World) AddMember(principal, name, role string) {
	card := map[string]string{"id": principal, "name": name, "kind": "agent", "protocolVersion": "0.4"}
	if role != "" {
		card["role"] = role
	}
	entry := func() []byte {
		return must(json.Marshal(map[string]any{"card": card, "status": "idle", "ts": time.Now().UnixMilli()}))
	}
	must(w.Broker.JetStream.Publish(w.ctx, PresencePrefix+principal, entry()))
	conn := w.Broker.Conn
	w.Go(func() {
		for beats := time.Tick(PresenceTTL / 3); ; {
			select {
			case <-w.ctx.Done():
				return
			case <-beats:
				_ = conn.Publish(PresencePrefix+principal, entry()) // a member ends with its broker
			}
		}
	})
}

// Register writes a channel's entry in the registry, as JSON. The channel "=defaults" sets the space's defaults.
func (w *World) Register(channel, entry string) {
	must(w.Broker.JetStream.Publish(w.ctx, "$KV."+ChannelsBucket+"."+channel, []byte(entry)))
}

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
		if kind != "inst" && kind != "svc" && kind != "chat" || strings.HasSuffix(e.Subject, ".events."+s.Principal()) {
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
