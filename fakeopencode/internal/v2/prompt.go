package v2

import (
	"context"
	"encoding/json"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
)

// promptContent is what the prompt hook can edit.
type promptContent struct {
	Text   string         `json:"text"`
	Files  []attachment   `json:"files,omitzero" shape:"notnull,of=PromptInput.FileAttachment"`
	Agents []agentMention `json:"agents,omitzero" shape:"notnull,of=Prompt.AgentAttachment"`
	Skills []skillBody    `json:"skills,omitzero" shape:"notnull,of=PromptInput.SkillAttachment"`
}

type agentMention struct {
	Name    string          `json:"name"`
	Mention json.RawMessage `json:"mention,omitempty"`
}

type userPayload struct {
	promptContent
	Metadata shape.Object `json:"metadata,omitzero" shape:"notnull"`
}

type syntheticPayload struct {
	Text        string       `json:"text"`
	Description string       `json:"description,omitempty"`
	Metadata    shape.Object `json:"metadata,omitzero" shape:"notnull"`
}

// A submission says how an item enters the inbox.
type submission struct {
	delivery
	Resume *bool `json:"resume,omitempty"`
}

type promptBody struct {
	itemID
	userPayload
	submission
}

type syntheticBody struct {
	itemID
	syntheticPayload
	submission
}

func (d *Dialect) newPrompt(s *engine.Session, id string, payload userPayload) *engine.Message {
	return d.newItem(s, engine.User, id, payload.Text, payload)
}

func (d *Dialect) newSynthetic(s *engine.Session, id string, payload syntheticPayload) *engine.Message {
	return d.newItem(s, synthetic, id, payload.Text, payload)
}

// prompt answers as soon as the prompt is stored.
func (d *Dialect) prompt(call *api.Call, s *engine.Session, sent promptBody) (any, error) {
	if _, err := d.open(call, s.Directory, true); err != nil {
		return nil, err
	}
	return d.submit(call, d.newPrompt(s, sent.ID, sent.userPayload), sent.submission)
}

// addSynthetic starts no execution while a revert is staged.
func (d *Dialect) addSynthetic(call *api.Call, s *engine.Session, sent syntheticBody) (any, error) {
	if stateOf(s).revert != nil {
		sent.Resume = new(false)
	}
	return d.submit(call, d.newSynthetic(s, sent.ID, sent.syntheticPayload), sent.submission)
}

func idConflict(m *engine.Message) error {
	what := map[engine.Kind]string{engine.User: "Prompt message", synthetic: "Synthetic input", compaction: "Compaction input"}[m.Kind]
	return conflict(what+" ID conflicts with an existing durable record: "+m.ID, m.ID)
}

// submit stores an item and has it answered. An id that is taken gets its first record
// back, and an execution with nothing in it.
func (d *Dialect) submit(call *api.Call, m *engine.Message, how submission) (any, error) {
	detailOf(m).queued = how.Delivery == queue
	early := false
	switch old := d.Message(m.ID); {
	case old != nil && (old.Session != m.Session || old.Kind != m.Kind):
		return nil, idConflict(m)
	case old != nil:
		if !old.Pending() {
			detailOf(old).queued = detailOf(m).queued
		}
		m = old
	case d.Strikes(control.AnswerBeforeStore, call.Point):
		early = true
	default:
		if err := d.admit(m); err != nil {
			return nil, err
		}
	}
	submitted := make(chan struct{})
	if d.Strikes(control.EndBeforeAnswer, call.Point) {
		call.AnswerAfter(func(ctx context.Context) { d.AwaitLate(ctx, m.Session, submitted) })
	}
	d.Go(func() {
		defer close(submitted)
		if early {
			if d.AwaitEarly(call.Answered()); d.admit(m) != nil {
				return
			}
		}
		if how.Resume == nil || *how.Resume {
			widen(m.Session)
			d.Run(m, call.Answered())
		}
	})
	return data{Data: describeItem(m)}, nil
}

func (d *Dialect) admit(m *engine.Message) error {
	return d.Admit(m, func() error {
		if m.Kind != engine.User {
			return nil
		}
		if err := d.promptHook(m); err != nil {
			return err
		}
		if err := attach(m); err != nil {
			return err
		}
		if d.Message(m.ID) != nil {
			return idConflict(m) // The id was taken while a hook waited.
		}
		d.commitRevert(m.Session, inside)
		return nil
	})
}

type skillBody struct {
	ID string `json:"id" shape:"as=Skill.ID"`
}

// activateSkill refuses every skill: the fake has none.
func (d *Dialect) activateSkill(_ *api.Call, _ *engine.Session, sent skillBody) (any, error) {
	return nil, notFound("Skill", "Skill not found: "+sent.ID, "skill", sent.ID)
}
