package invariant

import (
	"slices"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

var noEarlyAck = Invariant{
	ID:     "no-early-ack",
	Claims: []string{"batch"},
	Says:   "Each ack of a DM or role request follows a turn that carried it and whose outcome acks. Only a bad envelope is terminated.",
	check: func(r *record, t *tally) {
		for _, lives := range r.bySeat() {
			checkAcks(r, lives, t)
		}
	},
}

var noLoss = Invariant{
	ID:     "no-loss",
	Claims: []string{"batch"},
	Says:   "By the end of healing each valid role request is acked, and each valid DM that was sent while its consumer existed.",
	check:  checkLosses,
}

func checkAcks(r *record, lives []*life, t *tally) {
	var (
		carried = map[string][]string{}
		// latest is the entry of the last turn that carried each message: its model call, or its end.
		latest  = map[string]*history.Entry{}
		handled = map[string]bool{}
	)
	for i := range r.Entries {
		e := &r.Entries[i]
		message := r.Message(e.Message)
		judged := message.Kind.Durable() && !message.Bad
		switch {
		case e.Seat != lives[0].seat:
		case e.Kind == history.Carried:
			carried[e.Turn] = append(carried[e.Turn], e.Messages...)
			for _, m := range e.Messages {
				latest[m] = e
			}
		case e.Kind == history.TurnEnded:
			for _, m := range carried[e.Turn] {
				latest[m], handled[m] = e, handled[m] || e.Outcome.Acks()
			}
		case e.Kind == history.Terminated && judged:
			t.breaks(e, e.Message, "%s is a valid message, but the seat terminated it", e.Message)
		case e.Kind != history.Acked || !judged:
		case handled[e.Message]:
			t.holds()
		case latest[e.Message] == nil:
			t.breaks(e, e.Message, "%s was acked, but no turn had carried it", e.Message)
		case latest[e.Message].Kind == history.TurnEnded:
			t.breaks(e, e.Message, "%s was acked, but its turn %s had failed", e.Message, latest[e.Message].Turn)
		case t.Verdict != Broken && !t.excuses(StaleEnd, seemsHandled(lives, e)):
			t.breaks(e, e.Message, "%s was acked, but its turn %s was still open", e.Message, latest[e.Message].Turn)
		}
	}
}

// seemsHandled reports an ack for a turn that is over but for its end, and is not about to fail.
func seemsHandled(lives []*life, ack *history.Entry) bool {
	return slices.ContainsFunc(lives, func(l *life) bool {
		return slices.ContainsFunc(l.prompts, func(p *prompt) bool {
			return p.carried.Step < ack.Step && ack.Step < p.turn.ended.Step && slices.Contains(p.batch, ack.Message) &&
				l.staleEnd(p, ack) && (p.turn.acks() || !happened(p.turn.ended))
		})
	})
}

func checkLosses(r *record, t *tally) {
	if !happened(r.healed) {
		return
	}
	unacked, expired := r.Unsettled()
	for _, message := range expired {
		if !t.excuses(ExpiredConsumer, !r.claims("mesh.resume")) {
			unacked = append(unacked, message)
		}
	}
	for _, message := range unacked {
		t.breaks(r.healed, message, "%s was never acked, though healing gave it three ack waits", message)
	}
	if slices.ContainsFunc(r.Of(history.Acked), func(e history.Entry) bool { return r.Message(e.Message).Owed }) {
		t.holds()
	}
}
