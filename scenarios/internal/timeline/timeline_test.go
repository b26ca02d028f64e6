package timeline_test

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/internal/timeline"
)

const markup = `</pre></script><img src=x onerror="document.title='ran'">`

func numbered(h history.History) *history.History {
	for i := range h.Entries {
		h.Entries[i].Step = i
	}
	return &h
}

// stolen is a role request that goes to a rival while its turn runs.
func stolen() timeline.Page {
	const seat, s = "ada", time.Second
	m1 := []string{"m1"}
	return timeline.Page{
		Title: "stolen " + markup,
		History: numbered(history.History{
			Line: 2, AckWait: time.Minute,
			Messages: []history.Message{
				{Name: "m1", Kind: history.RoleRequest, Text: markup},
				{Name: "m2", Kind: history.TypedPrompt, Text: "hello"},
			},
			Entries: []history.Entry{
				{Kind: history.SeatStarted, Seat: seat},
				{Kind: history.Sent, Message: "m1"},
				{Kind: history.Delivered, Seat: seat, Message: "m1", Delivery: 1},
				{Kind: history.Submitted, Seat: seat, Prompt: "p1", Messages: m1, Text: markup},
				{Kind: history.Carried, Seat: seat, Turn: "t1", Messages: m1},
				{Kind: history.Renewed, Seat: seat, Message: "m1", Delivery: 1},
				{Kind: history.Renewed, Seat: seat, Message: "m1", Delivery: 1, At: 30 * s},
				{Kind: history.Renewed, Seat: seat, Message: "m1", Delivery: 1, At: 60 * s},
				{Kind: history.Delivered, Seat: "rival", Message: "m1", Delivery: 2, At: 120 * s},
				{Kind: history.Sent, Message: "m2", At: 120 * s},
				{Kind: history.Healing, At: 120 * s},
			},
		}),
		Violations: []history.Violation{{Invariant: "no-steal", Step: 8, Message: "m1", Reason: "m1 went to the rival " + markup}},
	}
}

func TestTextDrawsLanesAndFoldsRenewalsAndWaits(t *testing.T) {
	page := stolen()
	NewWithT(t).Expect("\n" + timeline.Text(page.History, page.Violations[0])).To(Equal(`
  step      time  peers  broker  seat   host
     0  0:00.000    │      │      ●      │  seat-started
     1  0:00.000    ●─────▶│      │      │  sent m1 (role)
     2  0:00.000    │      ●─────▶│      │  delivered m1
     3  0:00.000    │      │      ●─────▶│  submitted p1 with m1
     4  0:00.000    │      │      │      ●  carried t1 with m1
     5  0:00.000    │      │◀─────●      │  renewed m1 ×3
                    ┊      ┊      ┊      ┊  2m later
✗    8  2:00.000    │◀─────●      │      │  rival: delivered m1 (delivery 2)  ◀ no-steal
`))
}

func TestARenewalThatBrokeSomethingIsNotFolded(t *testing.T) {
	text := timeline.Text(stolen().History, history.Violation{Invariant: "no-stale-renewal", Step: 7})
	NewWithT(t).Expect(text).To(MatchRegexp(`renewed m1 ×2\n.*1m later\n✗ +7 .*renewed m1  ◀ no-stale-renewal`))
}

func TestTextKeepsTheMessagesPathFromFarBack(t *testing.T) {
	g := NewWithT(t)
	h := *stolen().History
	for range 500 {
		h.Entries = append(h.Entries, history.Entry{Kind: history.Presence, Seat: "ada", Detail: "\x1b[2Jidle"})
	}
	text := timeline.Text(numbered(h), history.Violation{Step: 400, Message: "m1"})

	g.Expect(text).To(ContainSubstring("sent m1"))
	g.Expect(text).NotTo(ContainSubstring("sent m2"))
	g.Expect(text).NotTo(ContainSubstring("\x1b"))
	g.Expect(strings.Count(text, "\n")).To(BeNumerically("<", 40))
}

func TestAViolationPastTheEndMarksTheLastStep(t *testing.T) {
	g := NewWithT(t)
	g.Expect(timeline.Text(stolen().History, history.Violation{Step: 99})).To(MatchRegexp(`✗ +10 .*expectation failed`))
	g.Expect(timeline.Text(&history.History{}, history.Violation{})).To(BeEmpty())
}

func TestHTMLEscapesEveryTextAndLoadsNothing(t *testing.T) {
	g := NewWithT(t)
	var page strings.Builder
	g.Expect(timeline.HTML(&page, stolen())).To(Succeed())

	g.Expect(page.String()).To(ContainSubstring("&lt;img src=x"))
	g.Expect(page.String()).NotTo(Or(ContainSubstring("<img"), ContainSubstring("ZgotmplZ"), ContainSubstring("://")))
}
