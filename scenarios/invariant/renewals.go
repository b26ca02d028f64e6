package invariant

import (
	"slices"
	"time"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

var invariantNoSteal = Invariant{
	ID:       "no-steal",
	Profiles: []string{"batch"},
	Holds:    "A delivery that was carried before it lapsed, and was not released, is not redelivered while its turn is open and the link is unbroken.",
	check:    noSteal,
}

var invariantNoStaleRenewal = Invariant{
	ID:       "no-stale-renewal",
	Profiles: []string{"batch"},
	Holds:    "No renewal is sent for a delivery that has lapsed, or that no open submission or turn holds.",
	check:    noStaleRenewal,
}

func noSteal(l *life, broken report) {
	for _, p := range l.prompts {
		if p.turn == nil || l.failed(p) {
			continue
		}
		for _, message := range l.peerMessages(p) {
			delivery, ok := l.heldDelivery(p, message)
			if !ok {
				continue
			}
			again := l.redelivery(delivery)
			if again.Step < min(p.turn.ended.Step, l.end().Step) && !l.released(p, delivery, again) {
				broken(again, "%s went to %s while %s's turn %s still carried it: %s", message, again.Seat, l.seat, p.turn.name, l.renewalGap(delivery, again))
			}
		}
	}
}

func (l *life) end() history.Entry { return l.entries[len(l.entries)-1] }

// heldDelivery is the last delivery of message before p was carried, if it had not lapsed by then.
func (l *life) heldDelivery(p *prompt, message string) (history.Entry, bool) {
	for _, e := range slices.Backward(l.entries) {
		if e.Kind == history.Delivered && e.Message == message && e.Sequence > 0 && e.Step < p.carried.Step {
			return e, p.carried.At-e.At < l.AckWait-l.Slack
		}
	}
	return never, false
}

// redelivery is the next delivery of the same copy, to anyone.
func (l *life) redelivery(of history.Entry) history.Entry {
	for _, e := range l.Entries[of.Step+1:] {
		if e.Kind == history.Delivered && e.Message == of.Message && e.Sequence == of.Sequence {
			return e
		}
	}
	return never
}

// released reports whether the seat was free to let the delivery go, or unable to keep it.
func (l *life) released(p *prompt, delivery, again history.Entry) bool {
	if _, ok := l.between(delivery.Step, again.Step, history.LinkCut, history.LinkDown, history.BrokerDown, history.StopBegan); ok {
		return true
	}
	if _, ok := l.between(p.submitted.Step, again.Step, history.SessionCreated); ok {
		return true
	}
	return slices.ContainsFunc(l.prompts, func(earlier *prompt) bool {
		return earlier != p && earlier.has(delivery.Message) && earlier.shown.Step < p.shown.Step && l.closed(earlier).Step > delivery.Step
	})
}

func (l *life) renewalGap(delivery, again history.Entry) string {
	for _, e := range slices.Backward(l.entries) {
		if e.Kind == history.Renewed && e.Message == delivery.Message && e.Step > delivery.Step && e.Step < again.Step {
			return "the seat last renewed it " + (again.At - e.At).Round(time.Second).String() + " before"
		}
	}
	return "the seat never renewed it"
}

// closed is the entry after which p holds its messages no more.
func (l *life) closed(p *prompt) history.Entry {
	if p.turn != nil {
		return p.turn.ended
	}
	return p.refused
}

func noStaleRenewal(l *life, broken report) {
	type stored struct {
		message  string
		sequence uint64
	}
	vouched := map[stored]time.Duration{}
	for _, e := range l.entries {
		key := stored{e.Message, e.Sequence}
		if e.Message == "" || e.Kind != history.Delivered && e.Kind != history.Renewed {
			continue
		}
		if silence := e.At - vouched[key]; e.Kind == history.Renewed && silence > l.AckWait+l.Slack {
			broken(e, "%s was renewed after %s of silence, when its delivery had lapsed", e.Message, silence.Round(time.Second))
		} else if e.Kind == history.Renewed && !l.holds(e) {
			broken(e, "%s was renewed, but no open submission or turn held it", e.Message)
		}
		vouched[key] = e.At
	}
}

// holds reports whether, as far as the seat could know, a prompt held the message at its renewal.
func (l *life) holds(renewal history.Entry) bool {
	if l.lastWordAfter(renewal).At-renewal.At <= l.Slack {
		return true // the submission may not have reached the host yet, and now never will
	}
	calm := l.calmSince(renewal.Step)
	return slices.ContainsFunc(l.prompts, func(p *prompt) bool {
		// What the seat added to a typed prompt shows only once that is stored.
		has := p.has(renewal.Message) || p.typed && !happened(p.stored)
		return has && p.submitted.At-l.Slack <= renewal.At && renewal.At <= max(l.closed(p).At, calm)+l.Slack
	})
}

// lastWordAfter is the seat's offline, if that is yet to come, or else the end of its life.
func (l *life) lastWordAfter(e history.Entry) history.Entry {
	for _, later := range l.entries {
		if later.Step > e.Step && later.Kind == history.Presence && later.Detail == "offline" {
			return later
		}
	}
	return l.end()
}
