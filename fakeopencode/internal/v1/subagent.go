package v1

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
)

type taskArgs struct {
	Description string `json:"description"`
	Prompt      string `json:"prompt"`
	Agent       string `json:"subagent_type"`
	// Task is an earlier subagent's session, to go on in.
	Task    string `json:"task_id,omitempty"`
	Command string `json:"command,omitempty"`
}

func (d *Dialect) task(s *engine.Step, call *engine.Part, args taskArgs) error {
	if s.Session.ParentID != "" {
		return toolFailure(`Subagent depth limit reached (1). Increase "subagent_depth" to allow nested subagents.`)
	}
	metadata := shape.Object{"description": api.JSON(args.Description), "subagent_type": api.JSON(args.Agent)}
	if err := d.permit(s, call, args.Agent, metadata); err != nil {
		return err
	}
	return d.delegate(s, call, args)
}

// delegate runs a turn in a child session, and makes its last text the call's result.
func (d *Dialect) delegate(s *engine.Step, call *engine.Part, args taskArgs) error {
	agent := s.Instance.FindAgent(args.Agent)
	if agent == nil {
		return toolFailure("Unknown agent type: %s is not a valid agent type", args.Agent)
	}
	child := d.Session(args.Task)
	if child == nil {
		child = &engine.Session{
			Directory: s.Session.Directory, ParentID: s.Session.ID, Agent: agent.Name,
			Title: fmt.Sprintf("%s (@%s subagent)", args.Description, agent.Name), Rules: childRules(s.Session, agent),
		}
		d.addSession(child)
	}
	model := cmp.Or(agent.Model, s.Message.Model)
	call.Title, call.Metadata = args.Description, map[string]any{"parentSessionId": s.Session.ID, "sessionId": child.ID, "model": choiceOf(model)}
	d.emitPart(s.Message, call)
	prompt := promptBody{Agent: agent.Name, Model: choiceOf(model), Variant: model.Variant, Parts: templateParts(s.Instance, args.Prompt)}
	_, turn, err := d.submit(child, prompt, nil)
	if err != nil {
		return err
	}
	text, err := s.AwaitChild(turn)
	if err != nil {
		return toolFailure("Subagent failed (task_id: %s): %v", child.ID, err)
	}
	call.Text = fmt.Sprintf("<task id=%q state=\"completed\">\n<task_result>\n%s\n</task_result>\n</task>", child.ID, text)
	call.Metadata["truncated"] = false
	return nil
}

// childRules hands down what the parent's session denies, and denies the tools for
// managing work unless the agent has rules of its own for them.
func childRules(parent *engine.Session, agent *config.Agent) []config.Rule {
	inherited := slices.DeleteFunc(append([]config.Rule{}, parent.Rules...), func(rule config.Rule) bool {
		return rule.Effect != engine.Deny && rule.Action != outside
	})
	for _, tool := range []string{"todowrite", "task"} {
		if !slices.ContainsFunc(agent.Permissions, func(rule config.Rule) bool { return rule.Action == tool }) {
			inherited = append(inherited, rules(engine.Deny, tool)...)
		}
	}
	return inherited
}

// runSubtask answers a prompt's subtask part with a call of the task tool.
func (d *Dialect) runSubtask(t *engine.Turn, prompt *engine.Message, task subtaskInput) {
	like := &engine.Message{Agent: task.Agent, Model: cmp.Or(task.Model.config(), prompt.Model)}
	like.Model.Variant = prompt.Model.Variant
	args := taskArgs{Description: task.Description, Prompt: task.Prompt, Agent: task.Agent, Command: task.Command}
	s, call := d.startOwnCall(t, prompt, like, "task", args)
	if err := d.delegate(s, call, args); t.Stopped() {
		call.Err = &engine.Error{Kind: engine.Aborted, Message: "Cancelled"}
	} else if err != nil {
		call.Err = &engine.Error{Kind: engine.Thrown, Message: "Tool execution failed: " + err.Error()}
	}
	s.Message.Finish = engine.FinishTools
	d.endOwnCall(s, call)
	if task.Command != "" && !t.Stopped() {
		d.addPrompt(t.Session, "", prompt, syntheticPart("Summarize the task tool output above and continue with your task."))
	}
}

// toolFailure is an error in OpenCode's words, which the model gets to read.
func toolFailure(format string, args ...any) error { return fmt.Errorf(format, args...) }
