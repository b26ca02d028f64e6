package fakeopencode_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode"
	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/plugin"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
)

var held = script.Step{Hold: "held"}

func TestAPromptIsAnsweredInTheMeasuredOrder(t *testing.T) {
	onLines(t, func(t *testing.T, line int) {
		f := start(t, line, fakeopencode.Options{})
		events := f.subscribe()
		f.prompt("hi")
		const summary = "updated diff message.updated"
		equal(t, "events", events.types("session.", "message."), pick(line,
			"updated message.updated message.part.updated updated busy message.updated "+summary+" busy "+
				"message.part.updated message.part.updated message.part.delta message.part.updated message.part.updated "+
				"message.updated message.updated busy idle idle "+summary,
			"inbox.enqueued execution.started instructions.updated inbox.delivered step.started "+
				"text.started text.delta text.ended step.streamed step.ended usage.updated execution.succeeded"))
		contains(t, f.ok("GET", "S/message", ""), script.DefaultReply)
		equal(t, "story", f.story(), "stored:hi taken:hi finished")
	})
}

func TestPromptsSentWhileBusyJoinTheTurn(t *testing.T) {
	onLines(t, func(t *testing.T, line int) {
		f := start(t, line, answering(held, script.Step{Text: "one"}))
		events := f.subscribe()
		f.prompt("a")
		f.prompt("b")
		f.prompt("c")
		equal(t, "busy", f.busy(), true)
		f.release(control.StageModel, control.Pass)
		equal(t, "story", f.story(), "stored:a taken:a stored:b stored:c taken:b taken:c finished")
		equal(t, "ends", len(events.ends()), 1)
	})
}

func TestWhatWaitsBehindAFailure(t *testing.T) {
	onLines(t, func(t *testing.T, line int) {
		f := start(t, line, answering(held, script.Step{Fail: &script.Failure{Status: 401}}))
		f.prompt("a")
		f.prompt("b")
		f.release(control.StageModel, control.Pass)
		equal(t, "story", f.story(), "stored:a taken:a stored:b failed"+pick(line, "", " taken:b finished"))
	})
}

func TestAnAbortKeepsThePartialTextAndParksTheRest(t *testing.T) {
	onLines(t, func(t *testing.T, line int) {
		f := start(t, line, answering(script.Step{Text: "half"}, held))
		events := f.subscribe()
		f.prompt("a")
		f.prompt("b")
		f.abort()
		contains(t, f.ok("GET", "S/message", ""), `"half"`)
		equal(t, "ends", len(events.ends()), pick(line, 2, 1))
		equal(t, "parked", len(must(f.Parked(t.Context()))), 0)
		f.prompt("c")
		equal(t, "story", f.story(), "stored:a taken:a stored:b stopped stored:c taken:b taken:c finished")
	})
}

func TestAServerErrorIsRetriedForAsLongAsOpenCodeDoes(t *testing.T) {
	onLines(t, func(t *testing.T, line int) {
		f := start(t, line, answering(script.Step{Fail: &script.Failure{Status: 500}}))
		f.prompt("a")
		time.Sleep(time.Minute)
		equal(t, "busy after a minute", f.busy(), true)
		time.Sleep(time.Minute)
		equal(t, "story", f.story(), "stored:a taken:a failed")
		equal(t, "attempts", len(f.entries(control.KindModel)), pick(line, 6, 11))
	})
}

func TestALengthStop(t *testing.T) {
	onLines(t, func(t *testing.T, line int) {
		f := start(t, line, answering(script.Step{Text: "cut"}, script.Step{Length: true}))
		f.prompt("a")
		equal(t, "story", f.story(), "stored:a taken:a "+pick(line, "length", "finished"))
	})
}

func TestAModelsBadStepFailsTheTurn(t *testing.T) {
	onLines(t, func(t *testing.T, line int) {
		f := start(t, line, fakeopencode.Options{Model: script.ModelFunc(func(context.Context, script.Request) ([]script.Step, error) {
			return []script.Step{{}}, nil
		})})
		f.prompt("a")
		contains(t, f.entries(control.KindEnded)[0].Error, "exactly one of")
	})
}

func TestASubagentRunsAWholeTurnInAChild(t *testing.T) {
	onLines(t, func(t *testing.T, line int) {
		f := start(t, line, answering(script.Step{Subagent: &script.Subagent{Prompt: "child"}}))
		f.prompt("a")
		equal(t, "parent", f.entries(control.KindSession)[1].Parent, f.session)
		equal(t, "turns", len(f.entries(control.KindEnded)), 2)
		contains(t, f.entries(control.KindTool)[0].Text, script.DefaultReply)
	})
}

func (f *fake) replyToPermission(reply string) {
	var asked struct{ Properties, Data struct{ ID string } }
	for _, entry := range f.entries(control.KindEvent) {
		if entry.Name == "permission.asked" {
			check(json.Unmarshal(entry.Data, &asked))
		}
	}
	f.ok("POST", pick(f.line, "/permission/"+asked.Properties.ID, "S/permission/"+asked.Data.ID)+"/reply", pick(f.line, `{"reply":`, `{"decision":`)+reply+"}")
}

