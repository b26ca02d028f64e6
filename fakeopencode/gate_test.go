package fakeopencode_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/seatcheck/seatcheck/fakeopencode"
	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/plugin"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
)

const wholeTurn = "stored:a taken:a finished"

func TestEachStageOfAPromptCanBeHeldApart(t *testing.T) {
	for _, tc := range []struct {
		match    control.Match
		story    string
		answered bool
		busy     bool
	}{
		{control.Match{Stage: control.StageRequest, Name: control.AliasPrompt}, "", false, false},
		{control.Match{Stage: control.StageHook, Name: control.AliasPrompt}, "", false, false},
		{control.Match{Stage: control.StageStore}, "", false, false},
		{control.Match{Stage: control.StageAnswer, Name: control.AliasPrompt}, wholeTurn, false, false},
		{control.Match{Stage: control.StageStart}, "stored:a", true, false},
		{control.Match{Stage: control.StageEnd}, "stored:a taken:a", true, true},
	} {
		t.Run(string(tc.match.Stage), func(t *testing.T) {
			onLines(t, func(t *testing.T, line int) {
				f := start(t, line, withPlugin(fakeopencode.Options{}, hooking(promptHook(line), unchanged)))
				f.hold(tc.match)
				answer := f.promptAside("a")
				// 1.x answers without waiting for the hook or the store.
				early := line == 1 && (tc.match.Stage == control.StageHook || tc.match.Stage == control.StageStore)
				equal(t, "story while held", f.story(), tc.story)
				equal(t, "answered while held", len(answer) == 1, tc.answered || early)
				equal(t, "busy while held", f.busy(), tc.busy)

				f.release(tc.match.Stage, control.Pass)
				equal(t, "status", <-answer, pick(line, 204, 200))
				equal(t, "story", f.story(), wholeTurn)
			})
		})
	}
}

func TestVerdictsOnARequest(t *testing.T) {
	const unanswered = -1
	for _, tc := range []struct {
		stage   control.Stage
		verdict control.Verdict
		status  int
		story   string
	}{
		{control.StageRequest, control.Fail, 500, ""},
		{control.StageRequest, control.Cut, 0, ""},
		{control.StageRequest, control.Drop, unanswered, ""},
		{control.StageAnswer, control.Fail, 500, wholeTurn},
		{control.StageAnswer, control.Cut, 0, wholeTurn},
		{control.StageAnswer, control.Drop, unanswered, wholeTurn},
	} {
		t.Run(string(tc.stage)+"/"+string(tc.verdict), func(t *testing.T) {
			onLines(t, func(t *testing.T, line int) {
				f := start(t, line, fakeopencode.Options{})
				f.hold(control.Match{Stage: tc.stage, Name: control.AliasPrompt})
				answer, status := f.promptAside("a"), unanswered
				if f.release(tc.stage, tc.verdict); len(answer) == 1 {
					status = <-answer
				}
				equal(t, "status", status, tc.status)
				equal(t, "story", f.story(), tc.story)
			})
		})
	}
}

func TestVerdictsOnATurn(t *testing.T) {
	for _, tc := range []struct {
		match   control.Match
		verdict control.Verdict
		story   string
		ends    int
	}{
		{control.Match{Stage: control.StageHook}, control.Fail, "refused:a", 0},
		{control.Match{Stage: control.StageStore}, control.Fail, "refused:a", 0},
		{control.Match{Stage: control.StageStart}, control.Drop, "stored:a", 0},
		{control.Match{Stage: control.StageEnd}, control.Drop, wholeTurn, 0},
		{control.Match{Stage: control.StageEvent, Name: control.AliasEnd}, control.Drop, wholeTurn, 0},
		{control.Match{Stage: control.StageEvent, Name: control.AliasEnd}, control.Twice, wholeTurn, 2},
	} {
		t.Run(string(tc.match.Stage)+"/"+string(tc.verdict), func(t *testing.T) {
			onLines(t, func(t *testing.T, line int) {
				f := start(t, line, withPlugin(fakeopencode.Options{}, hooking(promptHook(line), unchanged)))
				events := f.subscribe()
				f.hold(tc.match)
				f.promptAside("a")
				for len(must(f.Parked(t.Context()))) > 0 {
					f.release(tc.match.Stage, tc.verdict)
				}
				equal(t, "story", f.story(), tc.story)
				equal(t, "ends", len(events.ends()), tc.ends)
				equal(t, "busy", f.busy(), false)
			})
		})
	}
}

