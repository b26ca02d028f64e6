package invariant

import (
	"slices"
	"sort"
	"time"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

// An Excuse names a case in which a seat is not blamed for a step that would break an invariant.
type Excuse string

// The excuses. [Excuses] says what each allows.
const (
	StaleEnd         Excuse = "stale-end"
	HiddenStop       Excuse = "hidden-stop"
	HiddenEnd        Excuse = "hidden-end"
	HiddenHost       Excuse = "hidden-host"
	NoPlugin         Excuse = "no-plugin"
	FailedSubmission Excuse = "failed-submission"
	StrandedPrompt   Excuse = "stranded-prompt"
	PassedOver       Excuse = "passed-over"
	CutOff           Excuse = "cut-off"
	LostLink         Excuse = "lost-link"
	SilentHost       Excuse = "silent-host"
	FullInbox        Excuse = "full-inbox"
	ExpiredConsumer  Excuse = "expired-consumer"
)

// Terms say what an excuse allows a seat, when, and why.
type Terms struct {
	Excuse           Excuse
	May, If, Because string
}

// Excuses is the whole table. Each one rests on a rule, or on two histories that look
// the same to any seat, which TestTwinHistoriesLookTheSame plays on the fake.
func Excuses() []Terms {
	return []Terms{
		{
			StaleEnd, "Ack, or send the next batch, before a turn's end",
			"The 1.x turn's last step is stored, its end is withheld, and a repeat of an earlier end has reached the seat",
			"A real end with a stale status looks the same",
		},
		{
			HiddenStop, "Take a 1.x stop for a failure",
			"Both its error event and its stored record are withheld", "A turn that died looks the same",
		},
		{
			HiddenEnd, "Take two 1.x turns for one",
			"The first one's end is withheld, and a prompt that had passed its hooks is stored only after it, held by a gate or in the same millisecond; " +
				"the next turn begins within an ack wait, where `batch.reconcile` is claimed",
			"One turn that took the prompt in, and paused before its next step, looks the same",
		},
		{
			HiddenHost, "Leave work waiting, go on renewing, hear late of a dispose, or leave a run unfinished at its end",
			"A gate withholds something of the host's at that time, or a fault did less than an ack wait before",
			"A host that is still busy looks the same, and `batch.reconcile` allows an ack wait to find out",
		},
		{
			NoPlugin, "Let a prompt be accepted during a stop, a command see a secret, or a turn go without its run",
			"The host has loaded again, since the stop began or the seat joined, and a fault has kept the plugin out", "No hook of the seat's is called, so it is not asked",
		},
		{
			FailedSubmission, "Submit a message again, let it lapse or send another batch, though its prompt ran",
			"The prompt was refused, or took 10 s to be answered or stored", "`batch.release` counts that as failed",
		},
		{
			StrandedPrompt, "Submit a message again, or send another batch, though its prompt is stored",
			"The prompt waited a whole ack wait for a turn, or a turn ended without it, or a fault struck it", "A prompt that will never run looks the same",
		},
		{
			PassedOver, "Submit a message again, though its turn ended well",
			"Its 1.x prompt was stored during that turn or while events were withheld, the step that took it in answered a later prompt, and a later turn has failed",
			"A turn that passed over the prompt, and left it to the one that failed, looks the same",
		},
		{
			CutOff, "Renew a message that no prompt holds",
			"The seat leaves or dies at that moment", "Its submission may have been on its way",
		},
		{
			LostLink, "Let a running turn's message lapse",
			"Its link or the broker went down after it last renewed that", "`batch.vouch` has renewal stop",
		},
		{
			SilentHost, "Let a running turn's message lapse",
			"It claims `batch.silent-host`, and calls to its host were held up or failed for a quarter of an ack wait, within one of its last renewal", "That rule has renewal stop",
		},
		{
			FullInbox, "Leave a message waiting until it is delivered again",
			"More than 200 were waiting at once", "`batch.evict` leaves it to the broker",
		},
		{
			ExpiredConsumer, "Never ack a DM",
			"Its consumer expired, after 10 minutes, between two lives of a seat that does not claim `mesh.resume`", "Cotal has a new consumer start after the last DM",
		},
	}
}

// failed reports whether the seat had reason to take a submission for failed, even if it ran.
func (l *life) failed(p *prompt) bool {
	landed := p.stored.At // on 1.x that can be long after the answer
	if !p.typed {
		landed = max(landed, p.answered.At)
	}
	return happened(p.refused) || l.Exact && landed-p.submitted.At >= submitTimeout
}

// staleEnd reports whether a prompt's turn, which had not ended by an entry, looked as if it had.
func (l *life) staleEnd(p *prompt, at *history.Entry) bool {
	if l.Line != 1 || p.turn == nil || p.turn.answered.Step > at.Step { // A 2.x end says which execution it is of.
		return false
	}
	ends := l.of[history.EndSeen]
	return slices.ContainsFunc(ends[ends.index(p.submitted.Step):ends.index(at.Step)], func(e *history.Entry) bool { return e.Session == p.session })
}

// eventsWithheld reports whether events were kept from the seat as a turn ended.
// Where that began only then, the first event that was kept must matter.
func (l *life) eventsWithheld(t *turn, matters func(*history.Entry) bool) bool {
	held := 0
	for _, e := range l.withheld {
		atTheEnd := e.Step > t.ended.Step
		switch {
		case e.At > t.ended.At+l.Slack:
			return held > 0
		case e.Withheld != history.Events && e.Withheld != history.IdleEvents:
		case e.Lasting, atTheEnd && e.Kind != history.GateOpened && matters(e):
			return true
		case !atTheEnd && e.Kind == history.GateHeld:
			held++
		case !atTheEnd && e.Kind == history.GateOpened:
			held = max(held-1, 0)
		}
	}
	return held > 0
}

func (l *life) hiddenStop(t *turn) bool {
	unrecorded := func(e *history.Entry) bool {
		return e.Kind == history.GateHeld && e.Withheld == history.StopRecord && e.Session == t.session &&
			e.Step > t.ended.Step && e.At <= t.ended.At+l.Slack
	}
	hidesError := func(e *history.Entry) bool { return e.Withheld == history.Events || e.Session != t.session }
	return t.ended.Outcome == history.Stopped && slices.ContainsFunc(l.withheld, unrecorded) && l.eventsWithheld(t, hidesError)
}

func (l *life) hiddenEnd(t *turn) bool {
	if l.Line != 1 || t.next == nil || t.ended.Outcome != history.Finished && t.ended.Outcome != history.CutByLength {
		return false
	}
	// The session is idle between the two, and a seat that reconciles must find that out within an ack wait.
	readsWithheld := func(e *history.Entry) bool { return e.Withheld == history.HostCalls && e.Step < t.next.started.Step }
	if l.claims("batch.reconcile") && t.next.started.At-t.ended.At > l.AckWait+l.Slack && !slices.ContainsFunc(l.withheld, readsWithheld) {
		return false
	}
	straddles := func(held *history.Entry) bool {
		p := l.promptNamed[held.Prompt]
		return held.Kind == history.GateHeld && held.Withheld == history.PromptStore && p != nil && p.session == t.session &&
			held.Step < t.answered.Step && t.answered.Step < p.stored.Step && p.stored.Step < t.next.ended.Step
	}
	// The host dates messages in milliseconds, so within one no gate is needed.
	coincides := func(p *prompt) bool {
		return p.session == t.session && p.submitted.Step < t.answered.Step && t.answered.Step < p.stored.Step && p.stored.At-t.answered.At < time.Millisecond
	}
	return (slices.ContainsFunc(l.withheld, straddles) || slices.ContainsFunc(l.prompts, coincides)) && l.eventsWithheld(t, func(*history.Entry) bool { return true })
}

// mayBePassedOver reports whether a prompt looked, at an entry, as if a failed turn after its own had taken it in.
func (l *life) mayBePassedOver(p *prompt, at *history.Entry) bool {
	answered := func(other *prompt) bool {
		return other.submitted.Step > p.submitted.Step && other.turn == p.turn && other.carried.Step <= p.carried.Step
	}
	orderKnown := p.stored.Step < p.turn.started.Step && !l.eventsWithheld(p.turn, func(*history.Entry) bool { return true })
	if l.Line != 1 || orderKnown || !slices.ContainsFunc(l.prompts, answered) {
		return false
	}
	for later := p.turn.next; later != nil && later.answered.Step < at.Step; later = later.next {
		if later.ended.Outcome == history.Failed {
			return true
		}
	}
	return false
}

// struck reports whether a fault decided a prompt's fate between its submission and an entry.
func (l *life) struck(p *prompt, at *history.Entry) bool {
	return slices.ContainsFunc(l.withheld[l.withheld.index(p.submitted.Step):l.withheld.index(at.Step)], func(e *history.Entry) bool {
		return e.Kind == history.Fault && (e.Withheld == history.PromptFate || e.Withheld == history.PromptStore)
	})
}

// unanswered reports whether calls to the host were held up, or failed, for a quarter of an ack wait, within one of an entry.
func (l *life) unanswered(around *history.Entry) bool {
	calls := slices.DeleteFunc(slices.Clone(l.withheld), func(e *history.Entry) bool {
		return e.Withheld != history.HostCalls || e.Lasting || (e.At-around.At).Abs() > l.AckWait+l.Slack
	})
	return len(calls) > 0 && (calls[len(calls)-1].Kind == history.GateHeld || calls[len(calls)-1].At-calls[0].At >= l.AckWait/4)
}

// unplugged reports whether the host loaded without the plugin between two entries.
func (l *life) unplugged(since, until *history.Entry) bool {
	return slices.ContainsFunc(l.withheld, func(e *history.Entry) bool {
		return e.Withheld == history.Plugin && since.Step < e.Step && e.Step < until.Step
	})
}

// A span is a stretch of time.
type span struct{ from, until time.Duration }

func (l *life) hiddenSpans() (spans []span) {
	gates, lasting, graceEnds := 0, false, time.Duration(0)
	for _, e := range l.entries {
		switch ofHost := e.Withheld != "" && e.Withheld != history.BrokerCalls; {
		case ofHost && e.Kind == history.GateHeld:
			gates++
		case ofHost && e.Kind == history.GateOpened:
			gates = max(gates-1, 0)
		case ofHost:
			graceEnds, lasting = e.At+l.AckWait, lasting || e.Lasting
		case e.Kind == history.Healing && lasting:
			graceEnds, lasting = e.At+l.AckWait, false
		default:
			continue
		}
		if len(spans) == 0 || spans[len(spans)-1].until+l.Slack < e.At {
			spans = append(spans, span{from: e.At})
		}
		if spans[len(spans)-1].until = max(e.At, graceEnds); gates > 0 || lasting {
			spans[len(spans)-1].until = never.At
		}
	}
	return spans
}

// hiddenUntil is the end of the last stretch, begun before a time, in which the host's state may have been kept from the seat.
func (l *life) hiddenUntil(begunBefore time.Duration) time.Duration {
	if i := sort.Search(len(l.hidden), func(i int) bool { return l.hidden[i].from >= begunBefore }); i > 0 {
		return l.hidden[i-1].until
	}
	return -never.At
}
