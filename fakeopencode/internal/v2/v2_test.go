package v2

import (
	"net/url"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	_ "github.com/seatcheck/seatcheck/internal/seeded"
)

func TestAnInboxDrainsSteeringFirstAndEachKindInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := &engine.Session{}
		for seq := range rapid.IntRange(0, 8).Draw(t, "items") {
			s.Inbox = append(s.Inbox, &engine.Message{
				Kind:   rapid.SampledFrom([]engine.Kind{engine.User, engine.User, move, compaction}).Draw(t, "kind"),
				Detail: &messageState{seq: seq, queued: rapid.Bool().Draw(t, "queued")},
			})
		}
		taken := map[bool][]int{}
		for len(s.Inbox) > 0 {
			due := dueItems(s, true)
			if len(due) == 0 || (len(due) > 1 && slices.ContainsFunc(due, isControl)) {
				t.Fatalf("%d items are due of %d", len(due), len(s.Inbox))
			}
			s.Inbox = slices.DeleteFunc(s.Inbox, func(m *engine.Message) bool { return slices.Contains(due, m) })
			for _, m := range due {
				state := detailOf(m)
				if state.queued && (len(due) > 1 || len(dueItems(s, false)) > 0) {
					t.Fatalf("the queued item %d did not wait its turn", state.seq)
				}
				if m.Kind != compaction { // which goes ahead of the prompts
					taken[state.queued] = append(taken[state.queued], state.seq)
				}
			}
		}
		if !slices.IsSorted(taken[true]) || !slices.IsSorted(taken[false]) {
			t.Fatalf("queued items came as %v and steering ones as %v", taken[true], taken[false])
		}
	})
}

func TestAnAttachmentsRangeStaysInsideItsLines(t *testing.T) {
	for query, want := range map[string]string{"": "a\nb\nc", "start=2": "b\nc", "start=2&end=2": "b", "start=3&end=1": "", "start=9": "", "start=1&end=9": "a\nb\nc"} {
		values, _ := url.ParseQuery(query)
		if got := string(lineRange([]byte("a\nb\nc"), values)); got != want {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
}
