package v2

import (
	"cmp"
	"fmt"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
)

type subagentInput struct {
	Agent       string `json:"agent"`
	Description string `json:"description"`
	Prompt      string `json:"prompt"`
}

func (d *Dialect) subagentTool(s *engine.Step, call *engine.Part, input subagentInput) error {
	agent := s.Instance.FindAgent(input.Agent)
	if agent == nil {
		return misuse("Unknown agent: %s", input.Agent)
	}
	child := &engine.Session{Title: input.Description, Agent: agent.Name, Model: cmp.Or(agent.Model, s.Session.Model)}
	inherit(child, s.Session)
	d.addSession(child)
	d.progress(s, call, map[string]any{"sessionID": child.ID, "status": "running"})
	prompt := d.newItem(child, engine.User, "", input.Prompt, userPayload{promptContent: promptContent{Text: input.Prompt}})
	if err := d.admit(prompt); err != nil {
		return err
	}
	text, err := s.AwaitChild(d.Run(prompt, nil))
	call.Text = fmt.Sprintf("<subagent sessionID=%q state=\"completed\">\n%s\n</subagent>", child.ID, text)
	call.Metadata = map[string]any{"sessionID": child.ID, "status": "completed", "truncated": false}
	return err
}
