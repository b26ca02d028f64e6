package script

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/google/jsonschema-go/jsonschema"
	"pgregory.net/rapid"

	_ "github.com/seatcheck/seatcheck/internal/seeded"
	"github.com/seatcheck/seatcheck/internal/testtools"
	"github.com/seatcheck/seatcheck/internal/yamlfile"
)

func TestABadScriptIsRefusedWithItsPlaceAndCause(t *testing.T) {
	const rule = "version: 1\nrules:\n  - steps:\n"
	for text, want := range map[string]string{
		"rules: []":                                            `s.yaml:1:1: a script starts with "version: 1"`,
		"version: 2\nacts: []":                                 `s.yaml:1:10: a script starts with "version: 1"`,
		"version: 1\nrule: []":                                 `s.yaml:2:1: unknown field "rule"`,
		"version: 1\nremote: http://model.invalid":             "s.yaml:2:9: \"http://model.invalid\" is not an http URL on loopback",
		"version: 1\ngates:\n  - stage: middle":                `s.yaml:3:5: unknown stage "middle"`,
		"version: 1\ngates:\n  - {stage: end, overtake: true}": "s.yaml:3:6: overtake and subscriber apply only to stage event",
		"version: 1\nfaults:\n  - name: gremlin":               `s.yaml:3:5: unknown fault "gremlin"`,
		"version: 1\nrules:\n  - when: {matches: '('}":         "s.yaml:3:21: error parsing regexp",
		rule: "a rule needs at least one step",
		"version: 1\nfaults: [{name: slow-bootstrap, seconds: .nan}]": "seconds is a number up to",
		rule + "    - txet: a":                             `s.yaml:4:7: unknown field "txet"`,
		rule + "    - text: a\n      shell: b":             "s.yaml:4:7: a step has exactly one of",
		rule + "    - fail: {status: 200}":                 "s.yaml:4:7: a failure's status is 400 to 599",
		rule + "    - tool: {name: a, input: .inf}":        "s.yaml:4:7: the tool's input is not JSON",
		rule + "    - shell: a\n      parallel: true":      "s.yaml:4:7: parallel joins",
		rule + "    - fail: {status: 400}\n    - text: a":  "s.yaml:5:7: this step is never reached",
		rule + "    - text: a\n    - fail: {status: 400}":  "s.yaml:5:7: a provider cannot fail with a status",
		rule + "    - " + strings.Repeat("[", 100):         "nested deeper than the limit",
		rule + "    - text: " + strings.Repeat("a", 2<<20): "limit",
	} {
		if _, err := Parse("s.yaml", []byte(text)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.60q:\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestGeneratedSchema(t *testing.T) {
	schema, err := Schema()
	if err != nil {
		t.Fatal(err)
	}
	testtools.Generated(t, "docs/script.schema.json", string(schema)+"\n")
}

func TestTheSampleScriptsFitTheSchema(t *testing.T) {
	data, _ := Schema()
	var schema jsonschema.Schema
	if err := json.Unmarshal(data, &schema); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	samples, _ := filepath.Glob(filepath.Join(testtools.Root(t), "fixtures/scripts/*.yaml"))
	if err != nil || len(samples) == 0 {
		t.Fatal("no schema or no samples:", err)
	}
	for _, path := range samples {
		if _, err := Read(path); err != nil {
			t.Error(err)
		}
		text, _ := yamlfile.Text(path)
		var value any
		if err := yaml.Unmarshal([]byte(text), &value); err != nil {
			t.Fatal(err)
		}
		if err := resolved.Validate(value); err != nil {
			t.Errorf("%s: %v", path, err)
		}
	}
}

// replies plays a script against prompts, and names the first step of each model call.
func replies(t *testing.T, s *Script, requests ...Request) string {
	t.Helper()
	model, err := s.Model()
	if err != nil {
		t.Fatal(err)
	}
	var said []string
	for _, request := range requests {
		steps, _ := model.Respond(t.Context(), request)
		if steps[0].Fail != nil {
			said = append(said, fmt.Sprint(steps[0].Fail.Status))
		} else {
			said = append(said, steps[0].Text+steps[0].Shell)
		}
	}
	return strings.Join(said, "|")
}

func asking(session string, texts ...string) Request {
	request := Request{Session: session, Model: "a/b"}
	for _, text := range texts {
		request.Messages = append(request.Messages, Message{Role: User, Text: text})
	}
	return request
}

func TestTheFirstRuleThatMatchesTheLatestPromptAnswers(t *testing.T) {
	rule := func(when When, times int, text string) Rule { return Rule{when, times, []Step{{Text: text}}} }
	child, other := asking("4", "x"), asking("5", "x")
	child.Parent, other.Model = "1", "c/d"
	got := replies(t, &Script{Rules: []Rule{
		rule(When{Contains: "cat"}, 1, "once"),
		rule(When{Matches: `^c.t$`}, 0, "pattern"),
		rule(When{Subagent: new(true)}, 0, "child"),
		rule(When{Model: "c/d"}, 0, "model"),
	}}, asking("1", "cat"), asking("1", "cat", "cat"), asking("2", "cat", "dog"), child, other)
	if want := "once|pattern|" + DefaultReply + "|child|model"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestEachSessionKeepsItsPlaceThroughToolsRetriesAndContinuations(t *testing.T) {
	one, two, continued := asking("1", "go"), asking("2", "go"), asking("1", "go", ContinuePrefix)
	got := replies(t, &Script{Rules: []Rule{{Steps: []Step{
		{Shell: "ls"}, {Fail: &Failure{Status: 500, Times: 2}}, {Text: "cut"}, {Length: true}, {Text: "rest"},
	}}}}, one, two, one, one, one, continued)
	if want := "ls|ls|500|500|cut|rest"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func validSteps(t *rapid.T) []Step {
	text := rapid.StringN(1, 8, -1)
	var steps []Step
	for range rapid.IntRange(1, 8).Draw(t, "steps") {
		step := rapid.SampledFrom([]Step{
			{Text: text.Draw(t, "text")}, {Reasoning: "r"}, {Shell: "s"}, {Shell: "p", Parallel: true}, {Hold: "h"}, {Length: true},
			{Subagent: &Subagent{Prompt: "c"}}, {Fail: &Failure{Status: 500, Times: 1}},
		}).Draw(t, "step")
		if checkPlace(steps, step) == nil {
			steps = append(steps, step)
		}
	}
	return append(steps, Step{Text: "end"})
}

func TestModelCallsPlayEveryStepOnceAndInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		steps := validSteps(t)
		model, _ := (&Script{Rules: []Rule{{Steps: steps}}}).Model()
		var played []Step
		for len(played) < len(steps) {
			call, _ := model.Respond(context.Background(), asking("1", "go"))
			played = append(played, call...)
		}
		if !reflect.DeepEqual(played, steps) {
			t.Fatalf("played %v", played)
		}
	})
}

func TestAScriptSurvivesItsStoredForm(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		written := &Script{Rules: []Rule{{Steps: validSteps(t)}}}
		data, _ := written.Marshal()
		if read, err := Parse("s", data); !reflect.DeepEqual(read, written) {
			t.Fatalf("%s was read as %v, %v", data, read, err)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("version: 1\nrules:\n  - when: {contains: a}\n    steps: [{tool: {name: a, input: {b: [1]}}}, {text: c}]\ngates: [{stage: end}]")
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := Parse("s", []byte(text))
		if err != nil {
			return
		}
		if _, err := parsed.Model(); err != nil {
			t.Errorf("a script that was read cannot be played: %v", err)
		}
	})
}

func TestAPromptThatAPluginMovesKeepsItsPlaceInTheRule(t *testing.T) {
	prompt := Message{ID: "msg_2", Role: User, Text: "b"}
	whole, pruned := asking("s", "a"), asking("s")
	whole.Messages, pruned.Messages = append(whole.Messages, prompt), []Message{prompt}
	if got := replies(t, &Script{Rules: []Rule{{Steps: []Step{{Shell: "ls"}, {Text: "done"}}}}}, whole, pruned); got != "ls|done" {
		t.Errorf("got %s", got)
	}
}

func TestARemoteModelFollowsNoRedirect(t *testing.T) {
	far := httptest.NewServer(http.RedirectHandler("/elsewhere", http.StatusTemporaryRedirect))
	defer far.Close()
	if _, err := (Remote{URL: far.URL}).Respond(t.Context(), Request{}); !strings.Contains(fmt.Sprint(err), "307") {
		t.Errorf("got %v", err)
	}
}

func TestATextThatLooksLikeANumberStaysAsWritten(t *testing.T) {
	s, err := Parse("s.yaml", []byte("version: 1\nrules:\n  - when: {contains: 007}\n    steps: [{text: 1.10}, {tool: {name: a, input: {text: 5}}}]"))
	if err != nil {
		t.Fatal(err)
	}
	rule := s.Rules[0]
	if got, _ := json.Marshal([]any{rule.When.Contains, rule.Steps[0].Text, rule.Steps[1].Tool.Input}); string(got) != `["007","1.10",{"text":5}]` {
		t.Errorf("got %s", got)
	}
}
