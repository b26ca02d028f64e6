package v1

import (
	"net/http"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
)

type permissionInfo struct {
	ID         string       `json:"id"`
	SessionID  string       `json:"sessionID"`
	Permission string       `json:"permission"`
	Patterns   []string     `json:"patterns"`
	Metadata   shape.Object `json:"metadata"`
	Always     []string     `json:"always"`
	Tool       askingCall   `json:"tool"`
}

type askingCall struct {
	MessageID string `json:"messageID"`
	CallID    string `json:"callID"`
}

func describePermission(p *engine.Permission) permissionInfo {
	return permissionInfo{p.ID, p.Session.ID, p.Action, p.Resources, p.Metadata, p.Save, askingCall{p.MessageID, p.CallID}}
}

// Asked implements [engine.Dialect].
func (d *Dialect) Asked(p *engine.Permission) {
	d.Publish(p.Session, d.event(p.Session.Directory, "permission.asked", describePermission(p)))
}

// Replied implements [engine.Dialect].
func (d *Dialect) Replied(p *engine.Permission) {
	d.Publish(p.Session, d.event(p.Session.Directory, "permission.replied", api.RepliedOf(p)))
}

func (d *Dialect) pendingIn(in *engine.Instance) []*engine.Permission {
	return d.Permissions(func(p *engine.Permission) bool { return p.Session.Directory == in.Directory })
}

func (d *Dialect) listPermissions(_ *api.Call, in *engine.Instance) (any, error) {
	return api.List(d.pendingIn(in), describePermission), nil
}

func (d *Dialect) replyPermission(call *api.Call, in *engine.Instance) (any, error) {
	sent, err := body[struct {
		Reply   string `json:"reply" shape:"enum=once|always|reject"`
		Message string `json:"message,omitempty"`
	}](call)
	if err != nil {
		return nil, err
	}
	return d.reply(in, call.Vars["requestID"], sent.Reply, sent.Message)
}

func (d *Dialect) respondPermission(call *api.Call, s *engine.Session) (any, error) {
	sent, err := body[struct {
		Response string `json:"response" shape:"enum=once|always|reject"`
	}](call)
	if err != nil {
		return nil, err
	}
	return d.reply(d.Open(s.Directory), call.Vars["permissionID"], sent.Response, "")
}

func (d *Dialect) reply(in *engine.Instance, id, reply, feedback string) (any, error) {
	for _, p := range d.pendingIn(in) {
		if p.ID == id {
			d.Reply(p, reply, feedback)
			return true, nil
		}
	}
	return nil, api.Tagged(http.StatusNotFound, "PermissionNotFoundError", "Permission request not found: "+id, "requestID", id)
}
