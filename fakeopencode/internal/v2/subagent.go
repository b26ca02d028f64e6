package v2

import (
	"cmp"
	"fmt"

	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
)

type subagentInput struct {
	Agent       string `json:"agent"`
	Description string `json:"description"`
	Prompt      string `json:"prompt"`
}

func (d *Dialect) subagentTool(s *engine.Step, call *engine.Part, input subagentInput) error {
	agent := s.Instance.FindAgent(input.Agent)
	switch {
	case s.Session.ParentID != "":
		return misuse(`Subagent depth limit reached (1). Increase "experimental.subagent_depth" to allow nested subagents.`)
	case agent == nil:
		return misuse("Unknown agent: %s", input.Agent)
	case agent.Mode == "primary":
		return misuse("Agent %s cannot run as a subagent", input.Agent)
	}
	if err := d.authorize(s, permissionFor(s, call, agent.Name), false); err != nil {
		return err
	}
	child := d.addChild(s.Session, input.Description, agent, agent.Model)
	d.progress(s, call, map[string]any{"sessionID": child.ID, "status": "running"})
	turn, err := d.brief(child, promptContent{Text: input.Prompt})
	if err != nil {
		return err
	}
	text, err := s.AwaitChild(turn)
	switch {
	case turn != nil && turn.Err.Interrupted():
		return misuse("Subagent cancelled (sessionID: %s)", child.ID)
	case err != nil:
		return misuse("Subagent failed (sessionID: %s): %v", child.ID, err)
	}
	call.Text = fmt.Sprintf("<subagent sessionID=%q state=\"completed\">\n%s\n</subagent>", child.ID, text)
	call.Metadata = map[string]any{"sessionID": child.ID, "status": "completed", "truncated": false}
	return nil
}

func (d *Dialect) addChild(parent *engine.Session, title string, agent *config.Agent, model config.ModelRef) *engine.Session {
	child := &engine.Session{Title: title, Agent: agent.Name, Model: cmp.Or(model, parent.Model)}
	inherit(child, parent)
	d.addSession(child)
	return child
}

// brief gives a subagent its prompt, and returns the turn that answers it.
func (d *Dialect) brief(child *engine.Session, content promptContent) (*engine.Turn, error) {
	content.Text = "You are a subagent spawned by another session.\n" + content.Text
	prompt := d.newPrompt(child, "", userPayload{promptContent: content})
	if err := d.admit(prompt); err != nil {
		return nil, err
	}
	return d.Run(prompt, nil), nil
}
