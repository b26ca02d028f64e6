package v2

import (
	"slices"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
)

type updateBody struct {
	Title       *string      `json:"title,omitempty"`
	Metadata    shape.Object `json:"metadata,omitzero" shape:"as=Session.Metadata"`
	Permissions []rule       `json:"permissions,omitzero" shape:"as=Permission.Ruleset,of=Permission.Rule"`
	Archived    *bool        `json:"archived,omitempty"`
}

// updateSession takes an empty title as a request for a generated one.
func (d *Dialect) updateSession(_ *api.Call, s *engine.Session, sent updateBody) (any, error) {
	switch {
	case sent.Title == nil:
	case *sent.Title == "":
		d.generateTitle(s)
	default:
		d.rename(s, outside, *sent.Title)
	}
	if sent.Metadata != nil {
		s.Metadata = sent.Metadata
		d.change(s, outside, "session.metadata.updated", updateBody{Metadata: sent.Metadata})
	}
	if sent.Permissions != nil {
		s.Rules = fromWire(sent.Permissions)
		d.change(s, outside, "session.permissions", updateBody{Permissions: sent.Permissions})
	}
	switch {
	case sent.Archived == nil || *sent.Archived != s.Archived.IsZero():
	case *sent.Archived:
		s.Archived = time.Now()
		d.change(s, outside, "session.archived", struct{}{})
	default:
		s.Archived = time.Time{}
		d.change(s, outside, "session.unarchived", struct{}{})
	}
	return nil, nil
}

func (d *Dialect) rename(s *engine.Session, where scope, title string) {
	s.Title = title
	d.change(s, where, "session.renamed", updateBody{Title: &title})
}

// generateTitle names a session that has a prompt.
func (d *Dialect) generateTitle(s *engine.Session) {
	if !slices.ContainsFunc(s.Messages, isPrompt) {
		return
	}
	d.charge(s, engine.Tokens{Input: 1, Output: 1})
	if s.Title != script.Title {
		d.rename(s, inside, script.Title)
	}
}

func isPrompt(m *engine.Message) bool { return m.Kind == engine.User }

type modelBody struct {
	Model api.ModelRef `json:"model" shape:"as=Model.Ref"`
}

func (d *Dialect) switchModel(_ *api.Call, s *engine.Session, sent modelBody) (any, error) {
	d.selectModel(s, outside, sent.Model.Config())
	return nil, nil
}

func (d *Dialect) selectModel(s *engine.Session, where scope, model config.ModelRef) {
	if model.WithVariant() == s.Model.WithVariant() {
		return
	}
	fields := struct {
		Model    *api.ModelRef `json:"model"`
		Previous *api.ModelRef `json:"previous,omitempty"`
	}{api.RefOf(model), api.RefOf(s.Model.WithVariant())}
	s.Model = model
	d.record(s, d.change(s, where, "session.model.selected", fields), "model-switched", fields)
}

type agentBody struct {
	Agent string `json:"agent" shape:"as=Agent.ID"`
}

func (d *Dialect) switchAgent(_ *api.Call, s *engine.Session, sent agentBody) (any, error) {
	d.selectAgent(s, outside, sent.Agent)
	return nil, nil
}

func (d *Dialect) selectAgent(s *engine.Session, where scope, agent string) {
	fields := struct {
		agentBody
		Previous string `json:"previous,omitempty"`
	}{agentBody{agent}, s.Agent}
	s.Agent = agent
	d.record(s, d.change(s, where, "session.agent.selected", fields), "agent-switched", fields)
	d.remindOfPlan(s, fields.Previous)
}

// remindOfPlan parks a note for the model when a session enters or leaves the plan agent.
func (d *Dialect) remindOfPlan(s *engine.Session, previous string) {
	if (s.Agent == "plan") == (previous == "plan") || d.Instance(s.Directory) == nil {
		return
	}
	note := "You are in Plan mode: change no files."
	if previous == "plan" {
		note = "You have left Plan mode."
	}
	d.Enqueue(d.newSynthetic(s, "", syntheticPayload{Text: "<system-reminder>\n" + note + "\n</system-reminder>"}))
}

type environmentBody struct {
	Variables map[string]string `json:"variables"`
}

// setEnvironment replaces the environment of the session's commands. It does not merge.
func (d *Dialect) setEnvironment(_ *api.Call, s *engine.Session, sent environmentBody) (any, error) {
	s.Env = sent.Variables
	return nil, nil
}

type viewBody struct {
	Idle float64 `json:"idle"`
}

// view marks the session's ends as seen, up to the one at that time.
func (d *Dialect) view(_ *api.Call, s *engine.Session, sent viewBody) (any, error) {
	if state, seen := stateOf(s), int64(sent.Idle); seen > state.viewed && seen <= engine.Millis(state.idle) {
		state.viewed = seen
		d.tell(s, outside, "session.viewed", sent)
	}
	return nil, nil
}
