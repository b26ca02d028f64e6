package rig

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

// quotes tells a message that a connector's own prompt quotes, as a reminder may, from one that
// runs again. It is quoted if its turn has finished, the broker has not brought it since, and
// the words around it are not those with which it was shown. Each message can be quoted in one way.
type quotes struct {
	mu sync.Mutex
	// open has the model calls of each open turn, and finished the prompts that showed each handled message.
	open     map[string][]history.Entry
	finished map[string]string
	quoted   map[string]string
}

func newQuotes() *quotes {
	return &quotes{open: map[string][]history.Entry{}, finished: map[string]string{}, quoted: map[string]string{}}
}

func (q *quotes) follow(e history.Entry) {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch e.Kind {
	case history.Delivered:
		delete(q.finished, e.Message)
	case history.Carried:
		q.open[e.Turn] = append(q.open[e.Turn], e)
	case history.TurnEnded:
		for _, call := range q.open[e.Turn] {
			for _, name := range call.Messages {
				if e.Outcome == history.Finished {
					q.finished[name] = call.Text
				}
			}
		}
		delete(q.open, e.Turn)
	}
}

// carriedBy names the messages that a prompt holds, less those that it only quotes.
func (w *World) carriedBy(prompt string) []string {
	q, h := w.recorder.quotes, w.History()
	q.mu.Lock()
	defer q.mu.Unlock()
	names := slices.DeleteFunc(history.Marked(prompt), func(name string) bool {
		shown, handled := q.finished[name]
		if !handled && q.quoted[name] == "" || !h.Message(name).Kind.FromPeer() {
			return false
		}
		now := passage(prompt, h.Message(name))
		if q.quoted[name] == "" && !strings.Contains(now, passage(shown, h.Message(name))) {
			q.quoted[name] = now
		}
		return now == q.quoted[name]
	})
	if len(names) == 0 {
		return nil
	}
	return names
}

var digits = regexp.MustCompile(`[0-9]+`)

// passage is the part of a prompt that shows a message: from the last line that has words of the
// connector's own, up to the mark. Numbers are left out, as a time or a count changes by itself.
func passage(prompt string, m history.Message) string {
	before, _, _ := strings.Cut(prompt, history.Mark(m.Name))
	lines := strings.Split(before, "\n")
	first := len(lines) - 1
	for first > 0 && strings.Contains(m.Text, strings.TrimSpace(lines[first])) {
		first--
	}
	return digits.ReplaceAllString(strings.Join(lines[first:], "\n"), "") + history.Mark(m.Name)
}
