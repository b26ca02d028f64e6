package v1

import (
	"errors"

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

type permissionReply struct {
	Reply   string `json:"reply" shape:"enum=once|always|reject"`
	Message string `json:"message,omitempty"`
}

func (d *Dialect) replyPermission(call *api.Call, in *engine.Instance, sent permissionReply) (any, error) {
	return d.reply(in, call.Vars["requestID"], sent.Reply, sent.Message)
}

type permissionResponse struct {
	Response string `json:"response" shape:"enum=once|always|reject"`
}

func (d *Dialect) respondPermission(call *api.Call, s *engine.Session, sent permissionResponse) (any, error) {
	return d.reply(d.Open(s.Directory), call.Vars["permissionID"], sent.Response, "")
}

func (d *Dialect) reply(in *engine.Instance, id, reply, feedback string) (any, error) {
	for _, p := range d.pendingIn(in) {
		if p.ID == id {
			d.Reply(p, reply, feedback)
			return true, nil
		}
	}
	return nil, requestNotFound("Permission", id)
}

// permit is [Dialect.authorize] for a tool that asks about one pattern.
func (d *Dialect) permit(s *engine.Step, call *engine.Part, pattern string, metadata shape.Object) error {
	return d.authorize(s, call, &engine.Permission{
		Session: s.Session, Agent: s.Agent, Action: call.Tool, MessageID: s.Message.ID, CallID: call.CallID,
		Resources: []string{pattern}, Save: []string{"*"}, Metadata: metadata,
	})
}

// authorize applies the rules to a tool call, and words a refusal as the model reads it.
func (d *Dialect) authorize(s *engine.Step, call *engine.Part, request *engine.Permission) error {
	effect := s.Instance.Effect(request)
	if call.Ask {
		effect = engine.Ask
	}
	err := d.Authorize(s.Ctx, request, effect)
	if refusal, ok := errors.AsType[*engine.Error](err); ok {
		const rejected = "The user rejected permission to use this specific tool call"
		switch refusal.Kind {
		case engine.Rejected:
			refusal.Message = rejected + "."
		case engine.Corrected:
			refusal.Message = rejected + " with the following feedback: " + refusal.Message
		default:
			relevant := toWire(engine.RulesAbout(s.Instance.Rules(s.Session, s.Agent), request.Action))
			refusal.Message = "The user has specified a rule which prevents you from using this specific tool call. " +
				"Here are some of the relevant rules " + string(api.JSON(relevant))
		}
	}
	return err
}
