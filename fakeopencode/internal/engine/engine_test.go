package engine

import (
	"context"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/director"
	_ "github.com/seatcheck/seatcheck/internal/seeded"
)

func TestAWildcardMatchesAsItsRegularExpressionDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern, text := rapid.StringMatching(`[aé *?]{0,6}`).Draw(t, "pattern"), rapid.StringMatching(`[aé ]{0,6}`).Draw(t, "text")
		expression := strings.NewReplacer("*", ".*", "?", ".").Replace(pattern)
		if head, found := strings.CutSuffix(expression, " .*"); found {
			expression = head + "( .*)?"
		}
		if want := regexp.MustCompile("^" + expression + "$").MatchString(text); wildcard(pattern, text) != want {
			t.Fatalf("want %v", want)
		}
	})
}

func TestACommandLineIsSplitOnlyOutsideQuotes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		commands := rapid.SliceOfN(rapid.SampledFrom([]string{"ls -l", `echo "a;b"`, `echo 'a|\'`, `echo a\&b`, "make 2>&1", "make &>log"}), 1, 5).Draw(t, "commands")
		line := strings.Join(commands, rapid.SampledFrom([]string{";", " && ", " || ", "|", "\n", " & "}).Draw(t, "operator"))
		if got := simpleCommands(line); !slices.Equal(got, commands) {
			t.Fatalf("%q was split into %q", line, got)
		}
	})
}

func FuzzSimpleCommands(f *testing.F) {
	f.Add(`a "b; c" && d\`)
	f.Fuzz(func(t *testing.T, line string) {
		for _, command := range simpleCommands(line) {
			if len(strings.Fields(command)) == 0 || !strings.Contains(line, command) {
				t.Errorf("%q is no command of %q", command, line)
			}
		}
	})
}

func TestTheKeptConversationIsAlwaysWhatTheTranscriptSays(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e, s := New(director.New(context.Background(), nil), Settings{}), &Session{}
		var made []*Message
		t.Repeat(map[string]func(*rapid.T){
			"make": func(t *rapid.T) {
				m := e.NewMessage(s, User, "")
				m.Text, m.Restarts = m.ID, rapid.IntRange(0, 5).Draw(t, "restarts") == 0
				made = append(made, m)
			},
			"file": func(t *rapid.T) {
				if len(made) > 0 {
					i := rapid.IntRange(0, len(made)-1).Draw(t, "which")
					e.File(made[i])
					made = slices.Delete(made, i, i+1)
				}
			},
			"remove": func(t *rapid.T) {
				order := rapid.IntRange(0, e.order).Draw(t, "order")
				e.Rewrite(s, func(m *Message) bool { return m.order == order })
			},
			"": func(t *rapid.T) {
				afresh := &Session{Messages: s.Messages}
				if got, want := s.Conversation(nil), afresh.Conversation(nil); !reflect.DeepEqual(got, want) {
					t.Fatalf("got %v, want %v", got, want)
				}
			},
		})
	})
}

func TestExpandTemplate(t *testing.T) {
	for template, want := range map[string]string{
		"say $ARGUMENTS": `say a "b c" d`,
		"$2 and $1":      "b c d and a",
		"$1$9":           "a",
		"plain":          "plain\n\n" + `a "b c" d`,
	} {
		if got := ExpandTemplate(template, `a "b c" d`); got != want {
			t.Errorf("%s: got %q, want %q", template, got, want)
		}
	}
}

func TestForksAreCountedInTheTitle(t *testing.T) {
	for title, want := range map[string]string{"a": "a (fork #1)", "a (fork #9)": "a (fork #10)", "a (fork #)": "a (fork #) (fork #1)"} {
		if got := ForkTitle(title); got != want {
			t.Errorf("%q: got %q, want %q", title, got, want)
		}
	}
}
