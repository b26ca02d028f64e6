package fakeopencode_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode"
	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/plugin"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
)

// A trial plays a fault's story and returns what a client would see of it.
type trial struct {
	fault   control.Fault
	lines   []int
	options func(line int) fakeopencode.Options
	play    func(f *fake) any
	// healthy and faulty are what play returns without the fault and with it.
	healthy, faulty any
}

// TestEveryFault plays each fault's story twice, so that the fault must be what changes it.
func TestEveryFault(t *testing.T) {
	for _, name := range control.FaultNames() {
		t.Run(string(name), func(t *testing.T) {
			trial, found := trials[name]
			if !found {
				t.Fatal("the fault has no trial")
			}
			trial.fault.Name = name
			onLines(t, func(t *testing.T, line int) {
				equal(t, "without the fault", trial.run(t, line), trial.healthy)
				equal(t, "with the fault", trial.run(t, line, trial.fault), trial.faulty)
			}, trial.lines...)
		})
	}
}

func (tr trial) run(t *testing.T, line int, faults ...control.Fault) any {
	var options fakeopencode.Options
	if tr.options != nil {
		options = tr.options(line)
	}
	f := serve(t, line, options)
	for _, fault := range faults {
		f.inject(fault)
	}
	f.open()
	return tr.play(f)
}

func scripted(steps ...script.Step) func(int) fakeopencode.Options {
	return func(int) fakeopencode.Options { return answering(steps...) }
}

func plugged(setup func(line int) pluginFunc) func(int) fakeopencode.Options {
	return func(line int) fakeopencode.Options { return withPlugin(fakeopencode.Options{}, setup(line)) }
}

// endsOf counts the ends that a subscriber sees of those prompts.
func endsOf(prompts ...string) func(*fake) any {
	return func(f *fake) any {
		events := f.subscribe()
		for _, text := range prompts {
			f.prompt(text)
		}
		return len(events.ends())
	}
}

// noted tells whether a note holds the text after a prompt and a wait.
func noted(text string) func(*fake) any {
	return func(f *fake) any {
		f.promptAside("a")
		time.Sleep(time.Minute)
		for _, note := range f.entries(control.KindNote) {
			if strings.Contains(note.Text, text) {
				return true
			}
		}
		return false
	}
}

// storyAtAnswer is how far a prompt has come when its answer is written.
func storyAtAnswer(f *fake) any {
	<-f.promptAside("a")
	var kinds []string
	for _, entry := range f.entries(control.KindStored, control.KindEnded, control.KindAnswer) {
		if entry.Alias == control.AliasPrompt {
			break
		}
		if entry.Kind != control.KindAnswer {
			kinds = append(kinds, string(entry.Kind))
		}
	}
	time.Sleep(time.Second)
	equal(f.t, "story", f.story(), wholeTurn)
	return strings.Join(kinds, " ")
}

var promptHooker = plugged(func(line int) pluginFunc { return hooking(promptHook(line), unchanged) })

