package v1

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"strconv"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
)

// timeoutGrace is what OpenCode adds to a command's timeout.
const timeoutGrace = 100 * time.Millisecond

type bashArgs struct {
	Command string `json:"command"`
	Workdir string `json:"workdir,omitempty"`
	Timeout int    `json:"timeout,omitempty"`
}

func (d *Dialect) bash(s *engine.Step, call *engine.Part, args bashArgs) error {
	request := s.ShellPermission(call, args.Command)
	request.Metadata = shape.Object{"command": api.JSON(args.Command)}
	if err := d.authorize(s, call, request); err != nil {
		return err
	}
	command, err := d.shellCommand(s, call, args)
	if err != nil {
		return err
	}
	d.progress(s, call, "")
	timeout := cmp.Or(args.Timeout, engine.ShellTimeout)
	ctx, cancel := context.WithTimeout(s.Ctx, time.Duration(timeout)*time.Millisecond+timeoutGrace)
	defer cancel()
	output, exit := d.RunCommand(ctx, s.Session, command)
	if output != "" {
		d.progress(s, call, output)
	}
	call.Title, call.Text = args.Command, cmp.Or(output, "(no output)")
	call.Metadata = map[string]any{"output": call.Text, "exit": exit, "truncated": false}
	if ctx.Err() != nil {
		cause := "User aborted the command"
		if !s.Stopped() {
			cause = fmt.Sprintf("shell tool terminated command after exceeding timeout %d ms. If this command is expected to take longer "+
				"and is not waiting for interactive input, retry with a larger timeout value in milliseconds.", timeout)
		}
		call.Text += "\n\n<shell_metadata>\n" + cause + "\n</shell_metadata>"
		call.Metadata["output"], call.Metadata["exit"] = cmp.Or(output, call.Text), nil
	}
	return nil
}

func (d *Dialect) progress(s *engine.Step, call *engine.Part, output string) {
	call.Metadata = map[string]any{"output": output}
	d.emitPart(s.Message, call)
}

// shellCommand lays what the plugins add over the server's whole environment.
func (d *Dialect) shellCommand(s *engine.Step, call *engine.Part, args bashArgs) (engine.Command, error) {
	directory := config.Resolve(s.Session.Directory, args.Workdir)
	input := map[string]string{"cwd": directory, "sessionID": s.Session.ID, "callID": call.CallID}
	added, err := stepHook(s, "shell.env", input, struct {
		Env map[string]string `json:"env"`
	}{map[string]string{}})
	env := d.Environment()
	env["AGENT"], env["OPENCODE"], env["OPENCODE_PID"] = "1", "1", strconv.Itoa(os.Getpid())
	maps.Copy(env, added.Env)
	return engine.Command{Line: args.Command, Dir: directory, Env: env}, err
}

type shellBody struct {
	MessageID string       `json:"messageID,omitempty" shape:"prefix=msg"`
	Agent     string       `json:"agent"`
	Model     *modelChoice `json:"model,omitempty"`
	Command   string       `json:"command"`
}

// shell runs the user's own command in a turn that calls no model.
func (d *Dialect) shell(call *api.Call, s *engine.Session, sent shellBody) (any, error) {
	if err := api.RequireIdle(s); err != nil {
		return nil, err
	}
	var answer *engine.Message
	var err error
	turn := d.Wake(s, nil)
	turnOf(turn).errand = func() { answer, err = d.runUserShell(turn, sent) }
	if !d.Await(call.Context(), turn.Done) || answer == nil {
		return nil, cmp.Or(err, context.Canceled)
	}
	return withParts(answer), err
}

func (d *Dialect) runUserShell(t *engine.Turn, sent shellBody) (*engine.Message, error) {
	d.commitRevert(t.Session)
	agent, err := d.findAgent(t.Instance, t.Session, sent.Agent)
	if err != nil {
		return nil, err
	}
	like := &engine.Message{Agent: agent.Name, Model: cmp.Or(sent.Model.config(), agent.Model, t.Session.Model, t.Instance.DefaultModel())}
	like.Model.Variant = ""
	prompt := d.addPrompt(t.Session, sent.MessageID, like, syntheticPart(ranByUser))
	s, call := d.startOwnCall(t, prompt, like, "bash", bashArgs{Command: sent.Command})

	command, err := d.shellCommand(s, call, bashArgs{Command: sent.Command})
	if err == nil {
		command.Env["TERM"] = "dumb"
		call.Text, _ = d.RunUserCommand(t.Ctx, t.Session, command)
	}
	if call.Text != "" {
		d.progress(s, call, call.Text)
	}
	if t.Stopped() {
		call.Text += "\n\n<metadata>\nUser aborted the command\n</metadata>"
	}
	call.Metadata = map[string]any{"output": call.Text}
	d.endOwnCall(s, call)
	return s.Message, err
}

// startOwnCall files a tool call that the model did not make, as the answer of like's
// agent and model to a prompt.
func (d *Dialect) startOwnCall(t *engine.Turn, prompt, like *engine.Message, tool string, input any) (*engine.Step, *engine.Part) {
	m := d.NewMessage(t.Session, engine.Assistant, "")
	m.Agent, m.Model, answerOf(m).parent = like.Agent, like.Model, prompt
	d.File(m)
	d.emitMessage(m)
	call := d.NewPart(engine.Tool)
	// OpenCode gives these a ULID, and this is the form of one.
	call.Tool, call.Input, call.CallID = tool, api.JSON(input), fmt.Sprintf("%026X", d.ownCalls+1)
	d.ownCalls++
	m.Parts = []*engine.Part{call}
	s := &engine.Step{Turn: t, Message: m}
	d.running(s, call)
	return s, call
}

func (d *Dialect) endOwnCall(s *engine.Step, call *engine.Part) {
	s.Message.Completed, call.Ended = time.Now(), time.Now()
	d.emitMessage(s.Message)
	d.emitPart(s.Message, call)
}
