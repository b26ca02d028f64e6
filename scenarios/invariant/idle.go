package invariant

import (
	"maps"
	"slices"
	"time"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

var invariantNoIdleWait = Invariant{
	ID:       "no-idle-wait",
	Profiles: []string{"batch"},
	Holds:    "An idle, connected seat that has waking work or an unsent boot prompt submits it within the retry delay.",
	check:    noIdleWait,
}

// idleSeat follows what a seat has to submit, and since when nothing has kept it from that.
type idleSeat struct {
	*life
	disturbance
	joined, linked, stopping bool
	openTurns                int
	lastActivity             time.Duration
	waiting                  map[string]wait
	// full is set from an overflow of the inbox until the next prompt.
	full bool
}

// wait is the time in which a message is the seat's to submit.
type wait struct{ from, until time.Duration }

func noIdleWait(l *life, broken report) {
	s := idleSeat{life: l, waiting: map[string]wait{}}
	for _, e := range l.entries {
		if message, waited := s.longestWait(e.At); waited > maxRetryDelay+l.Slack {
			broken(about(e, message), "%s waited %s at an idle, connected seat and was not submitted", message, waited.Round(time.Second))
			return
		}
		s.apply(e, l.AckWait)
		s.applyState(e)
		s.applyWork(e)
	}
}

func (s *idleSeat) longestWait(now time.Duration) (message string, waited time.Duration) {
	if !s.joined || !s.linked || s.stopping || s.openTurns > 0 || now-s.lastActivity <= maxRetryDelay {
		return "", 0
	}
	for _, name := range slices.Sorted(maps.Keys(s.waiting)) {
		w := s.waiting[name]
		if d := min(now, w.until) - max(w.from, s.lastActivity, s.disturbance.calmSince()); d > waited {
			message, waited = name, d
		}
	}
	return message, waited
}

func (s *idleSeat) applyState(e history.Entry) {
	switch e.Kind {
	case history.Presence:
		s.joined = true
	case history.LinkUp, history.Bound:
		s.linked = true
	case history.LinkDown:
		s.linked = false
	case history.StopBegan:
		s.stopping = true
	case history.TurnStarted:
		s.openTurns++
	case history.TurnEnded:
		s.openTurns--
	case history.Submitted, history.Answered, history.Refused, history.SessionCreated:
	default:
		return
	}
	s.lastActivity = e.At
}

func (s *idleSeat) applyWork(e history.Entry) {
	message := s.Message(e.Message)
	switch {
	case e.Kind == history.Sent && message.Kind == history.BootPrompt:
		s.waiting[e.Message] = wait{e.At, never.At}
	case e.Kind == history.Delivered && message.Kind.Durable() && !message.Bad && !s.inHand(e):
		s.waiting[e.Message] = wait{e.At, e.At + s.AckWait}
		if s.full = s.full || len(s.waiting) > history.InboxCap; s.full {
			clear(s.waiting) // the seat may have left any of them to the broker
		}
	case e.Kind == history.Acked:
		delete(s.waiting, e.Message)
	case e.Kind == history.Submitted, e.Kind == history.Stored:
		s.full = false
		for _, name := range e.Messages {
			// A boot prompt is kept until it is accepted; the rest may be left to the broker.
			if e.Kind == history.Stored || s.Message(name).Kind != history.BootPrompt {
				delete(s.waiting, name)
			}
		}
	}
}

// inHand reports whether a redelivery found its message in an open prompt, or already handled.
func (s *idleSeat) inHand(delivery history.Entry) bool {
	return slices.ContainsFunc(s.prompts, func(p *prompt) bool {
		open := s.closed(p).At >= delivery.At-s.Slack || s.disturbance.calmSince() > delivery.At
		return p.has(delivery.Message) && p.submitted.Step < delivery.Step && (open || p.turn != nil && p.turn.acks())
	})
}
