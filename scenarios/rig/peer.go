package rig

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

// Who the peer is.
const (
	PeerName      = "pat"
	PeerPrincipal = Owner + ".peer"
)

// Peer is another agent on the mesh.
type Peer struct {
	world *World
	// names maps each payload that was sent to its message's name.
	names sync.Map
}

// Letter is a message to send.
type Letter struct {
	Kind history.MessageKind
	// To is a seat's name, a role or a channel. A DM goes to the main seat by default.
	To   string
	Text string
	// From is the sender's name; [PeerName] by default.
	From string
	// Principal is the sender's address; [PeerPrincipal] by default.
	Principal string
	// ID is the envelope's; a new one by default.
	ID string
	// Mentions are the names that a mention calls on; the main seat's by default.
	Mentions []string
	EmptyID  bool
	// Spare has healing not wait for the message's ack.
	Spare bool
	// Edit may change the envelope in ways that leave it valid.
	Edit func(envelope map[string]any)
	// Spoil makes the message a bad one.
	Spoil Spoiler
}

// DM sends a direct message to the main seat.
func (p *Peer) DM(text string) *Message { return p.Send(Letter{Kind: history.DM, Text: text}) }

// AskRole sends a request to whoever holds a role.
func (p *Peer) AskRole(role, text string) *Message {
	return p.Send(Letter{Kind: history.RoleRequest, To: role, Text: text})
}

// Post writes to a channel.
func (p *Peer) Post(channel, text string) *Message {
	return p.Send(Letter{Kind: history.Ambient, To: channel, Text: text})
}

// Mention writes to a channel and mentions the main seat.
func (p *Peer) Mention(channel, text string) *Message {
	return p.Send(Letter{Kind: history.Mention, To: channel, Text: text})
}

// Send publishes a letter and returns once the broker has stored it.
func (p *Peer) Send(letter Letter) *Message {
	w := p.world
	draft := history.Message{Kind: letter.Kind, From: cmp.Or(letter.From, PeerName), To: letter.To, Text: letter.Text, Bad: letter.Spoil != nil}
	if letter.Kind == history.DM {
		draft.To = cmp.Or(letter.To, w.Seat.Name)
	}
	if w.Broker.sent++; !letter.EmptyID {
		draft.ID = fmt.Sprintf("00000000-0000-4000-8000-%012d", w.Broker.sent)
	}
	// The broker would take a chosen id for a repeat, as it does for two minutes.
	unique := jetstream.WithMsgID(draft.ID)
	draft.ID = cmp.Or(letter.ID, draft.ID)
	draft.Owed = !draft.Bad && !letter.Spare && slices.ContainsFunc(w.seats, func(s *Seat) bool { return s.owes(draft) })

	m := w.newMessage(draft)
	subject, envelope := p.address(m.Message, cmp.Or(letter.Principal, PeerPrincipal), letter.Mentions)
	if letter.Edit != nil {
		letter.Edit(envelope)
	}
	if letter.Spoil != nil {
		m.subject, m.payload = letter.Spoil(subject, envelope)
	} else {
		m.subject, m.payload = subject, must(json.Marshal(envelope))
	}
	p.names.Store(string(m.payload), m.Name)
	p.publish(m, unique)
	return m
}

// Resend publishes a second copy of a message, as a sender does once the broker's duplicate window has passed.
func (p *Peer) Resend(m *Message) { p.publish(m) }

func (p *Peer) publish(m *Message, options ...jetstream.PublishOpt) {
	p.world.Record(history.Entry{Kind: history.Sent, Message: m.Name})
	must(p.world.Broker.JetStream.Publish(p.world.ctx, m.subject, m.payload, options...))
	p.world.Settle()
}

func (p *Peer) address(m history.Message, from string, mentions []string) (subject string, envelope map[string]any) {
	envelope = map[string]any{
		"id": m.ID, "ts": time.Now().UnixMilli(), "space": Space,
		"from":  map[string]any{"id": from, "name": m.From},
		"parts": []any{map[string]any{"kind": "text", "text": m.Text}},
	}
	switch m.Kind {
	case history.DM:
		to := p.world.SeatNamed(m.To).Principal()
		envelope["to"] = to
		return Prefix + ".inst." + to + "." + from, envelope
	case history.RoleRequest:
		envelope["toService"] = m.To
		return Prefix + ".svc." + m.To + "." + from, envelope
	case history.Mention:
		if envelope["mentions"] = mentions; mentions == nil {
			envelope["mentions"] = []string{p.world.Seat.Name}
		}
	}
	envelope["channel"] = m.To
	return Prefix + ".chat." + from + "." + m.To, envelope
}

// nameOf is the name of the message with that payload. It is empty for what a seat sent.
func (p *Peer) nameOf(payload []byte) string {
	stored, _ := p.names.Load(string(payload))
	name, _ := stored.(string)
	return name
}
