// Package cases is the catalogue of fidelity cases, a file for each line and topic.
package cases

import (
	"cmp"
	"slices"

	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/internal/fidelity"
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

// All returns every case, by name.
func All() (all []fidelity.Case) {
	for _, c := range slices.Concat(v1PluginCases, v1PreviewCases, v1PromptCases, v1ServerCases, v1SessionCases, v1ToolCases, v1TurnCases) {
		all = append(all, racing(c, v1Summaries, v1Catalog))
	}
	for _, c := range slices.Concat(
		v2InboxCases, v2Prompts, v2PluginCases, v2HTTP, v2Listings, v2Locations, v2Sessions, v2Histories,
		v2ToolCases, v2Permissions, v2Shells, v2Forms, v2TurnCases, v2Interrupts,
	) {
		all = append(all, racing(c, v2Usage, v2Exit, v2Catalog))
	}
	slices.SortFunc(all, func(a, b fidelity.Case) int { return cmp.Compare(a.Name, b.Name) })
	return all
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
