package v1

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
)

// OpenCode's own commands and its one skill, with texts of the fake's.
var (
	builtinCommands = []config.Command{
		{Name: "init", Description: "guided AGENTS.md setup", Template: "Write AGENTS.md for this project. $ARGUMENTS"},
		{Name: "review", Description: "review changes [commit|branch|pr], defaults to uncommitted", Template: "Review the changes. $ARGUMENTS", Subtask: true},
	}
	builtinSkill = config.Command{Name: "customize-opencode", Description: "How to configure OpenCode", Template: "Help to configure OpenCode."}
)

// commands lists a directory's commands. A configured one replaces its namesake.
func commands(in *engine.Instance) []config.Command {
	all := slices.Clone(builtinCommands)
	for _, command := range in.Config.Commands {
		if i := commandIndex(all, command.Name); i >= 0 {
			all[i] = command
		} else {
			all = append(all, command)
		}
	}
	if commandIndex(all, builtinSkill.Name) < 0 {
		all = append(all, builtinSkill)
	}
	return all
}

func commandIndex(all []config.Command, name string) int {
	return slices.IndexFunc(all, func(command config.Command) bool { return command.Name == name })
}

var (
	substitution = lazyPattern("!`[^`]+`")
	mention      = lazyPattern(`\B@[\w-]+`)
)

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// templateParts is a text and the agents that it mentions.
func templateParts(in *engine.Instance, text string) []inputPart {
	parts, seen := []inputPart{textPart(text)}, map[string]bool{}
	for _, found := range mention().FindAllString(text, -1) {
		if name := found[1:]; !seen[name] && in.FindAgent(name) != nil {
			seen[name] = true
			parts = append(parts, asPart(agentInput{partHead: partHead{Type: string(agentPart)}, Name: name}))
		}
	}
	return parts
}

type commandBody struct {
	MessageID string      `json:"messageID,omitempty" shape:"prefix=msg"`
	Agent     string      `json:"agent,omitempty"`
	Model     string      `json:"model,omitempty"`
	Arguments string      `json:"arguments"`
	Command   string      `json:"command"`
	Variant   string      `json:"variant,omitempty"`
	Parts     []inputPart `json:"parts,omitempty"`
}

// command is a synchronous prompt made from a template.
func (d *Dialect) command(call *api.Call, s *engine.Session, sent commandBody) (any, error) {
	in := d.Open(s.Directory)
	prompt, err := d.commandPrompt(in, s, sent)
	if err != nil {
		return nil, err
	}
	input := map[string]string{"command": sent.Command, "sessionID": s.ID, "arguments": sent.Arguments}
	output, err := hook(d.Life(), in, control.Point{Session: s.ID, Name: "command.execute.before"}, input, struct {
		Parts []inputPart `json:"parts"`
	}{prompt.Parts})
	if err != nil {
		return nil, err
	}
	prompt.Parts = output.Parts
	answer, err := d.converse(call.Context(), s, prompt)
	if err != nil {
		return nil, err
	}
	d.emit(s, "command.executed", properties{Name: sent.Command, Arguments: &sent.Arguments, MessageID: answer.ID})
	return withParts(answer), nil
}

func (d *Dialect) commandPrompt(in *engine.Instance, s *engine.Session, sent commandBody) (promptBody, error) {
	all := commands(in)
	i := commandIndex(all, sent.Command)
	if i < 0 {
		return promptBody{}, d.unknownName(s, "Command", sent.Command, api.List(all, func(c config.Command) string { return c.Name }))
	}
	command := all[i]
	agent, err := d.findAgent(in, s, cmp.Or(command.Agent, sent.Agent))
	if err != nil {
		return promptBody{}, err
	}
	provider, id, _ := strings.Cut(sent.Model, "/")
	usual := cmp.Or(config.ModelRef{Provider: provider, ID: id}, s.Model, in.DefaultModel())
	model := cmp.Or(command.Model, usual)
	if command.Agent != "" {
		model = cmp.Or(command.Model, agent.Model, usual)
	}
	if in.FindModel(model) == nil {
		return promptBody{}, d.refuse(s, modelNotFound(model.Provider+"/"+model.ID))
	}

	text := substitution().ReplaceAllStringFunc(engine.ExpandTemplate(command.Template, sent.Arguments), func(found string) string {
		output, _ := d.RunUserCommand(d.Life(), s, engine.Command{Line: found[2 : len(found)-1], Dir: s.Directory, Env: d.Environment()})
		return output
	})
	text = strings.TrimSpace(text)
	prompt := promptBody{MessageID: sent.MessageID, Variant: sent.Variant, Agent: agent.Name, Model: choiceOf(model), Parts: append(templateParts(in, text), sent.Parts...)}
	if command.Subtask || agent.Mode == "subagent" {
		prompt.Agent, prompt.Model = sent.Agent, choiceOf(usual)
		prompt.Parts = []inputPart{asPart(subtaskInput{partHead{Type: string(subtaskPart)}, text, command.Description, agent.Name, choiceOf(model), command.Name})}
	}
	return prompt, nil
}

type initBody struct {
	Model     string `json:"modelID"`
	Provider  string `json:"providerID"`
	MessageID string `json:"messageID" shape:"prefix=msg"`
}

func (d *Dialect) initProject(call *api.Call, s *engine.Session, sent initBody) (any, error) {
	_, err := d.command(call, s, commandBody{MessageID: sent.MessageID, Model: sent.Provider + "/" + sent.Model, Command: "init"})
	return true, err
}

type commandInfo struct {
	Name     string   `json:"name"`
	Source   string   `json:"source"`
	Template string   `json:"template"`
	Hints    []string `json:"hints"`
	// What a configured command leaves out is null, and absent from a built-in one.
	Description nullable[string] `json:"description,omitzero"`
	Agent       nullable[string] `json:"agent,omitzero"`
	Model       nullable[string] `json:"model,omitzero"`
	Subtask     nullable[bool]   `json:"subtask,omitzero"`
}

func describeCommand(command config.Command) commandInfo {
	info := commandInfo{Name: command.Name, Source: "command", Template: command.Template}
	info.Hints = append([]string{}, slices.Compact(slices.Sorted(slices.Values(engine.Placeholder().FindAllString(command.Template, -1))))...)
	if strings.Contains(command.Template, "$ARGUMENTS") {
		info.Hints = append(info.Hints, "$ARGUMENTS")
	}
	if command == builtinSkill {
		info.Source = "skill"
	}
	configured, model := command != builtinSkill && !slices.Contains(builtinCommands, command), ""
	if command.Model.ID != "" {
		model = command.Model.Provider + "/" + command.Model.ID
	}
	info.Description, info.Agent = nullable[string]{command.Description, configured}, nullable[string]{command.Agent, configured}
	info.Model, info.Subtask = nullable[string]{model, configured}, nullable[bool]{command.Subtask, configured}
	return info
}

func (d *Dialect) listCommands(_ *api.Call, in *engine.Instance) (any, error) {
	return api.List(commands(in), describeCommand), nil
}

func (d *Dialect) listSkills(*api.Call, *engine.Instance) (any, error) {
	return []map[string]string{{
		"name": builtinSkill.Name, "description": builtinSkill.Description, "location": "<built-in>", "content": builtinSkill.Template,
	}}, nil
}
