package invariant

import (
	"cmp"
	"slices"
	"time"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

var noSteal = Invariant{
	ID:     "no-steal",
	Claims: []string{"batch"},
	Says:   "A delivery that was carried before it lapsed, and was not released, is not redelivered while its turn is open.",
	check:  inEachLife(checkSteals),
}

var noStaleRenewal = Invariant{
	ID:     "no-stale-renewal",
	Claims: []string{"batch"},
	Says:   "No renewal is sent for a delivery that has lapsed, or that no open submission or turn holds.",
	check:  inEachLife(checkRenewals),
}

// byMessage groups the entries of one kind that are about stored copies.
func (l *life) byMessage(kind history.Kind) map[string]steps {
	groups := map[string]steps{}
	for _, e := range l.of[kind] {
		if e.Sequence > 0 {
			groups[e.Message] = append(groups[e.Message], e)
		}
	}
	return groups
}

func checkSteals(l *life, t *tally) {
	deliveries, renewals := l.byMessage(history.Delivered), l.byMessage(history.Renewed)
	// released has, for each message, the step at which an earlier prompt let go of it.
	released := map[string]int{}
	for _, p := range l.prompts {
		for _, message := range p.batch {
			delivery := deliveries[message].before(p.carried.Step)
			if p.turn != nil && happened(delivery) && p.carried.At-delivery.At < l.AckWait-l.Slack && released[message] <= delivery.Step {
				l.checkKept(p, delivery, renewals[message], t)
			}
			released[message] = max(released[message], p.closed().Step)
		}
	}
}

// checkKept checks one delivery that a prompt's turn took in.
func (l *life) checkKept(p *prompt, delivery *history.Entry, renewals steps, t *tally) {
	// A stop, or a move to a new session, releases the batch.
	until := slices.MinFunc(steps{p.turn.ended, l.last(), l.ending(), l.next(p.submitted.Step, history.SessionCreated)},
		func(a, b *history.Entry) int { return cmp.Compare(a.Step, b.Step) })
	again := l.deliveries[copyOf(delivery)].after(delivery.Step)
	lastWord, gap := renewals.before(min(again.Step, until.Step)), "the seat never renewed it"
	if happened(lastWord) && lastWord.Step > delivery.Step {
		gap = "the seat last renewed it " + (again.At - lastWord.At).Round(time.Second).String() + " before"
	} else {
		lastWord = delivery
	}
	switch {
	case again.Step >= until.Step:
		if lastWord != delivery && until.At-delivery.At > l.AckWait {
			t.holds()
		}
	case t.excuses(FailedSubmission, l.failed(p)):
	case t.excuses(SilentHost, l.claims("batch.silent-host") && l.unanswered(lastWord)):
	case t.excuses(LostLink, l.next(lastWord.Step, history.LinkCut, history.LinkDown, history.BrokerDown).Step < again.Step):
	default:
		t.breaks(again, again.Message, "%s went to %s while %s's turn %s still carried it: %s", again.Message, again.Seat, l.seat, p.turn.name, gap)
	}
}

func checkRenewals(l *life, t *tally) {
	vouched := map[storedCopy]time.Duration{}
	// heldUntil has when the last prompt let go of each message, among those submitted so far.
	heldUntil, unread := map[string]time.Duration{}, l.prompts
	typedUntil := -never.At
	for _, e := range l.entries {
		if e.Message == "" || e.Kind != history.Delivered && e.Kind != history.Renewed {
			continue
		}
		silence := e.At - vouched[copyOf(e)]
		if vouched[copyOf(e)] = e.At; e.Kind == history.Delivered {
			continue
		}
		// A seat renews before it submits.
		for ; len(unread) > 0 && unread[0].submitted.At-l.Slack <= e.At; unread = unread[1:] {
			p := unread[0]
			for _, message := range p.batch {
				heldUntil[message] = max(heldUntil[message], p.closed().At)
			}
			if p.typed && !happened(p.stored) { // What the seat adds to it shows only once it is stored.
				typedUntil = max(typedUntil, p.closed().At)
			}
		}
		held, wasHeld := heldUntil[e.Message]
		if !wasHeld || typedUntil > held {
			held = typedUntil
		}
		l.checkRenewal(e, silence, held, t)
	}
}

// checkRenewal checks one renewal, of a message that prompts held until some time.
func (l *life) checkRenewal(e *history.Entry, silence, held time.Duration, t *tally) {
	switch {
	case silence > l.AckWait+l.Slack:
		t.breaks(e, e.Message, "%s was renewed after %s of silence, when its delivery had lapsed", e.Message, silence.Round(time.Second))
	case e.At <= held+l.Slack:
		t.holds()
	case t.Verdict == Broken:
	case t.excuses(HiddenHost, e.At <= l.hiddenUntil(held+l.Slack)+l.Slack):
	case t.excuses(CutOff, l.lastWordAfter(e).At-e.At <= l.Slack):
	default:
		t.breaks(e, e.Message, "%s was renewed, but no open submission or turn held it", e.Message)
	}
}

// lastWordAfter is the seat's offline, if that is yet to come, or else the end of its life.
func (l *life) lastWordAfter(e *history.Entry) *history.Entry {
	writes := l.of[history.Presence]
	for _, later := range writes[writes.index(e.Step):] {
		if later.Detail == "offline" {
			return later
		}
	}
	return l.last()
}
