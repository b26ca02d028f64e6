package invariant

import (
	"maps"
	"slices"
	"time"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

var noIdleWait = Invariant{
	ID:     "no-idle-wait",
	Claims: []string{"batch"},
	Says:   "An idle, connected seat that has waking work or an unsent boot prompt submits it within 30 s, which is Cotal's longest retry delay.",
	check:  inEachLife(checkIdleness),
}

// idleSeat follows what a seat has to submit, and since when nothing has kept it from that.
type idleSeat struct {
	*life
	*tally
	joined, linked, stopping bool
	openTurns                int
	lastActivity             time.Duration
	waiting                  map[string]*wait
	// inHand has the last prompt that held each message, or the first whose turn handled it.
	inHand map[string]*prompt
	// full is set from an overflow of the inbox until the next prompt.
	full bool
}

// wait is the time in which a message is the seat's to submit.
type wait struct {
	span
	// evictable is set if the inbox overflowed meanwhile, and excused once an excuse has been counted.
	evictable, excused bool
}

func checkIdleness(l *life, t *tally) {
	s := idleSeat{life: l, tally: t, waiting: map[string]*wait{}, inHand: map[string]*prompt{}}
	for _, e := range l.entries {
		if s.joined && s.linked && !s.stopping && s.openTurns == 0 && e.At-s.lastActivity > maxRetryDelay {
			s.checkWaits(e)
		}
		s.applyState(e)
		s.applyWork(e)
	}
}

func (s *idleSeat) checkWaits(e *history.Entry) {
	limit := maxRetryDelay + s.Slack
	for _, name := range slices.Sorted(maps.Keys(s.waiting)) {
		w := s.waiting[name]
		from, until := max(w.from, s.lastActivity), min(e.At, w.until)
		switch waited := until - max(from, s.hiddenUntil(until)); {
		case waited > limit && !w.evictable:
			s.breaks(e, name, "%s waited %s at an idle, connected seat and was not submitted", name, waited.Round(time.Second))
			clear(s.waiting)
			return
		case until-from > limit && !w.excused:
			w.excused = s.excuses(FullInbox, w.evictable) || s.excuses(HiddenHost, true)
		}
		if w.until <= e.At {
			delete(s.waiting, name)
		}
	}
}

func (s *idleSeat) applyState(e *history.Entry) {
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

func (s *idleSeat) applyWork(e *history.Entry) {
	message := s.Message(e.Message)
	switch {
	case e.Kind == history.Sent && message.Kind == history.BootPrompt:
		s.waiting[e.Message] = &wait{span: span{e.At, never.At}}
	case e.Kind == history.Delivered && message.Kind.Durable() && !message.Bad && !s.alreadyHas(e):
		s.waiting[e.Message] = &wait{span: span{e.At, e.At + s.AckWait}, evictable: s.full}
		if !s.full && len(s.waiting) > history.InboxCap {
			s.full = true
			for _, w := range s.waiting {
				w.evictable = true
			}
		}
	case e.Kind == history.Acked:
		delete(s.waiting, e.Message)
	case e.Kind == history.Submitted, e.Kind == history.Stored:
		s.full = false
		for _, name := range e.Messages {
			s.submit(name, e)
		}
	}
}

func (s *idleSeat) submit(name string, e *history.Entry) {
	if earlier := s.inHand[name]; earlier == nil || !earlier.turn.acks() {
		s.inHand[name] = s.promptNamed[e.Prompt]
	}
	// Only a seat that retries by the clock is held to a time for a boot prompt that was not accepted.
	kept := e.Kind == history.Submitted && s.Message(name).Kind == history.BootPrompt && s.claims("batch.retry")
	if s.waiting[name] != nil && !kept {
		s.holds()
		delete(s.waiting, name)
	}
}

// alreadyHas reports whether a redelivery found its message in a prompt that the seat could take for open, or handled.
func (s *idleSeat) alreadyHas(delivery *history.Entry) bool {
	p := s.inHand[delivery.Message]
	if p == nil {
		return false
	}
	closed := p.closed().At
	return p.turn.acks() || max(closed, s.hiddenUntil(closed+s.Slack)) >= delivery.At-s.Slack
}
