package fakeopencode_test

import (
	"fmt"
	"regexp"
	"testing"
	"testing/synctest"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
)

// Twins are two histories that ask different things of a connector.
type twins struct {
	lines []int
	play  [2]func(*fake)
}

var (
	answers = script.Step{Text: "done"}
	refuses = script.Step{Fail: &script.Failure{Status: 401}}
	atEnd   = control.Match{Stage: control.StageEnd}
)

// calls has each of the next model calls wait for a release, and then take its step.
func (f *fake) calls(steps ...script.Step) {
	loaded := &script.Script{}
	for _, step := range steps {
		loaded.Rules = append(loaded.Rules, script.Rule{Times: 1, Steps: []script.Step{{Hold: "call"}, step}})
	}
	check(f.Load(f.t.Context(), loaded))
}

func (f *fake) let(stages ...control.Stage) {
	for _, stage := range stages {
		f.release(stage, "")
	}
}

// twoTurnsOrOne has a prompt pass its hooks during a turn, and be stored after that turn's last step.
func twoTurnsOrOne(pause time.Duration) twins {
	play := func(order ...control.Stage) func(*fake) {
		return func(f *fake) {
			f.calls(answers, refuses)
			f.hold(control.Match{Stage: control.StageEvent})
			f.prompt("a")
			f.hold(control.Match{Stage: control.StageStore})
			f.prompt("b")
			must(f.Hold(f.t.Context(), control.Gate{Match: atEnd, Times: 1}))
			f.let(control.StageModel)
			f.let(order[0])
			time.Sleep(pause)
			f.let(order[1], control.StageModel)
		}
	}
	return twins{lines: []int{1}, play: [2]func(*fake){play(control.StageEnd, control.StageStore), play(control.StageStore, control.StageEnd)}}
}

// twoPromptsInATurn has a turn that answers the later of two prompts, and then one that fails.
func twoPromptsInATurn(f *fake) {
	f.calls(answers, answers, refuses)
	f.prompt("a")
	f.prompt("b")
	f.prompt("c")
	f.let(control.StageModel, control.StageModel)
	f.prompt("d")
	f.let(control.StageModel)
}

// overtaken has a prompt wait at a stage while a later one is answered, unheard. Then a turn fails.
func overtaken(stage control.Stage) func(*fake) {
	return func(f *fake) {
		f.calls(answers, refuses)
		f.hold(control.Match{Stage: control.StageEvent})
		must(f.Hold(f.t.Context(), control.Gate{Match: control.Match{Stage: stage}, Times: 1}))
		f.prompt("a")
		f.prompt("b")
		f.let(control.StageModel, stage)
		f.prompt("c")
		f.let(control.StageModel)
	}
}

func unrecorded(f *fake) {
	f.calls(refuses)
	f.hold(control.Match{Stage: control.StageEvent})
	f.hold(control.Match{Stage: control.StageSecondIdle})
	f.prompt("a")
}

// excused has twins for each excuse of package invariant that rests on what a connector cannot see.
var excused = map[string]twins{
	"stale-end": {lines: []int{1}, play: [2]func(*fake){
		func(f *fake) {
			f.prompt("a")
			f.hold(atEnd)
			f.prompt("b")
			check(f.ReplayEnd(f.t.Context(), f.session))
		},
		func(f *fake) {
			f.prompt("a")
			f.hold(atEnd)
			f.prompt("b")
			f.inject(control.Fault{Name: control.StaleStatus})
			f.hold(control.Match{Stage: control.StageEvent, Name: "session.updated"})
			f.let(control.StageEnd)
		},
	}},
	"hidden-stop": {lines: []int{1}, play: [2]func(*fake){
		func(f *fake) { unrecorded(f); f.abort() },
		func(f *fake) { unrecorded(f); f.let(control.StageModel) },
	}},
	"hidden-end":              twoTurnsOrOne(0),
	"hidden-end with a pause": twoTurnsOrOne(50 * time.Second),
	"hidden-host": {lines: []int{1}, play: [2]func(*fake){
		func(f *fake) { f.hold(atEnd); f.prompt("a") },
		func(f *fake) {
			f.hold(control.Match{Stage: control.StageEvent, Name: control.AliasEnd})
			f.inject(control.Fault{Name: control.StaleStatus})
			f.prompt("a")
		},
	}},
	"passed-over": {lines: []int{1}, play: [2]func(*fake){
		twoPromptsInATurn,
		func(f *fake) { f.inject(control.Fault{Name: control.StrandedPrompt, Times: 1}); twoPromptsInATurn(f) },
	}},
	"passed-over unheard": {lines: []int{1}, play: [2]func(*fake){overtaken(control.StageStart), overtaken(control.StageStore)}},
	"stranded-prompt": {play: [2]func(*fake){
		func(f *fake) { f.hold(control.Match{Stage: control.StageStart}); f.prompt("a") },
		func(f *fake) { f.inject(control.Fault{Name: control.AcceptedNotRun}); f.prompt("a") },
	}},
}

var anyID = regexp.MustCompile(`\b(ses|msg|prt|evt)_\w+`)

// tokenCount is a provider's own figure. A connector cannot know what it should have been.
var tokenCount = regexp.MustCompile(`"(total|input)":\d+`)

// sight is what a connector learns by listening and reading: the events so far, the busy sessions and the stored messages.
func (f *fake) sight(events *stream) string {
	synctest.Wait()
	numbers := map[string]int{}
	all := fmt.Sprint(events.types(""), "\nbusy: ", f.busy(), "\n", f.ok("GET", "S/message", ""))
	all = tokenCount.ReplaceAllString(all, "")
	return anyID.ReplaceAllStringFunc(all, func(id string) string {
		if numbers[id] == 0 {
			numbers[id] = len(numbers) + 1
		}
		return fmt.Sprint("id", numbers[id])
	})
}

func TestTwinHistoriesLookTheSame(t *testing.T) {
	for excuse, pair := range excused {
		t.Run(excuse, func(t *testing.T) {
			sights, truths := map[int][]string{}, map[int][]string{}
			for _, play := range pair.play {
				onLines(t, func(t *testing.T, line int) {
					f := start(t, line, answering(answers))
					events := f.subscribe()
					play(f)
					sights[line] = append(sights[line], f.sight(events))
					soFar := f.story()
					for gate := 1; f.Open(t.Context(), gate) == nil; gate++ {
						synctest.Wait()
					}
					truths[line] = append(truths[line], soFar+", and then "+f.story())
				}, pair.lines...)
			}
			for line, sight := range sights {
				equal(t, "the second twin", sight[1], sight[0])
				if truth := truths[line]; truth[0] == truth[1] {
					t.Errorf("the twins are one history: %s", truth[0])
				}
			}
		})
	}
}
