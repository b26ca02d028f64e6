package fakeopencode_test

import (
	"encoding/json"
	"testing"

	"github.com/seatcheck/seatcheck/fakeopencode"
	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
)

// replacing has a hook return the payload, whatever it is given.
func replacing(options fakeopencode.Options, hook, payload string) fakeopencode.Options {
	return withPlugin(options, hooking(hook, func(string) (string, error) { return payload, nil }))
}

func TestAHookThatDeletesAToolsInputFailsTheCall(t *testing.T) {
	onLines(t, func(t *testing.T, line int) {
		f := start(t, line, replacing(answering(script.Step{Shell: "ls"}), "tool.execute.before", `{"tool":"shell"}`))
		f.prompt("a")
		contains(t, f.entries(control.KindTool)[0].Error, "Expected object")
		equal(t, "story", f.story(), wholeTurn)
	}, 2)
}

func TestASessionWithAStagedRevertCanGoWhileAHookWaits(t *testing.T) {
	onLines(t, func(t *testing.T, line int) {
		f := start(t, line, withPlugin(fakeopencode.Options{}, hooking("session.prompt", unchanged)))
		f.prompt("a")
		first := must(json.Marshal(map[string]string{"messageID": f.entries(control.KindStored)[0].Prompt}))
		f.ok("POST", "S/revert/stage", string(first))
		f.hold(control.Match{Stage: control.StageHook})
		answered := f.promptAside("b")
		f.ok("DELETE", "S", "")
		f.release(control.StageHook, control.Pass)
		equal(t, "the prompt has an answer", <-answered != 0, true)
	}, 2)
}

const summarize = `{"providerID":"fake","modelID":"scripted"}`

func TestASummaryThatCallsAToolEnds(t *testing.T) {
	onLines(t, func(t *testing.T, line int) {
		always := script.Rule{Times: 3, Steps: []script.Step{{Tool: &script.ToolCall{Name: "any"}}}}
		f := start(t, line, fakeopencode.Options{Script: &script.Script{Rules: []script.Rule{always}}})
		f.ok("POST", "S/summarize", summarize)
		equal(t, "model calls", len(f.entries(control.KindModel)), 1)
	}, 1)
}

func TestASummaryHasAllThatTheMessagesHookLeaves(t *testing.T) {
	onLines(t, func(t *testing.T, line int) {
		f := start(t, line, withPlugin(fakeopencode.Options{}, hooking("experimental.chat.messages.transform", unchanged)))
		f.ok("POST", "S/summarize", summarize)
		f.open()
		f.prompt("a")
		f.ok("POST", "S/summarize", summarize)
		contains(t, string(f.entries(control.KindModel)[2].Data), script.DefaultReply)
	}, 1)
}

func TestAnEmptiedSystemPromptCanBeReused(t *testing.T) {
	onLines(t, func(t *testing.T, line int) {
		f := start(t, line, replacing(fakeopencode.Options{}, "experimental.chat.system.transform", `{"output":{"system":[]}}`))
		f.inject(control.Fault{Name: control.ReusedSystemArray})
		for range 2 {
			f.ok("POST", "S/message", `{"system":"own","parts":[{"type":"text","text":"a"}]}`)
		}
		equal(t, "story", f.story(), wholeTurn+" "+wholeTurn)
	}, 1)
}

func TestACommandsHookCanLeaveAHoleInItsParts(t *testing.T) {
	onLines(t, func(t *testing.T, line int) {
		options := replacing(fakeopencode.Options{}, "command.execute.before", `{"output":{"parts":[null,{"type":"text","text":"a"}]}}`)
		f := start(t, line, withPlugin(options, hooking("chat.message", unchanged)))
		f.ok("POST", "S/command", `{"command":"init","arguments":""}`)
		equal(t, "story", f.story(), wholeTurn)
	}, 1)
}
