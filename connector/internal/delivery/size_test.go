package delivery

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/seatcheck/seatcheck/connector/internal/turn"
)

// cutAt is where OpenCode cuts a tool's output.
var cutAt = Size{Bytes: 50 << 10, Lines: 2000}

// anyText has from no bytes to several pages, and from no line breaks to nothing else.
var anyText = rapid.Custom(func(t *rapid.T) string {
	piece := rapid.StringOfN(rapid.RuneFrom([]rune("\n\r\u2028a é📨")), 0, 12, -1).Draw(t, "piece")
	return strings.Repeat(piece, rapid.SampledFrom([]int{1, 90, 1000, 3000, 20_000}).Draw(t, "times"))
})

func shownIn(text string) (ids []string) {
	for _, mark := range marks.FindAllStringSubmatch(text, -1) {
		ids = append(ids, mark[1])
	}
	return ids
}

func TestPromptsAreBoundedAndShowAllInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := newBench(Config{})
		var sent, shown []string
		b.do(func() {
			b.Start([]ChannelNote{{"team", anyText.Draw(t, "description"), ""}})
			b.Tasks([]Task{{ID: "goal", Prompt: anyText.Draw(t, "task")}})
			for i, text := range rapid.SliceOfN(anyText, 0, 6).Draw(t, "texts") {
				item := durable(DM, strconv.Itoa(i))
				item.Text, sent = text+item.Text, append(sent, item.ID)
				b.Arrive(item)
			}
		})
		for submits := taken[Submit](b); len(submits) > 0; submits = taken[Submit](b) {
			text := submits[0].Text
			if !cutAt.holds(sizeOf(text)) || !utf8.ValidString(text) {
				t.Fatalf("a prompt has %+v, and is valid text: %v", sizeOf(text), utf8.ValidString(text))
			}
			shown = append(shown, shownIn(text)...)
			b.end(submits[0], turn.Finished)
		}
		if !slices.Equal(shown, sent) {
			t.Fatalf("shown %v, want %v", shown, sent)
		}
	})
}

func TestMessagesThatAlwaysFailHoldUpNoOther(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b, good, bad := newBench(Config{}), 0, map[string]bool{}
		count := rapid.IntRange(1, 40).Draw(t, "messages")
		for range rapid.IntRange(1, 3).Draw(t, "failing") {
			bad[strconv.Itoa(rapid.IntRange(0, count-1).Draw(t, "which"))] = true
		}
		b.do(func() {
			for i := range count {
				b.Arrive(durable(DM, strconv.Itoa(i)))
			}
		})
		model := func() {
			for submits := taken[Submit](b); len(submits) > 0; submits = taken[Submit](b) {
				outcome := turn.Finished
				if slices.ContainsFunc(shownIn(submits[0].Text), func(id string) bool { return bad[id] }) {
					outcome = turn.Failed
				}
				b.end(submits[0], outcome)
			}
		}
		model()
		b.pass(2*time.Minute, model)
		for _, ack := range taken[Ack](b) {
			if good++; bad[ack.Receipt.Source] {
				t.Fatalf("%s was acked", ack.Receipt.Source)
			}
		}
		if good != count-len(bad) {
			t.Fatalf("%d of %d good messages were acked", good, count-len(bad))
		}
	})
}

func TestFoldingOnlyAddsLineBreaks(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := anyText.Draw(t, "text")
		folded := fold(text)
		if strings.ReplaceAll(folded, "\n", "") != strings.ReplaceAll(text, "\n", "") || !utf8.ValidString(folded) {
			t.Fatal("the text has changed")
		}
		for line := range strings.SplitSeq(folded, "\n") {
			if len(line) > longestLine {
				t.Fatalf("a line has %d bytes", len(line))
			}
		}
	})
}

func TestALongTextWaitsUntilItCanBeSaved(t *testing.T) {
	b, long := newBench(Config{}), durable(DM, "long")
	long.Text += strings.Repeat("a line\n", 10_000)
	b.config.Save = func(string) (string, error) { return "", errors.New("the disk is full") }
	b.arrive(long, durable(DM, "short"))
	first := one[Submit](t, b)
	b.end(first, turn.Finished)
	var saved string
	b.config.Save = func(text string) (string, error) { saved = text; return "/saved", nil }
	b.wait(maxRetryDelay)
	if shown := shownIn(first.Text + one[Submit](t, b).Text); !slices.Equal(shown, []string{"short", "long"}) || saved != long.Text {
		t.Errorf("%v were shown, and %d bytes saved", shown, len(saved))
	}
}
