package rig

import (
	"encoding/json"
	"time"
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
