package invariant

import (
	"slices"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

var invariantNoEarlyAck = Invariant{
	ID:        "no-early-ack",
	Profiles:  []string{"batch"},
	Holds:     "Each ack of a DM or role request follows a turn that carried it and whose outcome acks. Only a bad envelope is terminated.",
	checkSeat: noEarlyAck,
}

var invariantNoLoss = Invariant{
	ID:       "no-loss",
	Profiles: []string{"batch"},
	Holds:    "Within three ack waits of healing, each valid role request is acked, and each valid DM that was sent while its consumer existed.",
	checkAll: noLoss,
}

func noEarlyAck(lives []*life, broken report) {
	h := lives[0].History
	var (
		carried = map[string][]string{}
		state   = map[string]string{}
		handled = map[string]bool{}
	)
	for _, e := range h.Entries {
		message := h.Message(e.Message)
		judged := message.Kind.Durable() && !message.Bad
		switch {
		case e.Seat != lives[0].seat:
		case e.Kind == history.Carried:
			carried[e.Turn] = append(carried[e.Turn], e.Messages...)
			for _, m := range e.Messages {
				state[m] = "its turn " + e.Turn + " was still open"
			}
		case e.Kind == history.TurnEnded:
			for _, m := range carried[e.Turn] {
				state[m] = "its turn " + e.Turn + " had failed"
				handled[m] = handled[m] || e.Outcome.Acks()
			}
		case e.Kind == history.Terminated && judged:
			broken(e, "%s is a valid message, but the seat terminated it", e.Message)
		case e.Kind == history.Acked && judged && state[e.Message] == "":
			broken(e, "%s was acked, but no turn had carried it", e.Message)
		case e.Kind == history.Acked && judged && !handled[e.Message] && !seemsHandled(lives, e):
			broken(e, "%s was acked, but %s", e.Message, state[e.Message])
		}
	}
}

// seemsHandled reports an ack for a turn that is over but for its end, and is not about to fail.
func seemsHandled(lives []*life, ack history.Entry) bool {
	return slices.ContainsFunc(lives, func(l *life) bool {
		return slices.ContainsFunc(l.prompts, func(p *prompt) bool {
			return p.has(ack.Message) && p.carried.Step < ack.Step && l.seemsOver(p, ack) && (p.turn.acks() || !happened(p.turn.ended))
		})
	})
}

func noLoss(h *history.History, broken report) {
	for _, healed := range h.Of(history.Healed) {
		for _, message := range h.Unacked() {
			broken(about(healed, message), "%s was not acked within three ack waits of healing", message)
		}
	}
}
