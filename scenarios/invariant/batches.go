package invariant

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

var noRerun = Invariant{
	ID:     "no-rerun",
	Claims: []string{"batch"},
	Says:   "Within one life of a seat, a message or the boot prompt is submitted again only after its submission or turn failed or was left stranded, and never after its ack or a user's stop.",
	check:  inEachLife(checkReruns),
}

var oneBatch = Invariant{
	ID:     "one-batch",
	Claims: []string{"batch"},
	Says:   "While a batch is open in a session, no other prompt there carries peer messages. Each entry shown is a message that was sent.",
	check: inEachLife(func(l *life, t *tally) {
		checkOverlaps(l, t)
		for _, p := range l.prompts {
			checkEntries(l, p, t)
		}
	}),
}

func checkReruns(l *life, t *tally) {
	acked := map[string]int{}
	for _, e := range slices.Backward(l.of[history.Acked]) {
		acked[e.Message] = e.Step
	}
	last := map[string]*prompt{}
	for _, p := range l.prompts {
		for _, message := range p.messages {
			if kind := l.Message(message).Kind; !kind.FromPeer() && kind != history.BootPrompt {
				continue
			}
			earlier := last[message]
			last[message] = p
			step, isAcked := acked[message]
			switch {
			case isAcked && step < p.submitted.Step:
				t.breaks(p.shown, message, "%s was submitted in %s after its ack", message, p.name)
			case earlier == nil || earlier.session != p.session || earlier.carried.Step > p.submitted.Step || !l.settles(earlier.turn):
			case t.excuses(FailedSubmission, l.failed(earlier)),
				t.excuses(StrandedPrompt, earlier.turn.started.At-earlier.stored.At >= l.AckWait),
				t.excuses(PassedOver, l.mayBePassedOver(earlier, p.submitted)),
				t.excuses(HiddenStop, l.hiddenStop(earlier.turn)), t.excuses(HiddenEnd, l.hiddenEnd(earlier.turn)):
			default:
				t.breaks(p.shown, message, "%s was submitted again in %s, but its turn %s had not failed: it was %s", message, p.name, earlier.turn.name, earlier.turn.ended.Outcome)
			}
		}
	}
	for _, p := range last {
		if l.settles(p.turn) {
			t.holds()
		}
	}
}

// settles reports whether the seat had to ack what a turn carried. A turn that a dispose aborts is no user's stop.
func (l *life) settles(t *turn) bool {
	aborts := func(e *history.Entry) bool {
		return e.Detail == "dispose" && t.ended.Outcome == history.Stopped && t.started.Step < e.Step && e.Step < t.ended.Step
	}
	return t.acks() && !slices.ContainsFunc(l.of[history.StopBegan], aborts) && (l.claims("batch.cut-short") || t.ended.Outcome != history.CutByLength && !t.rejected)
}

func checkOverlaps(l *life, t *tally) {
	batches := slices.DeleteFunc(slices.Clone(l.prompts), func(p *prompt) bool { return p.batch == nil })
	slices.SortFunc(batches, func(a, b *prompt) int { return cmp.Compare(a.shown.Step, b.shown.Step) })
	open := map[string][]*prompt{}
	for _, p := range batches {
		at := p.shown
		open[p.session] = slices.DeleteFunc(open[p.session], func(other *prompt) bool {
			closed := other.closed().Step < at.Step || other.refused.Step < at.Step && other.carried.Step > at.Step
			return closed || t.excuses(FailedSubmission, l.failed(other)) || t.excuses(StrandedPrompt, l.mayBeStranded(other, at))
		})
		for _, other := range open[p.session] {
			if !t.excuses(FailedSubmission, p.typed && l.failed(p)) && !t.excuses(StaleEnd, l.staleEnd(other, at)) {
				t.breaks(at, p.batch[0], "%s carried %s while the batch of %s was still open", p.name, p.batch[0], other.name)
				return
			}
		}
		t.holds()
		open[p.session] = append(open[p.session], p)
	}
}

// mayBeStranded reports whether, by an entry, a prompt could seem to be on its way to no turn.
func (l *life) mayBeStranded(p *prompt, at *history.Entry) bool {
	return p.carried.Step > at.Step &&
		(l.next(p.submitted.Step, history.TurnEnded).Step < at.Step || l.struck(p, at) || at.At-p.submitted.At >= submitTimeout)
}

const lineBreaks = "\r\n\v\f\u0085\u2028\u2029"

func linesOf(text string) []string {
	return strings.FieldsFunc(text, func(letter rune) bool { return strings.ContainsRune(lineBreaks, letter) })
}

func checkEntries(l *life, p *prompt, t *tally) {
	shown := map[string]bool{}
	lines := sync.OnceValue(func() []string { return linesOf(p.shown.Text) })
	for _, name := range p.batch {
		switch message := l.Message(name); {
		case message.Bad:
			t.breaks(p.shown, name, "%s showed %s, which is a bad envelope", p.name, name)
		case shown[name]:
			t.breaks(p.shown, name, "%s showed %s twice", p.name, name)
		case strings.ContainsAny(message.Text+message.From, lineBreaks+"[]"):
			if forged := forgeryIn(lines(), message); forged != "" {
				t.breaks(p.shown, name, "%s showed %q, a part of %s, as an entry of its own", p.name, forged, name)
			}
		}
		shown[name] = true
	}
}

// forgeryIn finds a part of a message that passes for an entry in Cotal's wording, which opens with the sender in brackets.
// To a connector that words its entries otherwise, brackets mean nothing: the scenarios of batch.framing learn its wording.
func forgeryIn(lines []string, message history.Message) string {
	sender, body := linesOf("."+message.From), linesOf("."+message.Text)
	name, _, _ := strings.Cut(strings.ReplaceAll(sender[0][1:], "[", "]"), "]")
	own := slices.IndexFunc(lines, func(line string) bool {
		head, _, _ := strings.Cut(line, "]")
		return strings.HasPrefix(line, "[") && strings.Contains(head, name)
	})
	if own < 0 {
		return ""
	}
	if strings.ContainsAny(message.From, "[]") && slices.ContainsFunc(lines[own:], func(line string) bool {
		return strings.HasPrefix(line, "[") && strings.Contains(line, message.From)
	}) {
		return message.From
	}
	for _, forged := range slices.Concat(sender[1:], body[1:]) {
		if strings.HasPrefix(forged, "[") && slices.ContainsFunc(lines[own+1:], func(line string) bool { return strings.HasPrefix(line, forged) }) {
			return forged
		}
	}
	return ""
}