var trials = map[control.FaultName]trial{
	control.StrandedPrompt: {
		options: scripted(held, script.Step{Text: "x"}),
		play: func(f *fake) any {
			f.prompt("a")
			f.prompt("b")
			f.release(control.StageModel, control.Pass)
			f.prompt("c")
			return strings.TrimPrefix(f.story(), "stored:a taken:a stored:b ")
		},
		healthy: "taken:b finished stored:c taken:c finished", faulty: "finished stored:c taken:b taken:c finished",
	},
	control.AcceptedNotRun: {
		fault:   control.Fault{Times: 1},
		play:    func(f *fake) any { f.prompt("a"); f.prompt("b"); return f.story() },
		healthy: wholeTurn + " stored:b taken:b finished", faulty: "stored:a stored:b taken:a taken:b finished",
	},
	control.AnswerBeforeStore: {play: storyAtAnswer, healthy: "stored", faulty: ""},
	control.EndBeforeAnswer:   {play: storyAtAnswer, healthy: "stored", faulty: "stored ended"},
	control.StaleStatus:       {play: func(f *fake) any { f.prompt("a"); return f.busy() }, healthy: false, faulty: true},
	control.LateSecondIdle: {
		lines: []int{1}, fault: control.Fault{Times: 1}, options: scripted(script.Step{Fail: &script.Failure{Status: 401}}),
		play: func(f *fake) any {
			events := f.subscribe()
			f.prompt("a")
			before := len(events.ends())
			f.hold(control.Match{Stage: control.StageStart})
			f.prompt("b")
			return [2]int{before, len(events.ends())}
		},
		healthy: [2]int{2, 2}, faulty: [2]int{1, 2},
	},
	control.EndWithoutEvent: {
		play:    func(f *fake) any { return [3]any{endsOf("a")(f), f.busy(), f.entries(control.KindEnded)[0].Outcome} },
		healthy: [3]any{1, false, control.Finished}, faulty: [3]any{0, false, control.Failed},
	},
	control.SwappedEvents: {
		play: func(f *fake) any {
			f.prompt("a")
			for _, entry := range f.entries(control.KindEvent) {
				if entry.Name == "session.text.started" || strings.Contains(string(entry.Data), `"type":"text","text":""`) {
					return "opened"
				} else if strings.HasSuffix(entry.Name, ".delta") {
					break
				}
			}
			return "delta"
		},
		healthy: "opened", faulty: "delta",
	},
	control.StreamGap: {
		fault: control.Fault{Subscriber: "stream:1"},
		play: func(f *fake) any {
			first, second := f.subscribe(), f.subscribe()
			f.prompt("a")
			check(f.Heal(f.t.Context(), control.StreamGap))
			f.prompt("b")
			return [2]int{len(first.ends()), len(second.ends())}
		},
		healthy: [2]int{2, 2}, faulty: [2]int{1, 2},
	},
	control.StreamCut: {
		fault: control.Fault{On: control.AliasEnd},
		play: func(f *fake) any {
			events := f.subscribe()
			f.prompt("a")
			return [2]any{len(events.ends()), events.ended}
		},
		healthy: [2]any{1, false}, faulty: [2]any{0, true},
	},
	control.InitDeadlock: {
		lines: []int{2}, // On 1.x such a plugin deadlocks with no fault.
		options: plugged(func(int) pluginFunc {
			return func(ctx context.Context, host plugin.Host) error {
				host.Handler().ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, "GET", "/api/config", nil))
				return nil
			}
		}),
		play: noted("GET /api/config is stuck: it waits for the plugin test"), healthy: false, faulty: true,
	},
	control.WrongLineExport: {
		options: promptHooker,
		play: func(f *fake) any {
			return [3]any{noted("test failed to load")(f), len(f.entries(control.KindHook)), f.story()}
		},
		healthy: [3]any{false, 1, wholeTurn}, faulty: [3]any{true, 0, wholeTurn},
	},
	control.RefusedHook: {options: promptHooker, play: noted("refused the hook"), healthy: false, faulty: true},
	control.NoDispose: {
		options: plugged(func(int) pluginFunc {
			return func(_ context.Context, host plugin.Host) error {
				host.OnDispose(func(context.Context) { host.Note("cleaned up") })
				return nil
			}
		}),
		play: func(f *fake) any {
			f.prompt("a")
			f.ok("POST", pick(f.line, "/instance/dispose", "/api/location/reload"), "")
			return noted("cleaned up")(f)
		},
		healthy: true, faulty: false,
	},
	control.EndlessRetry: {
		options: scripted(script.Step{Fail: &script.Failure{Status: 429}}),
		play:    func(f *fake) any { f.prompt("a"); time.Sleep(time.Hour); return f.busy() },
		healthy: false, faulty: true,
	},
	control.ReplayedEnd: {play: endsOf("a", "b"), healthy: 2, faulty: 3},
	control.UnpositionedEnd: {
		lines:   []int{2},
		play:    func(f *fake) any { events := f.subscribe(); f.prompt("a"); return events.ends()[0].Durable == nil },
		healthy: false, faulty: true,
	},
	control.ReusedSystemArray: {
		options: plugged(func(line int) pluginFunc {
			return hooking(pick(line, "experimental.chat.system.transform", "session.context"), func(payload string) (string, error) {
				return strings.Replace(payload, `"system":[`, `"system":[`+pick(line, `"MARK",`, `{"type":"text","text":"MARK"},`), 1), nil
			})
		}),
		play: func(f *fake) any {
			f.prompt("a")
			f.prompt("b")
			return strings.Count(f.entries(control.KindModel)[1].Text, "MARK")
		},
		healthy: 1, faulty: 2,
	},
	control.NoEnvironmentRoute: {
		lines:   []int{2},
		play:    func(f *fake) any { return <-f.aside("PUT", "S/environment", `{"variables":{}}`) },
		healthy: 204, faulty: 404,
	},
	control.SlowBootstrap: {
		play: func(f *fake) any {
			f.prompt("a")
			first := f.entries(control.KindRequest, control.KindEnded)
			return first[len(first)-1].Time.Sub(first[0].Time)
		},
		healthy: time.Duration(0), faulty: 70 * time.Second,
	},
	control.FailedRequest: {
		fault:   control.Fault{On: control.AliasPrompt},
		play:    func(f *fake) any { return [2]any{<-f.promptAside("a") == 500, f.story()} },
		healthy: [2]any{false, wholeTurn}, faulty: [2]any{true, ""},
	},
	control.UnansweredRequest: {
		fault:   control.Fault{On: control.AliasPrompt},
		play:    func(f *fake) any { return [2]any{len(f.promptAside("a")), f.story()} },
		healthy: [2]any{1, wholeTurn}, faulty: [2]any{0, wholeTurn},
	},
}

