package race

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	_ "github.com/seatcheck/seatcheck/internal/seeded"
	"github.com/seatcheck/seatcheck/scenarios/suite"
)

const sample = `version: 1
about: one of each form
line: 2
seat: [manager]
needs: [batch.retry]
moves:
  - cut
  - send: dm
    text: "hi: there"

  # a comment
  - {as: fail, release: answer}
  - pass: 1m30s
`

func TestParseReadsEachFormOfAMove(t *testing.T) {
	for name, content := range map[string]string{
		"clean":        sample,
		"from Windows": "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n"),
		"in capitals":  strings.NewReplacer("send: dm", "Send: DM", "cut", "CUT", "manager", "Manager", "batch", "Batch").Replace(sample),
	} {
		g := NewWithT(t)
		g.Expect(Parse("a.yaml", []byte(content))).To(Equal(Race{
			About: "one of each form", Line: 2, Seat: []Trait{Manager}, Needs: []suite.Rule{"batch.retry"},
			Moves: []Move{
				{Verb: Cut},
				{Verb: Send, What: "dm", Text: "hi: there"},
				{Verb: Release, What: "answer", As: "fail"},
				{Verb: Pass, What: "1m30s"},
			},
			Places: []string{"a.yaml:7", "a.yaml:8", "a.yaml:12", "a.yaml:13"},
		}), name)
	}
}

func TestParseNamesThePlaceAndTheCause(t *testing.T) {
	const head = "version: 1\nmoves:\n  - cut\n"
	for content, want := range map[string]string{
		"moves: []\n":                                   `a.yaml:1:1: a race file starts with "version: 1"`,
		"version: 2\nsteps: []\n":                       "a.yaml:1:10: this is version 2",
		"version: 1\n":                                  "a.yaml:1:1: a race file needs a list of moves",
		"version: 1\nline: 3\nmoves: []\n":              "a.yaml:2:7: the lines are 1 and 2",
		"version: 1\nseat: [x]\nmoves: []\n":            `a.yaml:2:8: a seat cannot be "x"`,
		"version: 1\nneeds: [batch.renwe]\nmoves: []\n": "batch.renwe",
		head + "  - jump\n":                             `a.yaml:4:5: unknown move "jump"; the moves are call, crash`,
		head + "  - 7\n":                                "a.yaml:4:5: expected a move here",
		head + "  - send\n":                             "a.yaml:4:5: send needs one of ambient, dm",
		head + "  - send: fax\n":                        `a.yaml:4:5: send cannot be "fax"`,
		head + "  - send: [dm]\n":                       "a.yaml:4:5: send takes a single value",
		head + "  - crash: now\n":                       "a.yaml:4:5: crash takes no value",
		head + "  - send: dm\n    end: finish\n":        "a.yaml:4:5: send and end are two moves",
		head + "  - send: dm\n    txt: hi\n":            `a.yaml:4:5: send has no option "txt"; it has as, text, from`,
		head + "  - {type: , text: 'see {m1}'}\n":       "{m1} is how seatcheck marks a message",
		head + "  - {end: fail, turn: 0}\n":             "must be a whole number from 1",
		head + "  - {release: hook, as: twice}\n":       `as cannot be "twice"; it is one of pass, fail`,
		head + "  - pass: 30\n":                         "a.yaml:4:5: pass takes a time with its unit",
		head + "  - pass: -1s\n":                        "a.yaml:4:5: pass takes a time with its unit",
		head + "  - pass: 4h\n  - pass: 4h\n":           "a.yaml:5:5: a race lets at most 6 hours pass",
		head + strings.Repeat("  - cut\n", 1000):        "there are 1001 moves",
	} {
		_, err := Parse("a.yaml", []byte(content))
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)))
	}
}

var anyMove = rapid.Custom(func(t *rapid.T) Move {
	m := Move{Verb: rapid.SampledFrom([]Verb{Send, Type, Pass, End, Hold, Fault, Crash}).Draw(t, "verb")}
	if words := verbs[m.Verb].words; words != nil {
		m.What = rapid.SampledFrom(words).Draw(t, "what")
	}
	switch m.Verb {
	case Send, Type:
		m.Text = rapid.String().Draw(t, "text")
	case Pass:
		m = Passing(time.Duration(rapid.IntRange(1, 100_000).Draw(t, "ms")) * time.Millisecond)
	case End:
		m.Turn = rapid.IntRange(0, 3).Draw(t, "turn")
	case Fault:
		m.On, m.Times = rapid.String().Draw(t, "on"), rapid.IntRange(0, 3).Draw(t, "times")
	}
	return m
}).Filter(func(m Move) bool { return m.validate() == nil })

func expectRoundTrip(g Gomega, r Race) {
	read, err := Parse("a.yaml", r.Marshal())
	g.Expect(err).NotTo(HaveOccurred())
	read.Places, r.Places = nil, nil
	g.Expect(read).To(Equal(r))
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		expectRoundTrip(NewWithT(t), Race{
			About: strings.TrimSpace(rapid.String().Draw(t, "about")),
			Line:  rapid.IntRange(0, 2).Draw(t, "line"),
			Moves: rapid.SliceOfN(anyMove, 1, 30).Draw(t, "moves"),
		})
	})
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sample))
	f.Fuzz(func(t *testing.T, content []byte) {
		if r, err := Parse("a.yaml", content); err == nil {
			expectRoundTrip(NewWithT(t), r)
		}
	})
}

func TestWhatARaceAsksOfItsTier(t *testing.T) {
	g := NewWithT(t)
	boot, begin := Move{Verb: Hold, What: "boot"}, Move{Verb: Start}
	g.Expect(Race{Moves: []Move{{Verb: Cut}}}.usesFake()).To(BeFalse())
	g.Expect(Race{Moves: []Move{boot}}.usesFake()).To(BeTrue())
	g.Expect(Race{Moves: []Move{boot}}.steersEarly()).To(BeFalse())
	g.Expect(Race{Seat: []Trait{NotStarted}, Moves: []Move{boot, begin}}.steersEarly()).To(BeTrue())
	g.Expect(Race{Seat: []Trait{NotStarted}, Moves: []Move{begin, boot}}.steersEarly()).To(BeFalse())
}

func TestARaceUsesTheRulesThatItNamesAndThoseOfItsMoves(t *testing.T) {
	r := Race{Needs: []suite.Rule{"batch.retry"}, Seat: []Trait{Manager}, Moves: []Move{{Verb: Cut}, {Verb: New}, {Verb: Release, What: "end", As: "drop"}}}
	NewWithT(t).Expect(r.uses()).To(Equal([]suite.Rule{"batch.reconcile", "batch.retry", "once.confirmed", "session.new"}))
}
