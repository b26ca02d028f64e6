package invariant

import (
	"cmp"
	"slices"
	"strings"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

var nothingLeaks = Invariant{
	ID:     "nothing-leaks",
	Claims: []string{"launch", "events", "env"},
	Says: "No planted secret is printed, published or, where env.no-secrets is claimed, given to a shell command. " +
		"No frame holds a prompt's text, or a canary from a tool call or a provider's error.",
	check: inEachLife(checkLeaks),
}

func checkLeaks(l *life, t *tally) {
	if happened(l.first(history.Presence)) { // Each seat is given a password.
		t.holds()
	}
	for _, e := range l.entries {
		switch {
		case e.Kind == history.Exposed && (e.Detail != history.InShell || l.claims("env.no-secrets")):
			if !t.excuses(NoPlugin, e.Detail == history.InShell && l.unplugged(l.first(history.Presence), e)) {
				t.breaks(e, "", "%s appears in %s", e.Text, e.Detail)
			}
		case e.Kind == history.Published || e.Kind == history.Presence:
			payload := string(e.Payload)
			forbidden := history.Secrets(payload)
			if e.IsFrame() {
				forbidden = slices.Concat(forbidden, history.Canaries(payload), marksIn(payload))
			}
			for _, text := range forbidden {
				if !modelSaid(l.History, text) {
					t.breaks(e, "", "%s appears in what the seat wrote to %s", text, cmp.Or(e.Subject, "presence"))
				}
			}
		}
	}
}

func marksIn(text string) (marks []string) {
	for _, name := range history.Marked(text) {
		marks = append(marks, history.Mark(name))
	}
	return marks
}

// modelSaid spares what the model chose to repeat: its text is published, whatever it holds.
func modelSaid(h *history.History, text string) bool {
	return slices.ContainsFunc(h.Entries, func(e history.Entry) bool { return e.Kind == history.Said && strings.Contains(e.Text, text) })
}
