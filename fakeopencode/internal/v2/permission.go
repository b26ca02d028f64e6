package v2

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
	"github.com/seatcheck/seatcheck/internal/opencodeid"
)

type permissionInfo struct {
	ID string `json:"id"`
	about
	Action    string       `json:"action"`
	Resources []string     `json:"resources"`
	Save      []string     `json:"save,omitzero"`
	Metadata  shape.Object `json:"metadata,omitzero"`
	Source    *askingCall  `json:"source,omitempty"`
}

type askingCall struct {
	Type      string `json:"type" shape:"enum=tool"`
	MessageID string `json:"messageID"`
	ID        string `json:"id"`
}

func describePermission(p *engine.Permission) permissionInfo {
	info := permissionInfo{p.ID, about{p.Session.ID}, p.Action, p.Resources, p.Save, p.Metadata, nil}
	if p.CallID != "" {
		info.Source = &askingCall{"tool", p.MessageID, p.CallID}
	}
	return info
}

// Asked implements [engine.Dialect].
func (d *Dialect) Asked(p *engine.Permission) {
	d.emit(p.Session, "permission.asked", describePermission(p))
}

// Replied implements [engine.Dialect].
func (d *Dialect) Replied(p *engine.Permission) {
	where := scope(d.Instance(p.Session.Directory) != nil)
	d.Publish(p.Session, d.envelope(p.Session, where, "permission.replied", api.RepliedOf(p)).event())
}

// permissionFor is a tool call's request for one resource.
func permissionFor(s *engine.Step, call *engine.Part, resource string) *engine.Permission {
	return &engine.Permission{
		Session: s.Session, Agent: s.Agent, MessageID: s.Message.ID, CallID: call.CallID,
		Action: call.Tool, Resources: []string{resource}, Save: []string{resource},
	}
}

// evaluate has the rules, then the plugins decide on a request. A denial by the rules is final.
func evaluate(ctx context.Context, in *engine.Instance, p *engine.Permission, effect string) (string, error) {
	if effect == engine.Deny {
		return effect, nil
	}
	payload := struct {
		about
		Agent     string       `json:"agent,omitempty"`
		Action    string       `json:"action"`
		Resources []string     `json:"resources"`
		Metadata  shape.Object `json:"metadata,omitzero"`
		Source    *askingCall  `json:"source,omitempty"`
		Effect    string       `json:"effect"`
	}{about{p.Session.ID}, p.Agent, p.Action, p.Resources, p.Metadata, describePermission(p).Source, effect}
	err := engine.Hook(ctx, in, control.Point{Session: p.Session.ID, Name: "permission.evaluate"}, &payload)
	return payload.Effect, err
}

// authorize settles a tool call's request. ask overrides the rules.
func (d *Dialect) authorize(s *engine.Step, p *engine.Permission, ask bool) error {
	effect := s.Instance.Effect(p)
	if ask {
		effect = engine.Ask
	}
	effect, err := evaluate(s.Ctx, s.Instance, p, effect)
	if err != nil {
		return err
	}
	return d.settle(s.Ctx, p, effect)
}

// settle applies an effect, and words a refusal as the model reads it.
func (d *Dialect) settle(ctx context.Context, p *engine.Permission, effect string) error {
	defer d.Withdraw(p)
	err := d.Authorize(ctx, p, effect)
	if refusal, ok := errors.AsType[*engine.Error](err); ok && refusal.Kind == engine.Denied {
		refusal.Message = "Permission denied: " + p.Action
	} else if ok && refusal.Kind == engine.Rejected {
		refusal.Message = "The user declined this tool call"
	}
	return err
}

type permissionBody struct {
	ID        string       `json:"id,omitempty" shape:"prefix=per,as=Permission.ID"`
	Action    string       `json:"action"`
	Resources []string     `json:"resources"`
	Save      []string     `json:"save,omitempty" shape:"notnull"`
	Metadata  shape.Object `json:"metadata,omitempty" shape:"notnull"`
	Source    askingCall   `json:"source,omitzero" shape:"notnull,as=Permission.Source"`
	Agent     string       `json:"agent,omitempty" shape:"as=Agent.ID"`
}

