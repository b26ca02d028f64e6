package v2

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/director"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
	"github.com/seatcheck/seatcheck/fakeopencode/plugin"
)

// builtinCommands send a prompt of the fake's own wording. goal sends one and keeps no goal.
var builtinCommands = []config.Command{
	{Name: "init", Description: "guided AGENTS.md setup", Template: "Write this project's AGENTS.md."},
	{Name: "review", Description: "review changes [commit|branch|pr], defaults to uncommitted", Template: "Review the changes."},
	{Name: "goal", Description: "keep working until an objective is met [pause|resume|clear]", Template: "Work towards this goal."},
}

// A command is a template, or else a plugin's.
type command struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	template    config.Command
	plugin      *plugin.Command
}

// commands lists a location's commands. A later one replaces an earlier one of its name.
func commands(in *engine.Instance) []command {
	var list []command
	add := func(added command) {
		if at := slices.IndexFunc(list, func(c command) bool { return c.Name == added.Name }); at >= 0 {
			list[at] = added
		} else {
			list = append(list, added)
		}
	}
	for _, c := range builtinCommands {
		add(command{Name: c.Name, Description: c.Description, template: c})
	}
	for _, c := range in.Commands() {
		add(command{Name: c.Name, Description: c.Description, plugin: &c})
	}
	for _, c := range in.Config.Commands {
		add(command{Name: c.Name, Description: c.Description, template: c})
	}
	return list
}

func (d *Dialect) listCommands(_ *api.Call, in *engine.Instance) (any, error) {
	return commands(in), nil
}

type commandBody struct {
	Name string `json:"name"`
	promptContent
	delivery
}

func (d *Dialect) runCommand(call *api.Call, s *engine.Session, sent commandBody) (any, error) {
	in, err := d.open(call, s.Directory, true)
	if err != nil {
		return nil, err
	}
	known := commands(in)
	switch at := slices.IndexFunc(known, func(c command) bool { return c.Name == sent.Name }); {
	case at < 0:
		return nil, notFound("Command", "Command not found: "+sent.Name, "command", sent.Name)
	case known[at].plugin != nil:
		_, err = director.Call(call.Context(), d.Director, func() (any, error) {
			return nil, known[at].plugin.Execute(call.Context(), s.ID, sent.Text)
		})
	default:
		err = d.runTemplate(call, in, s, known[at].template, sent)
	}
	if err != nil {
		return nil, api.Tagged(http.StatusInternalServerError, "CommandExecutionError", err.Error(), "command", sent.Name)
	}
	return nil, nil
}

func (d *Dialect) runTemplate(call *api.Call, in *engine.Instance, s *engine.Session, c config.Command, sent commandBody) error {
	agent := in.FindAgent(cmp.Or(c.Agent, s.Agent, in.DefaultAgent()))
	if agent == nil {
		return errors.New("Agent not found: " + cmp.Or(c.Agent, s.Agent))
	}
	sent.Text = engine.ExpandTemplate(c.Template, sent.Text)
	if c.Subtask || (c.Agent != "" && agent.Mode == "subagent") {
		child := d.addChild(s, cmp.Or(c.Description, c.Name), agent, cmp.Or(c.Model, agent.Model))
		turn, err := d.brief(child, sent.promptContent)
		if turn != nil {
			d.Go(func() { d.reportBack(s, turn) })
		}
		return err
	}
	if c.Agent != "" {
		if c.Model = cmp.Or(c.Model, agent.Model); s.Agent != c.Agent {
			d.selectAgent(s, inside, c.Agent)
		}
	}
	if c.Model != (config.ModelRef{}) {
		d.selectModel(s, inside, c.Model)
	}
	_, err := d.submit(call, d.newPrompt(s, "", userPayload{promptContent: sent.promptContent}), submission{delivery: sent.delivery})
	return err
}

// reportBack tells a session how its subagent in the background has ended.
func (d *Dialect) reportBack(parent *engine.Session, turn *engine.Turn) {
	if !d.Await(d.Life(), turn.Done) || d.Session(parent.ID) != parent {
		return
	}
	child, state, text := turn.Session, "completed", turn.LastText()
	if turn.Err.Interrupted() {
		state, text = "cancelled", "Subagent cancelled"
	} else if turn.Err != nil {
		state, text = "error", turn.Err.Message
	}
	d.Enqueue(d.newSynthetic(parent, "", syntheticPayload{
		Text:        fmt.Sprintf("<subagent sessionID=%q state=%q description=%q>\n%s\n</subagent>", child.ID, state, child.Title, text),
		Description: child.Title,
		Metadata:    shape.Object{"source": api.JSON("subagent"), "childID": api.JSON(child.ID), "agent": api.JSON(child.Agent), "state": api.JSON(state)},
	}))
	d.wake(parent)
}
