package v1

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
)

type promptBody struct {
	MessageID string          `json:"messageID,omitempty" shape:"prefix=msg"`
	Model     *modelChoice    `json:"model,omitempty"`
	Agent     string          `json:"agent,omitempty"`
	NoReply   bool            `json:"noReply,omitempty"`
	Tools     map[string]bool `json:"tools,omitempty"`
	Format    *outputFormat   `json:"format,omitempty"`
	System    string          `json:"system,omitempty"`
	Variant   string          `json:"variant,omitempty"`
	Parts     []inputPart     `json:"parts"`
}

// promptAsync answers without waiting for a hook, so its 204 does not mean stored.
func (d *Dialect) promptAsync(call *api.Call, s *engine.Session, sent promptBody) (any, error) {
	early, submitted := d.Strikes(control.AnswerBeforeStore, call.Point), make(chan struct{})
	if d.Strikes(control.EndBeforeAnswer, call.Point) {
		call.AnswerAfter(func(ctx context.Context) { d.AwaitLate(ctx, s, submitted) })
	}
	d.Go(func() {
		defer close(submitted)
		if early {
			d.AwaitEarly(call.Answered())
		}
		if _, _, err := d.submit(s, sent, call.Answered()); errors.Is(err, errRefused) {
			d.emitError(s, thrown("UnknownError", "UnknownError"))
		} else if err != nil {
			d.emitError(s, thrown("Error", err.Error()))
		}
	})
	return nil, nil
}

func (d *Dialect) prompt(call *api.Call, s *engine.Session, sent promptBody) (any, error) {
	answer, err := d.converse(call.Context(), s, sent)
	if err != nil {
		return nil, err
	}
	return describeMessage(answer, answer.Parts), nil
}

// converse submits a prompt and waits for its turn to end. It returns the last
// assistant message, or the prompt if no turn runs.
func (d *Dialect) converse(ctx context.Context, s *engine.Session, sent promptBody) (*engine.Message, error) {
	m, turn, err := d.submit(s, sent, nil)
	if turn == nil {
		return m, err
	}
	if !d.Await(ctx, turn.Done) || (turn.Err == nil && m.Pending() && !d.AwaitIdle(ctx, s)) {
		return nil, context.Canceled
	}
	return cmp.Or(latest(s, engine.Assistant), m), requestError(turn)
}

// submit stores a prompt and returns the turn that answers it, if one does.
func (d *Dialect) submit(s *engine.Session, sent promptBody, answered <-chan struct{}) (*engine.Message, *engine.Turn, error) {
	in := d.Open(s.Directory)
	m := d.NewMessage(s, engine.User, sent.MessageID)
	m.Detail = &promptState{system: sent.System, tools: sent.Tools, format: sent.Format.withDefaults()}
	d.setParts(m, slices.Concat(api.List(sent.Parts, explain)...))
	d.commitRevert(s)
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
		turnOf(turn).unawaited = true
	}
	return m, turn, nil
}

// choose settles a prompt's agent and model. The model sticks to the session.
func (d *Dialect) choose(in *engine.Instance, m *engine.Message, sent promptBody) error {
	s := m.Session
	agent, err := d.findAgent(in, s, sent.Agent)
	if err != nil {
		return err
	}
	m.Agent, m.Model = agent.Name, cmp.Or(sent.Model.config(), agent.Model, s.Model, in.DefaultModel())
	if m.Model.Variant = sent.Variant; m.Model.Provider == agent.Model.Provider && m.Model.ID == agent.Model.ID {
		m.Model.Variant = cmp.Or(sent.Variant, agent.Model.Variant)
	}
	if chosen := m.Model.WithVariant(); s.Agent != m.Agent || s.Model.WithVariant() != chosen {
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
	parts := api.List(m.Parts, func(part *engine.Part) inputPart { return writtenInfo(m, part) })
	output, err := hook(d.Life(), in, point, input, struct {
		Message userInfo    `json:"message"`
		Parts   []inputPart `json:"parts"`
	}{promptInfo(m), parts})
	if err != nil {
		return err
	}
	m.Agent, m.Model, promptOf(m).system = output.Message.Agent, config.ModelRef(output.Message.Model), output.Message.System
	d.setParts(m, output.Parts)
	return nil
}

// Stored implements [engine.Dialect]. A prompt is in the transcript at once. One that
// reuses an id only adds its parts to the old message, even in another session.
func (d *Dialect) Stored(m *engine.Message) {
	s := m.Session
	if old := d.Message(m.ID); old != m {
		s.Inbox = slices.DeleteFunc(s.Inbox, func(other *engine.Message) bool { return other == m })
		if old.Kind == engine.User {
			old.Agent, old.Model, old.Detail = m.Agent, m.Model, m.Detail
			for _, part := range m.Parts {
				written(part)["sessionID"] = api.JSON(s.ID)
				putPart(old, part)
			}
		}
	} else {
		d.File(m)
	}
	d.emitMessage(m)
	for _, part := range m.Parts {
		d.emitPart(m, part)
	}
	d.touch(s)
	if tools := promptOf(m).tools; len(tools) > 0 {
		s.Rules = toolRules(tools)
		d.touch(s)
	}
	if state := stateOf(s); state.lateIdle {
		state.lateIdle = false
		d.emitIdle(s)
	}
}

// toolRules restates a prompt's switches for tools as the session's rules.
func toolRules(tools map[string]bool) []config.Rule {
	var all []config.Rule
	for _, name := range slices.Sorted(maps.Keys(tools)) {
		effect := engine.Deny
		if tools[name] {
			effect = engine.Allow
		}
		all = append(all, rules(effect, name)...)
	}
	return all
}
