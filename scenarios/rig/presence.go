package rig

import (
	"encoding/json"
	"errors"
	"reflect"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

// Presence is a seat's entry on the roster.
type Presence struct {
	Card struct {
		ID   string         `json:"id"`
		Name string         `json:"name"`
		Kind string         `json:"kind"`
		Role string         `json:"role"`
		Meta map[string]any `json:"meta"`
	} `json:"card"`
	Status       string            `json:"status"`
	Activity     string            `json:"activity"`
	Attention    string            `json:"attention"`
	ChannelModes map[string]string `json:"channelModes"`
	LifecycleUID string            `json:"lifecycleUid"`
	TS           int64             `json:"ts"`
}

// Sees reads a seat's entry from the broker. A seat that has none gives the zero Presence.
func (p *Peer) Sees(seat *Seat) Presence {
	stored, writes := p.readPresence(seat), seat.Entries(history.Presence)
	if len(writes) == 0 {
		return stored
	}
	// In real time a write is in the history a little before it is in the bucket,
	// and an entry that has expired in a stall is back with the next heartbeat.
	var last Presence
	_ = json.Unmarshal(writes[len(writes)-1].Payload, &last) // what is no entry is not waited for
	current := func() bool { return stored.TS > last.TS || reflect.DeepEqual(stored, last) }
	if !current() {
		p.world.Watch(p.world.Lag, func() bool {
			stored = p.readPresence(seat)
			return current()
		})
	}
	return stored
}

func (p *Peer) readPresence(seat *Seat) Presence {
	var presence Presence
	bucket := must(p.world.Broker.JetStream.KeyValue(p.world.ctx, PresenceBucket))
	entry, err := bucket.Get(p.world.ctx, seat.Principal())
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return presence
	}
	check(err)
	if err := json.Unmarshal(entry.Value(), &presence); err != nil {
		Fail("Expected a presence entry, but %s wrote %s: %v", seat.Name, entry.Value(), err)
	}
	return presence
}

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
		// Frequent beats let the entry outlast a stall of nearly its whole life.
		for beats := time.Tick(PresenceTTL / 12); ; {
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
