package v1

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
)

var builtinTools = []string{"bash", "edit", "glob", "grep", "question", "read", "skill", "task", "todowrite", "webfetch", "write"}

type toolState struct {
	Status   string          `json:"status"`
	Input    json.RawMessage `json:"input"`
	Raw      *string         `json:"raw,omitempty"`
	Output   *string         `json:"output,omitempty"`
	Error    string          `json:"error,omitempty"`
	Title    *string         `json:"title,omitempty"`
	Metadata map[string]any  `json:"metadata,omitzero"`
	Time     *partTime       `json:"time,omitempty"`
}

func stateOfCall(call *engine.Part) *toolState {
	if call.Ran.IsZero() {
		return &toolState{Status: "pending", Input: json.RawMessage("{}"), Raw: new("")}
	}
	state := &toolState{Status: "running", Input: call.Input, Metadata: call.Metadata, Time: &partTime{call.Ran.UnixMilli(), engine.Millis(call.Ended)}}
	switch {
	case call.Ended.IsZero() && call.Title != "":
		state.Title = &call.Title
	case call.Ended.IsZero():
	case call.Err != nil:
		state.Status, state.Error = "error", call.Err.Message
	default:
		state.Status, state.Output, state.Title = "completed", &call.Text, &call.Title
	}
	return state
}

type toolInput struct {
	Tool      string          `json:"tool"`
	SessionID string          `json:"sessionID"`
	CallID    string          `json:"callID"`
	Args      json.RawMessage `json:"args,omitempty"`
}

// RunTool implements [engine.Dialect]. An aborted call is announced only when its step
// is closed.
func (d *Dialect) RunTool(s *engine.Step, call *engine.Part) {
	if !s.Offered(call.Tool) {
		invalidate(s, call)
	}
	err := s.AsError(d.execute(s, call))
	if s.Stopped() {
		return
	}
	d.running(s, call)
	if call.Ended = time.Now(); err != nil {
		call.Err, call.Text, call.Metadata = &engine.Error{Kind: err.Kind, Message: toolError(err)}, "", nil
	}
	d.emitPart(s.Message, call)
}

func toolError(err *engine.Error) string {
	const rejected = "The user rejected permission to use this specific tool call"
	switch err.Kind {
	case engine.Rejected:
		return rejected + "."
	case engine.Corrected:
		return rejected + " with the following feedback: " + err.Message
	case engine.Denied:
		return "The user has specified a rule which prevents you from using this specific tool call."
	}
	return err.Message
}

// running announces, once, that a call runs.
func (d *Dialect) running(s *engine.Step, call *engine.Part) {
	if call.Ran.IsZero() {
		call.Ran = time.Now()
		d.emitPart(s.Message, call)
	}
}

// settleCalls ends the calls that an abort or a rejection left open.
func (d *Dialect) settleCalls(s *engine.Step) {
	for _, call := range s.Message.Parts {
		if call.Kind != engine.Tool || !call.Ended.IsZero() {
			continue
		}
		call.Ran, call.Ended = cmp.Or(call.Ran, time.Now()), time.Now()
		// Only a command that was killed has a result.
		if call.Tool != "bash" || call.Text == "" {
			call.Err, call.Metadata = &engine.Error{Kind: engine.Aborted, Message: "Tool execution aborted"}, map[string]any{"interrupted": true}
		}
		d.emitPart(s.Message, call)
	}
}

// invalidate turns the call of an unknown tool into a call of the tool "invalid".
func invalidate(s *engine.Step, call *engine.Part) {
	names := append(api.Map(s.Tools, func(tool script.Tool) string { return tool.Name }), "invalid")
	slices.Sort(names)
	problem := fmt.Sprintf("Model tried to call unavailable tool '%s'. Available tools: %s.", call.Tool, strings.Join(names, ", "))
	call.Tool, call.Input = "invalid", api.JSON(map[string]string{"tool": call.Tool, "error": problem})
}

func (d *Dialect) execute(s *engine.Step, call *engine.Part) error {
	input := toolInput{Tool: call.Tool, SessionID: s.Session.ID, CallID: call.CallID}
	before, err := stepHook(s, "tool.execute.before", input, struct {
		Args json.RawMessage `json:"args"`
	}{call.Input})
	if err != nil {
		return err
	}
	if err := d.dispatch(s, call, before.Args); err != nil {
		return err
	}
	input.Args = before.Args
	after, err := stepHook(s, "tool.execute.after", input, struct {
		Title    string         `json:"title"`
		Output   string         `json:"output"`
		Metadata map[string]any `json:"metadata"`
	}{call.Title, call.Text, call.Metadata})
	call.Title, call.Text, call.Metadata = after.Title, after.Output, after.Metadata
	return err
}

