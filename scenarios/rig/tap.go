package rig

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

// PresencePrefix starts the subject of a presence write.
const PresencePrefix = "$KV." + PresenceBucket + "."

// IsPresenceWrite tells a write to the roster from other publishes, for [Link.Lose] and [Link.LoseAnswers].
func IsPresenceWrite(p Packet) bool { return strings.HasPrefix(p.Subject, PresencePrefix) }

// tap turns the packets of one link into entries of the history.
type tap struct {
	world *World
	name  string
	// seat is nil for a rival.
	seat  *Seat
	notes *notes
	// messages names the stored copies that were delivered here.
	messages map[receipt]string
	// subscribed has, for each subscription of this life, how many messages had been sent before the first like it.
	subscribed map[string]int
	// presence is the last write without its time, to tell a heartbeat from a change.
	presence []byte
	// appeared is set by the first write of a life, which shows that the seat has its consumers.
	appeared bool
	// requests holds the calls of the broker's API that await their answer, by the subject of that.
	requests map[string]Packet
}

func newTap(w *World, name string, seat *Seat) *tap {
	return &tap{world: w, name: name, seat: seat, notes: new(notes), messages: map[receipt]string{}, subscribed: map[string]int{}, requests: map[string]Packet{}}
}

func (t *tap) record(e history.Entry) {
	if t.seat != nil {
		t.seat.Host.catchUp() // what the host did comes before what the seat made of it
	}
	e.Seat = t.name
	t.world.Record(e)
}

// see records a packet. Bound holds what its connection is already known to read.
func (t *tap) see(p Packet, bound map[string]bool) {
	if source := sourceOf(p); source != "" && !bound[source] {
		bound[source] = true
		t.record(history.Entry{Kind: history.Bound, Detail: source})
		if _, known := t.subscribed[p.Subject]; !known && p.Op == "SUB" {
			t.subscribed[p.Subject] = len(t.world.History().Messages)
		}
	}
	switch {
	case p.Op == "MSG" && strings.HasPrefix(p.Subject, Prefix+"."):
		t.seeDelivery(p)
	case p.Op == "-ERR":
		t.seeDenial(strings.Trim(string(p.raw[len(p.Op):]), " '\r\n"))
	case p.Op == "MSG":
		t.seeAnswer(p)
	case p.Op != "PUB":
	case strings.HasPrefix(p.Subject, apiPrefix):
		t.seeRequest(p)
	case strings.HasPrefix(p.Subject, "$JS.ACK."):
		t.seeAck(p)
	case strings.HasPrefix(p.Subject, "$KV.") && strings.Contains(strings.ToLower(p.Subject), "presence") && t.seat != nil:
		t.seePresence(p)
	case strings.HasPrefix(p.Subject, Prefix+".") && !strings.HasPrefix(p.Subject, Prefix+".ep."):
		t.record(t.world.published(p))
	}
}

// sourceOf is the durable consumer that a packet pulls from, or the pattern of channels that it subscribes to.
func sourceOf(p Packet) string {
	if pattern, ok := strings.CutPrefix(p.Subject, Prefix+".chat."); ok && p.Op == "SUB" {
		return "#" + strings.TrimPrefix(strings.TrimPrefix(pattern, "*.*."), Owner+".*.")
	}
	// Requests wait in their stream, so a holder need not pull until it can start one.
	for _, call := range []string{"INFO.", "CREATE.", "DURABLE.CREATE."} {
		if rest, ok := strings.CutPrefix(p.Subject, apiPrefix+"CONSUMER."+call+TaskStream+"."); ok {
			consumer, _, _ := strings.Cut(rest, ".")
			return consumer
		}
	}
	pull, ok := strings.CutPrefix(p.Subject, pullPrefix)
	switch stream, consumer, _ := strings.Cut(pull, "."); {
	case ok && stream == DMStream:
		return "dm"
	case ok && stream == TaskStream:
		return consumer
	default:
		return ""
	}
}

func (t *tap) seeDelivery(p Packet) {
	if strings.HasPrefix(p.Subject, Prefix+".ep.") {
		return
	}
	e := history.Entry{Kind: history.Delivered, Message: t.world.Peer.nameOf(p.Payload)}
	if r, stored := parseReceipt(p.Reply); stored && r.stream == ChatStream {
		e.Detail = t.replayOf(e.Message, p.Subject)
	} else if stored {
		e.Sequence, e.Delivery = r.sequence, r.delivery
		t.messages[receipt{stream: r.stream, sequence: r.sequence}] = e.Message
	}
	if e.Message == "" {
		e.Subject = p.Subject
		if t.seat != nil && !strings.HasPrefix(p.Subject, Prefix+".chat."+t.seat.Principal()+".") && e.Detail == "" {
			t.seat.Host.current.Load().expectUnmarked()
		}
	}
	t.record(e)
}

// replayOf tells a post that the seat has missed from one that is history to it.
func (t *tap) replayOf(message, subject string) string {
	messages := t.world.History().Messages
	for filter, earlier := range t.subscribed {
		if server.SubjectMatchesFilter(subject, filter) && slices.ContainsFunc(messages[earlier:], func(m history.Message) bool { return m.Name == message }) {
			return history.Missed
		}
	}
	return history.Replayed
}

func (t *tap) seeAck(p Packet) {
	r, ok := parseReceipt(p.Subject)
	if !ok || r.stream == ChatStream {
		return
	}
	kind := history.Acked
	switch word, _, _ := strings.Cut(string(p.Payload), " "); word {
	case "+WPI":
		kind = history.Renewed
	case "-NAK":
		kind = history.Naked
	case "+TERM":
		kind = history.Terminated
	}
	name := t.messages[receipt{stream: r.stream, sequence: r.sequence}]
	t.record(history.Entry{Kind: kind, Message: name, Sequence: r.sequence, Delivery: r.delivery})
}

func (t *tap) seePresence(p Packet) {
	if asked := PresencePrefix + t.seat.Principal(); p.Subject != asked && !t.seat.picksItsAddress() {
		t.notes.misfit("It wrote its presence to %s, and the wire asks for %s: the bucket of COTAL_SPACE, and the key <owner>.<actor>.", p.Subject, asked)
		return
	}
	before, after, _ := bytes.Cut(p.Payload, []byte(`"ts":`))
	timeless := append(bytes.Clone(before), bytes.TrimLeft(after, " 0123456789")...)
	if len(timeless) > 0 && bytes.Equal(timeless, t.presence) {
		return
	}
	var entry Presence
	_ = json.Unmarshal(p.Payload, &entry) // what is no entry has no status
	if len(p.Payload) == 0 {
		entry.Status = "offline" // as readers take a deleted key
	}
	if t.presence = timeless; entry.Status == "offline" {
		t.presence = nil // it is never a heartbeat
	} else if !t.appeared {
		t.appeared = true
		t.seat.hasConsumers.Store(true)
	}
	t.record(history.Entry{Kind: history.Presence, Detail: cmp.Or(entry.Status, "unreadable"), Payload: asJSON(p.Payload)})
}

// asJSON is the payload itself, or a JSON string of it, so that a history can always be saved.
func asJSON(payload []byte) json.RawMessage {
	if json.Valid(payload) {
		return payload
	}
	return must(json.Marshal(string(payload)))
}

// newLife keeps a life's first presence write from passing for a heartbeat of the last, and forgets that one's troubles.
func (l *Link) newLife() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tap.presence, l.tap.appeared = nil, false
	l.tap.notes.clear()
	clear(l.tap.subscribed)
	if len(l.rules) > 0 {
		l.recordLoss()
	}
}
