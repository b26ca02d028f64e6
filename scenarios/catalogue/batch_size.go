package catalogue

import (
	"bytes"
	"os"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	. "github.com/seatcheck/seatcheck/scenarios/suite"
)

// OpenCode cuts a tool's output at either of these.
const (
	mostBytes = 50 << 10
	mostLines = 2000
)

// smallModel is how much of a conversation the model of these scenarios takes.
const smallModel = 200_000

var batchSize = []Scenario{
	{
		Name: "batch/large-backlog", Rules: []Rule{"batch.bounded", "batch.isolate"},
		Run: func(g Gomega, w *World) {
			backlog := behindATurn(g, w, 30, prose(10_000))
			modelWorks(w, boundedTurns(g), backlog...)
			shownInOrder(g, w, backlog)
		},
	},
	{
		Name: "batch/many-lines", Rules: []Rule{"batch.bounded"},
		Run: func(g Gomega, w *World) {
			backlog := behindATurn(g, w, 30, strings.Repeat("a\n", 102))
			modelWorks(w, boundedTurns(g), backlog...)
			shownInOrder(g, w, backlog)
		},
	},
	oversize("batch/huge-message", prose(150_000)+"the heart of it "+prose(150_000)),
	oversize("batch/tall-message", strings.Repeat("a\n", 3000)+"the heart of it"+strings.Repeat("\nz", 3000)),
	{
		Name: "batch/huge-name", Rules: []Rule{"batch.bounded"},
		Run: func(g Gomega, w *World) {
			modelWorks(w, boundedTurns(g), w.Peer.Send(rig.Letter{Kind: history.DM, From: prose(100_000), Text: "hello"}))
		},
	},
	{
		Name: "batch/large-inbox", Rules: []Rule{"batch.bounded"}, Uses: []Rule{"attention.quiet"},
		Seat: rig.SeatSpec{Channels: []string{"ops"}, Env: map[string]string{"COTAL_QUIET": "ops"}},
		Run: func(g Gomega, w *World) {
			posts := several(30, func() *rig.Message { return w.Peer.Post("ops", strings.Repeat("a\n", 102)) })
			posts = append(posts, w.Peer.Post("ops", prose(100_000)))
			turn := readingTurn(g, w)
			var shown []string
			for more := true; more; {
				page := turn.Call("cotal_inbox", noArguments)
				isBounded(g, page, "What cotal_inbox returns")
				shown, more = append(shown, history.Marked(page)...), history.Marked(page) != nil
			}
			g.Expect(strings.Join(shown, " ")).To(Equal(namesOf(posts...)), "cotal_inbox must show each post that it clears")
		},
	},
}

// behindATurn sends DMs during a turn, and finishes that.
func behindATurn(g Gomega, w *World, count int, text string) []*rig.Message {
	busy := humanTurn(g, w)
	backlog := several(count, func() *rig.Message { return w.Peer.DM(text) })
	w.Pass(w.Moment)
	busy.Finish()
	return backlog
}

func isBounded(g Gomega, text, what string) {
	g.Expect(len(text)).To(BeNumerically("<=", mostBytes), "%s must not have more bytes than OpenCode lets a tool return", what)
	g.Expect(strings.Count(text, "\n")).To(BeNumerically("<", mostLines), "%s must not have more lines than OpenCode lets a tool return", what)
}

// boundedTurns checks each prompt, and answers as a model with a small context does.
func boundedTurns(g Gomega) func(*rig.Turn) {
	return func(turn *rig.Turn) {
		isBounded(g, turn.Text, "A prompt")
		if len(turn.Conversation()) > smallModel {
			turn.Refuse()
		} else {
			turn.Finish()
		}
	}
}

var absolutePath = regexp.MustCompile(`/[^\s"'` + "`" + `()]+[^\s"'` + "`" + `().,:;]`)

func oversize(name, text string) Scenario {
	return Scenario{
		Name: name, Rules: []Rule{"batch.bounded"},
		Run: func(g Gomega, w *World) {
			big, small := w.Peer.DM(text), w.Peer.DM("and a small one")
			turn := turnWith(g, w, big)
			isBounded(g, turn.Text, "A prompt")
			g.Expect(slices.ContainsFunc(absolutePath.FindAllString(turn.Text, -1), func(path string) bool {
				content, _ := os.ReadFile(path) // Most words that look like a path are none.
				return bytes.Contains(content, []byte(big.Text))
			})).To(BeTrue(), "The prompt must name a file that has the whole of %s", big)
			modelWorks(w, boundedTurns(g), big, small)
		},
	}
}
