package rig

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

// NoAddress is the Unset of a seat that leaves it to the connector to pick the id and the lifecycle uid.
var NoAddress = []string{"COTAL_ID", "COTAL_LIFECYCLE_UID"}

func (s *Seat) picksItsAddress() bool { return slices.Contains(s.Unset, "COTAL_ID") }

// LearnAddress takes the seat's Actor and UID from its presence, and returns both as one text.
func (s *Seat) LearnAddress() string {
	var shown Presence
	_ = json.Unmarshal(s.Entries(history.Presence)[0].Payload, &shown) // what is no entry has no address
	s.Link.mu.Lock()
	defer s.Link.mu.Unlock()
	s.Actor, s.UID = strings.TrimPrefix(shown.Card.ID, Owner+"."), shown.LifecycleUID
	return shown.Card.ID + " " + s.UID
}

// Namesake describes a seat in another folder that is given this one's id and lifecycle uid.
func (s *Seat) Namesake() *Seat {
	other := s.world.AddSeat(SeatSpec{Line: s.Line})
	other.Actor, other.UID = s.Actor, s.UID
	return other
}

// DropMailbox deletes the consumer of the seat's DMs, as its expiry does.
func (s *Seat) DropMailbox() {
	s.world.Record(history.Entry{Kind: history.Fault, Seat: s.Name, Detail: "the consumer of its DMs is deleted"})
	s.makesItsConsumers = true
	check(s.world.Broker.JetStream.DeleteConsumer(s.world.ctx, DMStream, s.consumer("dm")))
}
