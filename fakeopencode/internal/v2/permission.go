package v2

import (
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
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
	d.emit(p.Session, "permission.replied", api.RepliedOf(p))
}

// authorize has the rules, then the plugins, then the user decide on a tool's request.
func (d *Dialect) authorize(s *engine.Step, p *engine.Permission, ask bool) error {
	payload := struct {
		about
		Agent     string      `json:"agent"`
		Action    string      `json:"action"`
		Resources []string    `json:"resources"`
		Source    *askingCall `json:"source,omitempty"`
		Effect    string      `json:"effect"`
	}{about{p.Session.ID}, p.Agent, p.Action, p.Resources, describePermission(p).Source, s.Instance.Effect(p)}
	if ask {
		payload.Effect = engine.Ask
	}
	if err := turnHook(s.Turn, "permission.evaluate", &payload); err != nil {
		return err
	}
	defer d.Withdraw(p)
	return d.Authorize(s.Ctx, p, payload.Effect)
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
