package channel

import (
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"pgregory.net/rapid"

	_ "github.com/seatcheck/seatcheck/internal/seeded"
)

func TestCheck(t *testing.T) {
	for text, want := range map[string]struct{ pattern, channel bool }{
		"team.api-2_x": {true, true},
		"team.*.ops":   {true, false},
		"team.>":       {true, false},
		"":             {}, "team.": {}, ">.ops": {}, "te*m": {}, "#general": {}, "a b": {},
		strings.Repeat("a", maxLength+1): {},
	} {
		if pattern, channel := CheckPattern(text), Check(text); (pattern == nil) != want.pattern || (channel == nil) != want.channel {
			t.Errorf("%.20q: as a pattern %v, as a channel %v", text, pattern, channel)
		}
	}
}

func TestCoversAgreesWithTheBroker(t *testing.T) {
	patterns := rapid.StringMatching(`([ab*]\.){0,3}[ab*>]`)
	rapid.Check(t, func(t *rapid.T) {
		outer, inner := patterns.Draw(t, "outer"), patterns.Draw(t, "inner")
		if got, want := Covers(outer, inner), server.SubjectMatchesFilter(inner, outer); got != want {
			t.Errorf("Covers(%q, %q) = %v", outer, inner, got)
		}
	})
}
