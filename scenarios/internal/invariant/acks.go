package invariant

import (
	"slices"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

var _ = register(Invariant{
	ID:       "no-early-ack",
	Profiles: []string{"batch"},
	Holds:    "Each ack of a DM or role request follows a turn that carried it and whose outcome acks. Only a bad envelope is terminated.",
	checkAll: noEarlyAck,
})

var _ = register(Invariant{
	ID:       "no-loss",
	Profiles: []string{"batch"},
	Holds:    "Within three ack waits of healing, each valid role request is acked, and each valid DM that was sent while its consumer existed.",
	checkAll: noLoss,
})

func noEarlyAck(h *history.History, broken report) {
	type held struct{ seat, message string }
	var (
		seats   = map[string]bool{}
		carried = map[string][]string{}
		state   = map[held]string{}
		handled = map[held]bool{}
	)
	for _, e := range h.Entries {
		message, key := h.Message(e.Message), held{e.Seat, e.Message}
		judged := seats[e.Seat] && message.Kind.Durable() && !message.Bad
		switch {
		case e.Kind == history.SeatStarted:
			seats[e.Seat] = true
		case e.Kind == history.Carried:
			carried[e.Turn] = append(carried[e.Turn], e.Messages...)
			for _, m := range e.Messages {
				state[held{e.Seat, m}] = "its turn " + e.Turn + " was still open"
			}
		case e.Kind == history.TurnEnded:
			for _, m := range carried[e.Turn] {
				state[held{e.Seat, m}] = "its turn " + e.Turn + " had failed"
				handled[held{e.Seat, m}] = handled[held{e.Seat, m}] || e.Outcome.Acks()
			}
		case holdsOnlyTheEnd(e) && !fails(h, e.Turn):
			for _, m := range carried[e.Turn] {
				handled[held{e.Seat, m}] = true
			}
		case e.Kind == history.Terminated && judged:
			broken(e, "%s is a valid message, but the seat terminated it", e.Message)
		case e.Kind == history.Acked && judged && state[key] == "":
			broken(e, "%s was acked, but no turn had carried it", e.Message)
		case e.Kind == history.Acked && judged && !handled[key]:
			broken(e, "%s was acked, but %s", e.Message, state[key])
		}
	}
}

// holdsOnlyTheEnd reports a turn whose last step is stored, and of which only the word of its end is held back.
func holdsOnlyTheEnd(e history.Entry) bool { return e.Kind == history.GateHeld && e.Detail == "end" }

func fails(h *history.History, turn string) bool {
	return slices.ContainsFunc(h.Entries, func(e history.Entry) bool {
		return e.Kind == history.TurnEnded && e.Turn == turn && !e.Outcome.Acks()
	})
}

func noLoss(h *history.History, broken report) {
	for _, healed := range h.Of(history.Healed) {
		for _, message := range h.Unacked() {
			broken(about(healed, message), "%s was not acked within three ack waits of healing", message)
		}
	}
}