func TestAReplayedEndKeepsItsPosition(t *testing.T) {
	onLines(t, func(t *testing.T, line int) {
		f := start(t, line, fakeopencode.Options{})
		events := f.subscribe()
		contains(t, f.ReplayEnd(t.Context(), f.session).Error(), "has not ended a turn")
		f.prompt("a")
		check(f.ReplayEnd(t.Context(), f.session))
		synctest.Wait()
		equal(t, "position", events.ends()[1].Durable.Seq, events.ends()[0].Durable.Seq)
	}, 2)
}

func TestCloseEndsAHookInTheMiddleAndSkipsTheCleanup(t *testing.T) {
	for _, gently := range []bool{false, true} {
		onLines(t, func(t *testing.T, line int) {
			var cut, cleaned atomic.Bool
			f := start(t, line, withPlugin(fakeopencode.Options{}, func(_ context.Context, host plugin.Host) error {
				host.OnDispose(func(context.Context) { cleaned.Store(true) })
				_, err := host.Hook(promptHook(line), func(ctx context.Context, _ json.RawMessage) (json.RawMessage, error) {
					<-ctx.Done()
					cut.Store(true)
					return nil, errors.New("cut")
				})
				return err
			}))
			f.promptAside("a")
			if gently {
				check(f.Shutdown(t.Context()))
			} else {
				check(f.Close())
			}
			synctest.Wait()
			equal(t, "the hook was cut", cut.Load(), true)
			equal(t, "cleaned up", cleaned.Load(), gently && line == 2)
			equal(t, "story", f.story(), "")
		})
	}
}

func TestHealingEndsAStaleStatus(t *testing.T) {
	onLines(t, func(t *testing.T, line int) {
		f := start(t, line, fakeopencode.Options{})
		f.inject(control.Fault{Name: control.StaleStatus})
		f.prompt("a")
		equal(t, "busy", f.busy(), true)
		check(f.Heal(t.Context(), control.StaleStatus))
		equal(t, "busy after healing", f.busy(), false)
	})
}