func TestTheRepliesToAPermissionRequest(t *testing.T) {
	for reply, want := range map[string]struct {
		outcome  control.Outcome
		commands int
	}{
		`"once"`:                  {control.Finished, 1},
		`"reject"`:                {control.Stopped, 0},
		`"reject","message":"no"`: {control.Finished, 0},
	} {
		onLines(t, func(t *testing.T, line int) {
			f := start(t, line, answering(script.Step{Permission: "rm x"}))
			f.prompt("a")
			equal(t, "busy", f.busy(), true)
			f.replyToPermission(reply)
			equal(t, reply, f.entries(control.KindEnded)[0].Outcome, want.outcome)
			equal(t, "commands", len(f.entries(control.KindShell)), want.commands)
		})
	}
}

func TestTheEnvironmentPutReplacesAndChildrenDoNotInherit(t *testing.T) {
	onLines(t, func(t *testing.T, line int) {
		f := start(t, line, fakeopencode.Options{Env: []string{"PATH=/bin"}, Script: &script.Script{Rules: []script.Rule{
			{When: script.When{Subagent: new(true)}, Steps: []script.Step{{Shell: "env"}}},
			{Steps: []script.Step{{Shell: "env"}, {Subagent: &script.Subagent{Prompt: "child"}}}},
		}}})
		f.ok("PUT", "S/environment", `{"variables":{"A":"1"}}`)
		f.ok("PUT", "S/environment", `{"variables":{"B":"2"}}`)
		f.prompt("a")
		own, child := f.entries(control.KindShell)[0].Env, f.entries(control.KindShell)[1].Env
		equal(t, "the session's", own["PATH"]+own["A"]+own["B"], "2")
		equal(t, "the child's", child["PATH"]+child["A"]+child["B"], "/bin")
	}, 2)
}

func TestAShellHookIsMergedOverTheEnvironment(t *testing.T) {
	onLines(t, func(t *testing.T, line int) {
		options := answering(script.Step{Shell: "env"})
		options.Env = []string{"PATH=/bin"}
		f := start(t, line, withPlugin(options, hooking(pick(line, "shell.env", "shell.create.before"), func(payload string) (string, error) {
			return strings.Replace(payload, `"env":{`, `"env":{"A":"1"`+pick(line, "", ","), 1), nil
		})))
		f.prompt("a")
		env := f.entries(control.KindShell)[0].Env
		equal(t, "environment", env["PATH"]+" "+env["A"], "/bin 1")
	})
}

func promptHook(line int) string { return pick(line, "chat.message", "session.prompt") }

func TestAPromptHookEditsAndRefuses(t *testing.T) {
	onLines(t, func(t *testing.T, line int) {
		f := start(t, line, withPlugin(fakeopencode.Options{}, hooking(promptHook(line), func(payload string) (string, error) {
			if strings.Contains(payload, "forbidden") {
				return "", errors.New("no")
			}
			return strings.ReplaceAll(payload, "draft", "edited"), nil
		})))
		f.prompt("draft")
		equal(t, "status", <-f.promptAside("forbidden"), pick(line, 204, 500))
		equal(t, "story", f.story(), "stored:edited taken:edited finished refused:forbidden")
	})
}

func TestAPluginsToolIsCalledAndSeesTheAbort(t *testing.T) {
	onLines(t, func(t *testing.T, line int) {
		call := script.Step{Tool: &script.ToolCall{Name: "echo", Input: map[string]string{"text": "x"}}}
		aborted := make(chan struct{})
		f := start(t, line, withPlugin(answering(call, script.Step{Tool: &script.ToolCall{Name: "wait"}}), func(_ context.Context, host plugin.Host) error {
			host.SetTools([]plugin.Tool{
				{Name: "echo", Execute: func(_ context.Context, call plugin.Call) (plugin.Result, error) {
					return plugin.Result{Output: string(call.Input)}, nil
				}},
				{Name: "wait", Execute: func(ctx context.Context, _ plugin.Call) (plugin.Result, error) {
					<-ctx.Done()
					close(aborted)
					return plugin.Result{}, ctx.Err()
				}},
			})
			return nil
		}))
		f.prompt("a")
		equal(t, "output", f.entries(control.KindTool)[0].Text, `{"text":"x"}`)
		f.abort()
		<-aborted
		equal(t, "story", f.story(), "stored:a taken:a stopped")
	})
}

func TestADisposeCleansUpAndTheNextRequestSetsUpAgain(t *testing.T) {
	onLines(t, func(t *testing.T, line int) {
		calls := make(chan string, 8)
		f := start(t, line, withPlugin(fakeopencode.Options{}, func(_ context.Context, host plugin.Host) error {
			calls <- "setup"
			host.OnDispose(func(context.Context) { calls <- "cleanup" })
			return nil
		}))
		f.prompt("a")
		events := f.subscribe()
		f.ok("POST", pick(line, "/instance/dispose", "/api/location/reload"), "")
		f.prompt("b")
		synctest.Wait()
		equal(t, "calls", <-calls+" "+<-calls+" "+<-calls, "setup cleanup setup")
		equal(t, "the stream has ended", events.ended, line == 1)
	})
}

func TestAPluginThatFailsDuringItsSetupIsCleanedUp(t *testing.T) {
	onLines(t, func(t *testing.T, line int) {
		cleaning, setUp, cutShort := make(chan struct{}), make(chan struct{}), make(chan error)
		f := start(t, line, withPlugin(fakeopencode.Options{}, func(_ context.Context, host plugin.Host) error {
			host.OnDispose(func(ctx context.Context) {
				close(cleaning)
				<-setUp
				cutShort <- ctx.Err()
			})
			go host.Fail(context.DeadlineExceeded)
			<-cleaning
			return nil
		}))
		f.prompt("a")
		close(setUp)
		equal(t, "what cut the cleanup short", <-cutShort, nil)
	})
}