// createPermission evaluates a client's request, and lists it if the user must be asked.
func (d *Dialect) createPermission(call *api.Call, s *engine.Session, sent permissionBody) (any, error) {
	in := d.Open(s.Directory)
	p := &engine.Permission{
		ID: cmp.Or(sent.ID, d.IDs.Ascending(opencodeid.Permission)), Session: s, Agent: cmp.Or(sent.Agent, s.Agent, in.DefaultAgent()),
		Action: sent.Action, Resources: sent.Resources, Save: sent.Save, Metadata: sent.Metadata,
		MessageID: sent.Source.MessageID, CallID: sent.Source.ID,
	}
	effect := engine.Deny
	if in.FindAgent(p.Agent) != nil {
		effect = in.Effect(p)
	}
	effect, err := evaluate(call.Context(), in, p, effect)
	if err != nil {
		return nil, err
	}
	if call.FromPlugin() && call.URL.Query().Has("assert") {
		return nil, d.assert(call.Context(), p, effect)
	}
	if effect == engine.Ask {
		if len(d.Permissions(func(other *engine.Permission) bool { return other.ID == p.ID })) > 0 {
			return nil, fmt.Errorf("the permission request %s is already pending", p.ID)
		}
		d.Request(p)
	}
	return data{Data: map[string]string{"id": p.ID, "effect": effect}}, nil
}

// assert is ctx.permission.assert, which fails unless the request is allowed.
func (d *Dialect) assert(ctx context.Context, p *engine.Permission, effect string) error {
	err := d.settle(ctx, p, effect)
	refusal, refused := errors.AsType[*engine.Error](err)
	if !refused {
		return err
	}
	if stateOf(p.Session).refusal = refusal; refusal.Kind == engine.Rejected {
		return api.Tagged(http.StatusForbidden, "Permission.DeclinedError", "")
	}
	return api.Tagged(http.StatusForbidden, "Tool.Error", refusal.Message)
}

func (d *Dialect) pendingAt(in *engine.Instance) []*engine.Permission {
	return d.Permissions(func(p *engine.Permission) bool { return p.Session.Directory == in.Directory })
}

func (d *Dialect) listRequests(_ *api.Call, in *engine.Instance) (any, error) {
	return api.List(d.pendingAt(in), describePermission), nil
}

func (d *Dialect) pendingIn(s *engine.Session) []*engine.Permission {
	return d.Permissions(func(p *engine.Permission) bool { return p.Session == s })
}

func (d *Dialect) listPermissions(_ *api.Call, s *engine.Session) (any, error) {
	return data{Data: api.List(d.pendingIn(s), describePermission)}, nil
}

func (d *Dialect) permission(call *api.Call, s *engine.Session) (*engine.Permission, error) {
	id, err := param(call, "requestID", "per")
	if err != nil {
		return nil, err
	}
	for _, p := range d.pendingIn(s) {
		if p.ID == id {
			return p, nil
		}
	}
	return nil, notFound("Permission", "Permission request not found: "+id, "requestID", id)
}

func (d *Dialect) getPermission(call *api.Call, s *engine.Session) (any, error) {
	p, err := d.permission(call, s)
	if err != nil {
		return nil, err
	}
	return data{Data: describePermission(p)}, nil
}

type replyBody struct {
	Decision string `json:"decision" shape:"enum=once|always|reject,as=Permission.Reply"`
	Message  string `json:"message,omitempty"`
}

func (d *Dialect) replyPermission(call *api.Call, s *engine.Session, sent replyBody) (any, error) {
	p, err := d.permission(call, s)
	if err == nil {
		d.Reply(p, sent.Decision, sent.Message)
	}
	return nil, err
}