func (d *Dialect) dispatch(s *engine.Step, call *engine.Part, args json.RawMessage) error {
	if tool := s.Instance.FindTool(call.Tool); tool != nil {
		d.running(s, call)
		return s.CallPlugin(tool, call, args, nil)
	}
	switch call.Tool {
	case "bash":
		return withArgs(d.bash, s, call, args)
	case "task":
		return withArgs(d.task, s, call, args)
	case "invalid":
		return withArgs(d.invalid, s, call, args)
	}
	return engine.NotModelled(call.Tool)
}

func withArgs[T any](run func(*engine.Step, *engine.Part, T) error, s *engine.Step, call *engine.Part, args json.RawMessage) error {
	var decoded T
	if err := shape.Decode(args, &decoded); err != nil {
		return fmt.Errorf("the %s tool was called with invalid arguments: %w", call.Tool, err)
	}
	return run(s, call, decoded)
}

func (d *Dialect) invalid(s *engine.Step, call *engine.Part, args struct {
	Error string `json:"error"`
}) error {
	d.running(s, call)
	call.Title, call.Metadata = "Invalid Tool", map[string]any{"truncated": false}
	call.Text = "The arguments provided to the tool are invalid: " + args.Error
	return nil
}

type bashArgs struct {
	Command string `json:"command"`
}

func (d *Dialect) bash(s *engine.Step, call *engine.Part, args bashArgs) error {
	d.running(s, call)
	request := s.ShellPermission(call, args.Command)
	request.Metadata = shape.Object{"command": api.JSON(args.Command)}
	effect := s.Instance.Effect(request)
	if call.Ask {
		effect = engine.Ask
	}
	if err := d.Authorize(s.Ctx, request, effect); err != nil {
		return err
	}
	input := map[string]string{"cwd": s.Session.Directory, "sessionID": s.Session.ID, "callID": call.CallID}
	added, err := stepHook(s, "shell.env", input, struct {
		Env map[string]string `json:"env"`
	}{map[string]string{}})
	if err != nil {
		return err
	}
	env := d.Environment()
	env["AGENT"], env["OPENCODE"], env["OPENCODE_PID"] = "1", "1", strconv.Itoa(os.Getpid())
	maps.Copy(env, added.Env)

	call.Metadata = map[string]any{"output": ""}
	d.emitPart(s.Message, call)
	output, exit := d.RunCommand(s.Ctx, s.Session, engine.Command{Line: args.Command, Dir: s.Session.Directory, Env: env})
	if output != "" {
		call.Metadata = map[string]any{"output": output}
		d.emitPart(s.Message, call)
	}
	call.Title, call.Text = args.Command, cmp.Or(output, "(no output)")
	call.Metadata = map[string]any{"output": call.Text, "exit": exit, "truncated": false}
	if s.Stopped() {
		call.Text += "\n\n<shell_metadata>\nUser aborted the command\n</shell_metadata>"
		call.Metadata["output"], call.Metadata["exit"] = call.Text, nil
	}
	return nil
}

type taskArgs struct {
	Description string `json:"description"`
	Prompt      string `json:"prompt"`
	Agent       string `json:"subagent_type"`
}

func (d *Dialect) task(s *engine.Step, call *engine.Part, args taskArgs) error {
	agent := s.Instance.FindAgent(args.Agent)
	if agent == nil {
		return fmt.Errorf("Unknown agent type: %s is not a valid agent type", args.Agent) //nolint:staticcheck // OpenCode's words.
	}
	child := &engine.Session{
		Directory: s.Session.Directory, ParentID: s.Session.ID, Agent: agent.Name,
		Title: fmt.Sprintf("%s (@%s subagent)", args.Description, agent.Name),
		Rules: []config.Rule{rule("task", engine.Deny)},
	}
	d.addSession(child)
	chosen := cmp.Or(agent.Model, s.Turn.Model)
	model := &modelChoice{Provider: chosen.Provider, ID: chosen.ID}
	call.Title, call.Metadata = args.Description, map[string]any{"parentSessionId": s.Session.ID, "sessionId": child.ID, "model": model}
	d.running(s, call)
	_, turn, err := d.submit(child, promptBody{Agent: agent.Name, Model: model, Parts: []inputPart{textPart(args.Prompt)}}, nil)
	if err != nil {
		return err
	}
	d.emitPart(s.Message, call)
	text, err := s.AwaitChild(turn)
	call.Text = fmt.Sprintf("<task id=%q state=\"completed\">\n<task_result>\n%s\n</task_result>\n</task>", child.ID, text)
	call.Metadata["truncated"] = false
	return err
}
