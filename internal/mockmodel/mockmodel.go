// Package mockmodel serves a [script.Model] to real OpenCode as a streaming
// OpenAI-compatible endpoint, so that one model drives the real server and the
// fake alike.
//
// Two steps mean less here than in the fake, which can be steered from outside.
// A hold lasts until OpenCode aborts the call, and a permission step asks only
// if OpenCode's own rules say so.
package mockmodel

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/tidwall/gjson"

	"github.com/seatcheck/seatcheck/fakeopencode/script"
)

// maxRequestBytes bounds one conversation.
const maxRequestBytes = 64 << 20

// Handler answers chat completions, on any path, for OpenCode's line 1 or 2.
// It names sessions [script.Title] without asking the model.
func Handler(line int, model script.Model) http.Handler {
	return &endpoint{line: line, model: model}
}

type endpoint struct {
	line  int
	model script.Model
	calls atomic.Int64 // tool calls so far, which numbers their ids
}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// Reading to the end is what lets the server notice an aborted call.
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	var completion completionRequest
	if err == nil {
		err = json.Unmarshal(body, &completion)
	}
	if err != nil {
		refuse(w, script.Failure{Status: http.StatusBadRequest, Message: err.Error()})
		return
	}

	steps := []script.Step{{Text: script.Title}}
	request := completion.translate(r.Header)
	if !asksForTitle(request) {
		if steps, err = e.model.Respond(r.Context(), request); err != nil {
			refuse(w, script.Failure{Status: http.StatusBadRequest, Message: err.Error()})
			return
		}
	}
	// A status cannot follow a stream, so a failure replaces the whole answer.
	if i := slices.IndexFunc(steps, func(s script.Step) bool { return s.Fail != nil }); i >= 0 {
		refuse(w, *steps[i].Fail)
		return
	}
	e.stream(w, r, describeCommands(steps, request.Tools))
}

// describeCommands gives each command the description that the shell tool of 1.17 requires.
func describeCommands(steps []script.Step, tools []script.Tool) []script.Step {
	required := slices.ContainsFunc(tools, func(tool script.Tool) bool {
		return tool.Name == "bash" && gjson.GetBytes(tool.Schema, `required.#(=="description")`).Exists()
	})
	steps = slices.Clone(steps)
	for i, step := range steps {
		if command := cmp.Or(step.Shell, step.Permission); required && command != "" {
			steps[i] = script.Step{Tool: &script.ToolCall{Name: "bash", Input: map[string]string{"command": command, "description": command}}}
		}
	}
	return steps
}

func refuse(w http.ResponseWriter, failure script.Failure) {
	w.Header().Set("Content-Type", "application/json")
	if failure.RetryAfter > 0 {
		w.Header().Set("Retry-After", failure.RetryAfterHeader())
	}
	w.WriteHeader(failure.Status)
	_, _ = io.WriteString(w, failure.Body()) // OpenCode has gone if this fails.
}

func (e *endpoint) stream(w http.ResponseWriter, r *http.Request, steps []script.Step) {
	w.Header().Set("Content-Type", "text/event-stream")
	finish, calls := "", 0
	for _, step := range steps {
		switch call := step.Call(e.line); {
		case call != nil:
			arguments, _ := json.Marshal(call.Input) // A step's input encodes, by its contract.
			send(w, choice{Delta: delta{ToolCalls: []toolCall{{
				Index:    calls,
				ID:       "call_" + strconv.FormatInt(e.calls.Add(1), 10),
				Type:     "function",
				Function: function{Name: call.Name, Arguments: string(arguments)},
			}}}})
			finish, calls = "tool_calls", calls+1
		case step.Hold != "":
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
			return
		case step.Length:
			finish = "length"
		default:
			send(w, choice{Delta: delta{Content: step.Text, Reasoning: step.Reasoning}})
		}
	}
	send(w, choice{FinishReason: cmp.Or(finish, "stop")})
	_, _ = io.WriteString(w, "data: [DONE]\n\n")
}
