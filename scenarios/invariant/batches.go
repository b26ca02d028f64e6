package invariant

import (
	"regexp"
	"slices"
	"strings"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

var invariantNoRerun = Invariant{
	ID:       "no-rerun",
	Profiles: []string{"batch"},
	Holds:    "Within one life of a seat, a message is submitted again only after its submission or turn failed or was left stranded, and never after its ack or a user's stop.",
	check:    noRerun,
}

var invariantOneBatch = Invariant{
	ID:       "one-batch",
	Profiles: []string{"batch"},
	Holds:    "While a batch is open in a session, no other prompt there carries peer messages. Each entry shown is a message that was sent.",
	check: func(l *life, broken report) {
		for _, p := range l.prompts {
			noSecondBatch(l, p, broken)
			noForgedEntry(l, p, broken)
		}
	},
}

func noRerun(l *life, broken report) {
	acked := map[string]int{}
	for _, e := range slices.Backward(l.entries) {
		if e.Kind == history.Acked {
			acked[e.Message] = e.Step
		}
	}
	last := map[string]*prompt{}
	for _, p := range l.prompts {
		for _, message := range l.peerMessages(p) {
			earlier := last[message]
			last[message] = p
			if step, ok := acked[message]; ok && step < p.submitted.Step {
				broken(about(p.shown, message), "%s was submitted in %s after its ack", message, p.name)
			} else if earlier != nil && earlier.session == p.session && earlier.carried.Step < p.submitted.Step && l.settles(earlier) {
				broken(about(p.shown, message), "%s was submitted again in %s, but its turn %s had not failed: it was %s", message, p.name, earlier.turn.name, earlier.turn.ended.Outcome)
			}
		}
	}
}

// settles reports whether the seat had to ack the messages of a prompt that was carried.
// It may have given up one that lay stranded for a whole ack wait before a turn began.
func (l *life) settles(p *prompt) bool {
	stranded := p.turn.started.At-p.stored.At >= l.AckWait
	return p.turn.acks() && !l.failed(p) && !stranded && !l.stopHidden(p.turn) && !l.endHidden(p.turn)
}

func noSecondBatch(l *life, p *prompt, broken report) {
	messages := l.peerMessages(p)
	if len(messages) == 0 || l.failed(p) && p.typed {
		return
	}
	for _, other := range l.prompts {
		if other != p && other.session == p.session && len(l.peerMessages(other)) > 0 && l.openAt(other, p.shown) {
			broken(about(p.shown, messages[0]), "%s carried %s while the batch of %s was still open", p.name, messages[0], other.name)
		}
	}
}

// openAt reports whether p was surely running, or on its way to a turn, at an entry.
func (l *life) openAt(p *prompt, at history.Entry) bool {
	if p.shown.Step >= at.Step || l.failed(p) {
		return false
	}
	if p.carried.Step < at.Step {
		return !l.seemsOver(p, at)
	}
	_, mayBeStranded := l.between(p.submitted.Step, at.Step, history.TurnEnded)
	_, faulted := l.between(-1, at.Step, history.Fault)
	return !mayBeStranded && !faulted && at.At-p.submitted.At < submitTimeout
}

var lineBreak = regexp.MustCompile("[\r\n\v\f\u0085\u2028\u2029]")

func noForgedEntry(l *life, p *prompt, broken report) {
	lines := lineBreak.Split(p.shown.Text, -1)
	for i, name := range p.messages {
		message := l.Message(name)
		if message.Bad {
			broken(about(p.shown, name), "%s showed %s, which is a bad envelope", p.name, name)
		}
		if !message.Kind.FromPeer() {
			continue
		}
		if slices.Contains(p.messages[:i], name) {
			broken(about(p.shown, name), "%s showed %s twice", p.name, name)
		}
		// Brackets mean something only to a connector that opens its entries with one.
		bracketed := func(line string) bool { return strings.HasPrefix(line, "[") && strings.Contains(line, message.From) }
		if strings.ContainsAny(message.From, "[]") && slices.ContainsFunc(lines, bracketed) {
			broken(about(p.shown, name), "%s showed the sender %q with its brackets, which forges an entry", p.name, message.From)
		}
		for _, forged := range slices.Concat(lineBreak.Split(message.Text, -1)[1:], lineBreak.Split(message.From, -1)[1:]) {
			if strings.HasPrefix(forged, "[") && slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, forged) }) {
				broken(about(p.shown, name), "%s showed %q, a part of %s, as an entry of its own", p.name, forged, name)
			}
		}
	}
}
