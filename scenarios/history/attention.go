package history

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// Attention is what a seat's presence says of the channel traffic that it wants.
type Attention struct {
	Mode     string            `json:"attention"`
	Channels map[string]string `json:"channelModes"`
}

// AttentionAt is the attention under which a seat took a delivery. It is not known
// before the seat's first presence, nor if it changed too soon after to tell the order.
func (h *History) AttentionAt(delivery Entry) (attention Attention, known bool) {
	for _, e := range h.Entries {
		before := e.Step < delivery.Step
		switch {
		case e.At > delivery.At+h.Slack:
			return attention, known
		case e.Seat != delivery.Seat:
		case e.Kind == SeatStarted && before:
			attention, known = Attention{}, false
		case e.Kind == Presence:
			var shown Attention
			readable := json.Unmarshal(e.Payload, &shown) == nil
			if before {
				attention, known = shown, readable
			} else if shown.Mode != attention.Mode || !maps.Equal(shown.Channels, attention.Channels) {
				return Attention{}, false
			}
		}
	}
	return attention, known
}

// IsWake reports whether a prompt tells of a mention without showing it. The wording is
// the connector's own, so any line that speaks of one, and is no message, will do.
func IsWake(prompt string) bool {
	for line := range strings.Lines(strings.ToLower(prompt)) {
		if (strings.Contains(line, "mention") || strings.Contains(line, "cotal_inbox")) && len(Marked(line)) == 0 {
			return true
		}
	}
	return false
}

// OwedWakes lists the deliveries of focus mentions that no turn has yet told of
// without failing. A seat that stops or crashes owes none.
func (h *History) OwedWakes() []Entry {
	var owed []Entry
	// woken has, for each turn, the last step at which it took a wake in.
	woken, stopped := map[string]int{}, map[string]bool{}
	for _, e := range h.Entries {
		switch e.Kind {
		case Delivered:
			if !stopped[e.Seat] && h.isFocusMention(e) {
				owed = append(owed, e)
			}
		case Carried:
			if !e.Child && IsWake(e.Text) {
				woken[e.Turn] = e.Step
			}
		case TurnEnded:
			if e.Outcome.Acks() {
				owed = slices.DeleteFunc(owed, func(d Entry) bool { return d.Seat == e.Seat && d.Step < woken[e.Turn] })
			}
		case SeatStarted, StopBegan, SeatCrashed, SeatExited:
			stopped[e.Seat] = e.Kind != SeatStarted
			owed = slices.DeleteFunc(owed, func(d Entry) bool { return d.Seat == e.Seat })
		}
	}
	return owed
}

func (h *History) isFocusMention(delivery Entry) bool {
	message := h.Message(delivery.Message)
	if message.Kind != Mention || message.Bad || delivery.Detail == Replayed {
		return false
	}
	again := slices.ContainsFunc(h.Entries[:delivery.Step], func(e Entry) bool {
		return e.Kind == Delivered && e.Message == delivery.Message && e.Seat == delivery.Seat
	})
	attention, known := h.AttentionAt(delivery)
	mode := attention.Channels[message.To]
	return !again && known && attention.Mode == "focus" && mode != "quiet" && mode != "muted"
}
