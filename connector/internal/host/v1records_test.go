package host

import (
	"testing"

	"github.com/seatcheck/seatcheck/connector/internal/turn"
)

func TestStoredTimesTellWhereATurnEnds(t *testing.T) {
	answer := message{kind: stepMessage, parent: "p", completed: 5, lastPart: "prt_5", outcome: turn.Finished}
	prompt := func(created int64, part string) message {
		return message{kind: promptMessage, id: "q", created: created, lastPart: part}
	}
	summary := answer
	summary.summary = true
	next := message{kind: stepMessage, parent: "q", created: 9}
	for name, c := range map[string]struct {
		messages []message
		ends     bool
	}{
		"a prompt in time":                  {[]message{answer, prompt(4, "prt_4"), next}, false},
		"a prompt afterwards":               {[]message{answer, prompt(6, "prt_6"), next}, true},
		"a tie, the prompt first":           {[]message{answer, prompt(5, "prt_4"), next}, false},
		"a tie, the answer first":           {[]message{answer, prompt(5, "prt_6"), next}, true},
		"a hook afterwards":                 {[]message{answer, prompt(4, "prt_4"), {kind: stepMessage, parent: "q", created: 9, admitted: 6}}, true},
		"a long pause":                      {[]message{answer, prompt(4, "prt_4"), {kind: stepMessage, parent: "q", created: 5 + longestPause.Milliseconds()}}, true},
		"a tool call":                       {[]message{{kind: stepMessage, completed: 5}, prompt(6, "prt_6"), next}, false},
		"an overflow":                       {[]message{{kind: stepMessage, completed: 5, outcome: turn.Stopped}, {kind: promptMessage, compacts: true}, next}, false},
		"a full context":                    {[]message{answer, {kind: promptMessage, id: "q", created: 6, compacts: true}, next}, false},
		"a summary, then OpenCode's prompt": {[]message{summary, prompt(6, "prt_6"), next}, false},
		"a summary, then the user's":        {[]message{summary, prompt(6, "prt_6"), {kind: stepMessage, parent: "q", created: 9, admitted: 6}}, true},
		"a step that died":                  {[]message{{kind: stepMessage}, next}, true},
		"a step that runs":                  {[]message{{kind: stepMessage}, prompt(6, "prt_6")}, false},
	} {
		if got := v1EndsTurn(c.messages, 0); got != c.ends {
			t.Errorf("%s: got %v, want %v", name, got, c.ends)
		}
	}
}
