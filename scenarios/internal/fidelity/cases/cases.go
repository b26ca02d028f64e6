// Package cases is the catalogue of fidelity cases, a file for each line and topic.
package cases

import (
	"cmp"
	"slices"

	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/scenarios/internal/fidelity"
)

// Short names for what every case mentions.
type (
	one    = fidelity.Case
	player = fidelity.Player
	race   = fidelity.Race
	held   = fidelity.Reply
	step   = script.Step
	object = map[string]any
)

var catalogue []fidelity.Case

func add(cases ...fidelity.Case) { catalogue = append(catalogue, cases...) }

// All returns every case, by name.
func All() []fidelity.Case {
	return slices.SortedFunc(slices.Values(catalogue), func(a, b fidelity.Case) int { return cmp.Compare(a.Name, b.Name) })
}

func say(text string) step { return step{Text: text} }

func call(tool string, input object) step {
	return step{Tool: &script.ToolCall{Name: tool, Input: input}}
}

func fail(status int) step { return step{Fail: &script.Failure{Status: status}} }

// untilAborted keeps a model call open after the steps before it were streamed.
var untilAborted = step{Hold: "until aborted"}

// stalled is a failure whose next attempt is too far off to come within a case.
func stalled(status int) step {
	return step{Fail: &script.Failure{Status: status, RetryAfter: 600}}
}

// unrecorded gets an answer off the record.
func unrecorded(p *player, path string) (answer fidelity.Answer) {
	p.Unrecorded(func() { answer = p.Get(path) })
	return answer
}