func TestAnEndCanLoseItsPosition(t *testing.T) {
	for _, match := range []control.Match{{Stage: control.StageEnd}, {Stage: control.StageEvent, Name: control.AliasEnd}} {
		onLines(t, func(t *testing.T, line int) {
			f := start(t, line, fakeopencode.Options{})
			events := f.subscribe()
			f.hold(match)
			f.prompt("a")
			f.release(match.Stage, control.Unpositioned)
			equal(t, "position", events.ends()[0].Durable, nil)
		}, 2)
	}
}

func TestAnEventIsHeldForOneSubscriberAlone(t *testing.T) {
	for _, overtake := range []bool{false, true} {
		onLines(t, func(t *testing.T, line int) {
			heard := &stream{}
			f := start(t, line, withPlugin(fakeopencode.Options{}, func(_ context.Context, host plugin.Host) error {
				host.Subscribe(func(event json.RawMessage) { heard.add(event) })
				return nil
			}))
			events := f.subscribe()
			delta := pick(line, "message.part.delta", "session.text.delta")
			must(f.Hold(t.Context(), control.Gate{Match: control.Match{Stage: control.StageEvent, Subscriber: "plugin", Name: delta}, Overtake: overtake}))
			f.prompt("a")
			equal(t, "the stream's ends", len(events.ends()), 1)
			equal(t, "the plugin has its end", len(heard.ends()) == 1, overtake)
			equal(t, "the plugin's deltas", len(heard.matching(delta)), 0)

			f.release(control.StageEvent, control.Pass)
			order := heard.types(delta, "session.idle", "execution.succeeded")
			equal(t, "the delta comes last in "+order, strings.HasSuffix(order, "delta"), overtake)
		})
	}
}

func TestASecondIdleCanFollowTheNextTurn(t *testing.T) {
	onLines(t, func(t *testing.T, line int) {
		f := start(t, line, answering(script.Step{Fail: &script.Failure{Status: 401}}))
		events := f.subscribe()
		f.hold(control.Match{Stage: control.StageSecondIdle})
		f.prompt("a")
		f.prompt("b")
		equal(t, "story", f.story(), "stored:a taken:a failed stored:b taken:b finished")
		equal(t, "ends while held", len(events.ends()), 2)
		f.release(control.StageSecondIdle, control.Pass)
		equal(t, "ends", len(events.ends()), 3)
	}, 1)
}

func TestAPromptThatMeetsAHeldEndGetsATurnOfItsOwn(t *testing.T) {
	onLines(t, func(t *testing.T, line int) {
		f := start(t, line, fakeopencode.Options{})
		gate := f.hold(control.Match{Stage: control.StageEnd})
		f.prompt("a")
		f.prompt("b")
		check(f.Open(t.Context(), gate))
		synctest.Wait()
		equal(t, "story", f.story(), "stored:a taken:a stored:b finished taken:b finished")
	})
}

func TestAHeldBootKeepsPluginsFromLoading(t *testing.T) {
	onLines(t, func(t *testing.T, line int) {
		f := serve(t, line, withPlugin(fakeopencode.Options{}, func(_ context.Context, host plugin.Host) error {
			host.Note("loaded")
			return nil
		}))
		f.hold(control.Match{Stage: control.StageBoot})
		answer := f.aside("GET", modelsPath(line), "")
		equal(t, "notes and answers while held", len(f.entries(control.KindNote))+len(answer), 0)
		f.release(control.StageBoot, control.Pass)
		equal(t, "status", <-answer, 200)
		equal(t, "notes", len(f.entries(control.KindNote)), 1)
	})
}

func modelsPath(line int) string { return pick(line, "/provider", "/api/model") }
