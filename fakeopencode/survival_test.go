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
