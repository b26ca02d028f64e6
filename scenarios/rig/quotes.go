package rig

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

// quotes tells a message that a connector's own prompt quotes, as a reminder may, from one that
// runs again. It is quoted if a turn has handled it, and the words before it are
// not those with which it was shown. Each message can be quoted in one way.
type quotes struct {
	mu sync.Mutex
	// open has the model calls of each open turn, and handled the prompts that showed each handled message.
	open    map[string][]history.Entry
	handled map[string]string
	quoted  map[string]string
}

func newQuotes() *quotes {
	return &quotes{open: map[string][]history.Entry{}, handled: map[string]string{}, quoted: map[string]string{}}
}

func (q *quotes) follow(e history.Entry) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if e.Kind == history.Carried {
		q.open[e.Turn] = append(q.open[e.Turn], e)
	}
	if e.Outcome.Acks() || e.Kind == history.GateHeld && e.Withheld == history.TurnEnd {
		for _, call := range q.open[e.Turn] {
			for _, name := range call.Messages {
				q.handled[name] = call.Text
			}
		}
	}
	if e.Kind == history.TurnEnded {
		delete(q.open, e.Turn)
	}
}

// carriedBy names the messages that a prompt holds, less those that it only quotes.
func (w *World) carriedBy(prompt string) []string {
	q, h := w.recorder.quotes, w.History()
	q.mu.Lock()
	defer q.mu.Unlock()
	names := slices.DeleteFunc(history.Marked(prompt), func(name string) bool {
		shown, isHandled := q.handled[name]
		if !isHandled && q.quoted[name] == "" || !h.Message(name).Kind.FromPeer() {
			return false
		}
		// A note of a redelivery may come further on, so only the first letters must be those that were shown.
		now, opening := lead(prompt, h.Message(name)), fmt.Sprintf("%.6s", lead(shown, h.Message(name)))
		if q.quoted[name] == "" && !strings.Contains(now, opening) {
			q.quoted[name] = now
		}
		return now != "" && now == q.quoted[name]
	})
	if len(names) == 0 {
		return nil
	}
	return names
}

var (
	digits = regexp.MustCompile(`[0-9]+`)
	word   = regexp.MustCompile(`[A-Za-z]+`)
)

// lead is the last line of a prompt before a message's text, without its numbers: a time or a count changes by itself.
func lead(prompt string, m history.Message) string {
	before, _, _ := strings.Cut(prompt, history.Mark(m.Name))
	if start := strings.LastIndex(before, word.FindString(m.Text)); start >= 0 {
		before = strings.TrimSpace(before[:start])
	}
	return strings.TrimSpace(digits.ReplaceAllString(before[strings.LastIndex(before, "\n")+1:], ""))
}
