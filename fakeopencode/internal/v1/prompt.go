package v1

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
)

type promptBody struct {
	MessageID string          `json:"messageID,omitempty" shape:"prefix=msg"`
	Model     *modelChoice    `json:"model,omitempty"`
	Agent     string          `json:"agent,omitempty"`
	NoReply   bool            `json:"noReply,omitempty"`
	Tools     map[string]bool `json:"tools,omitempty"`
	System    string          `json:"system,omitempty"`
	Variant   string          `json:"variant,omitempty"`
	Parts     []inputPart     `json:"parts"`
}

// An inputPart is a part of a prompt, kept as it was sent.
type inputPart shape.Object

// DecodeShape implements [shape.Union].
func (p *inputPart) DecodeShape(data json.RawMessage) error {
	var part struct {
		Type string `json:"type" shape:"enum=text|file|agent|subtask"`
	}
	err := shape.Decode(data, &part)
	if err == nil && part.Type == "text" {
		err = shape.Decode(data, &struct {
			Text string `json:"text"`
		}{})
	}
	return cmp.Or(err, json.Unmarshal(data, (*shape.Object)(p)))
}

func textPart(text string) inputPart {
	return inputPart{"type": api.JSON("text"), "text": api.JSON(text)}
}

// setParts replaces a prompt's parts, and the text that the model gets from them.
func (d *Dialect) setParts(m *engine.Message, parts []inputPart) {
	m.Parts = api.Map(parts, func(sent inputPart) *engine.Part {
		part := d.NewPart("")
		for key, into := range map[string]any{"id": &part.ID, "type": &part.Kind, "text": &part.Text} {
			_ = json.Unmarshal(sent[key], into) // A part need not have the key.
		}
		part.Detail = new(shape.Object(sent))
		return part
	})
	m.Text = joinText(m.Parts)
}

func joinText(parts []*engine.Part) string {
	var texts []string
	for _, part := range parts {
		if part.Kind == engine.Text {
			texts = append(texts, part.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// promptAsync answers without waiting for a hook, so its 204 does not mean stored.
func (d *Dialect) promptAsync(call *api.Call, s *engine.Session) (any, error) {
	sent, err := body[promptBody](call)
	if err != nil {
		return nil, err
	}
	early, submitted := d.Strikes(control.AnswerBeforeStore, call.Point), make(chan struct{})
	if d.Strikes(control.EndBeforeAnswer, call.Point) {
		call.AnswerAfter(func(ctx context.Context) { d.AwaitLate(ctx, s, submitted) })
	}
	d.Go(func() {
		defer close(submitted)
		if early {
			d.AwaitEarly(call.Answered())
		}
		if _, _, err := d.submit(s, sent, call.Answered()); err != nil {
			d.emitError(s, thrown("Error", err.Error()))
		}
	})
	return nil, nil
}

// prompt answers when the turn has ended, with the last assistant message.
func (d *Dialect) prompt(call *api.Call, s *engine.Session) (any, error) {
	sent, err := body[promptBody](call)
	if err != nil {
		return nil, err
	}
	m, turn, err := d.submit(s, sent, nil)
	if err != nil {
		return nil, err
	}
	if turn == nil {
		return withParts(m), nil
	}
	if !d.Await(call.Context(), turn.Done) || (turn.Err == nil && m.Pending() && !d.AwaitIdle(call.Context(), s)) {
		return nil, context.Canceled
	}
	if turn.Err != nil && turn.Err.Kind == engine.NoModel {
		return nil, turn.Err
	}
	return withParts(cmp.Or(latest(s, engine.Assistant), m)), nil
}

// submit stores a prompt and returns the turn that answers it, if one does.
func (d *Dialect) submit(s *engine.Session, sent promptBody, answered <-chan struct{}) (*engine.Message, *engine.Turn, error) {
	in := d.Open(s.Directory)
	m := d.NewMessage(s, engine.User, sent.MessageID)
	m.Detail = &promptState{system: sent.System, tools: sent.Tools}
	d.setParts(m, sent.Parts)
	err := d.Admit(m, func() error {
		if err := d.choose(in, m, sent); err != nil {
			return err
		}
		return d.messageHook(in, m, sent)
	})
	if err != nil || sent.NoReply {
		return m, nil, err
	}
	turn := d.Run(m, answered)
	if turn != nil && answered != nil {
		turn.Detail = asynchronous{}
	}
	return m, turn, nil
}

// asynchronous marks a turn that no request waits for, so that an error which would
// fail the request becomes one more event.
type asynchronous struct{}

// choose settles a prompt's agent and model. The model sticks to the session.
func (d *Dialect) choose(in *engine.Instance, m *engine.Message, sent promptBody) error {
	s := m.Session
	m.Agent = cmp.Or(sent.Agent, in.DefaultAgent())
	agent := in.FindAgent(m.Agent)
	if agent == nil {
		var names []string
		for _, agent := range in.Agents {
			if !agent.Hidden {
				names = append(names, agent.Name)
			}
		}
		message := fmt.Sprintf("Agent not found: %q. Available agents: %s", m.Agent, strings.Join(names, ", "))
		d.emitError(s, unknownError(message))
		return errors.New(message)
	}
	m.Model = cmp.Or(sent.Model.config(), agent.Model, s.Model, in.DefaultModel())
	m.Model.Variant = sent.Variant
	chosen := m.Model
	if chosen.Variant = cmp.Or(chosen.Variant, "default"); s.Agent != m.Agent || s.Model != chosen {
		s.Agent, s.Model = m.Agent, chosen
		d.touch(s)
	}
	return nil
}

func (d *Dialect) messageHook(in *engine.Instance, m *engine.Message, sent promptBody) error {
	point := m.Point("")
	if point.Name, point.Alias = "chat.message", control.AliasPrompt; !in.Hooked(point.Name) {
		return nil
	}
	input := struct {
		SessionID string       `json:"sessionID"`
		Agent     string       `json:"agent,omitempty"`
		Model     *modelChoice `json:"model,omitempty"`
		MessageID string       `json:"messageID,omitempty"`
		Variant   string       `json:"variant,omitempty"`
	}{m.Session.ID, sent.Agent, sent.Model, sent.MessageID, sent.Variant}
	parts := api.List(m.Parts, func(part *engine.Part) inputPart { return inputPart(promptPart(m, part)) })
	output, err := hook(d.Life(), in, point, input, struct {
		Message userInfo    `json:"message"`
		Parts   []inputPart `json:"parts"`
	}{promptInfo(m), parts})
	if err != nil {
		return err
	}
	m.Agent, m.Model, promptOf(m).system = output.Message.Agent, config.ModelRef(output.Message.Model), output.Message.System
	d.setParts(m, slices.DeleteFunc(output.Parts, func(part inputPart) bool { return part == nil }))
	return nil
}

// Stored implements [engine.Dialect]. A prompt is in the transcript at once. One that
// reuses an id only adds its parts to the old message, even in another session.
func (d *Dialect) Stored(m *engine.Message) {
	s := m.Session
	if old := d.Message(m.ID); old != m {
		s.Inbox = slices.DeleteFunc(s.Inbox, func(other *engine.Message) bool { return other == m })
		if old.Kind == engine.User {
			old.Parts = append(old.Parts, m.Parts...)
			old.Text = joinText(old.Parts)
			old.Session.Edited()
		}
	} else {
		d.File(m)
	}
	d.emitMessage(m)
	for _, part := range m.Parts {
		d.emitPart(m, part)
	}
	d.touch(s)
	if state := stateOf(s); state.lateIdle {
		state.lateIdle = false
		d.emitIdle(s)
	}
}
