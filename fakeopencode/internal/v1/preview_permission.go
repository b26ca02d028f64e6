package v1

import (
	"cmp"
	"slices"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
	"github.com/seatcheck/seatcheck/internal/opencodeid"
)

// An approval is a permission request of the preview, which only a client makes. The
// other routes do not list it, and what it saves does not reach their tools.
type approval struct {
	ID        string       `json:"id,omitempty" shape:"prefix=per"`
	SessionID string       `json:"sessionID,omitempty"`
	Action    string       `json:"action"`
	Resources []string     `json:"resources"`
	Save      []string     `json:"save,omitzero"`
	Metadata  shape.Object `json:"metadata,omitzero"`
	Source    shape.Object `json:"source,omitzero"`
}

type savedApproval struct {
	ID        string `json:"id"`
	ProjectID string `json:"projectID"`
	Action    string `json:"action"`
	Resource  string `json:"resource"`
}

func (d *Dialect) createApproval(call *api.Call, s *engine.Session) (any, error) {
	asked, err := body[struct {
		approval
		Agent string `json:"agent,omitempty"`
	}](call)
	if err != nil {
		return nil, err
	}
	request, in := asked.approval, d.Open(s.Directory)
	request.ID, request.SessionID = cmp.Or(request.ID, d.IDs.Ascending(opencodeid.Permission)), s.ID
	effect := engine.Deny
	if agent := in.FindAgent(cmp.Or(asked.Agent, s.Agent, in.DefaultAgent())); agent != nil {
		saved := &engine.Session{}
		for _, rule := range d.savedApprovals {
			saved.Rules = append(saved.Rules, narrowRules(engine.Allow, rule.Action, rule.Resource)...)
		}
		effect = in.Effect(&engine.Permission{Session: saved, Agent: agent.Name, Action: request.Action, Resources: request.Resources})
	}
	if effect == engine.Ask {
		stateOf(s).approvals = append(stateOf(s).approvals, request)
		d.Publish(s, d.event(s.Directory, "permission.v2.asked", request))
	}
	return previewAnswer{Data: map[string]string{"id": request.ID, "effect": effect}}, nil
}

func (d *Dialect) listApprovals(_ *api.Call, s *engine.Session) (any, error) {
	return previewAnswer{Data: append([]approval{}, stateOf(s).approvals...)}, nil
}

func (d *Dialect) listAllApprovals(call *api.Call) (any, error) {
	here, all := d.location(call), []approval{}
	for _, s := range slices.Backward(d.Sessions(func(s *engine.Session) bool { return s.Directory == here.Directory })) {
		all = append(all, stateOf(s).approvals...)
	}
	return previewAnswer{here, all}, nil
}

func findApproval(call *api.Call, s *engine.Session) (approval, error) {
	for _, request := range stateOf(s).approvals {
		if request.ID == call.Vars["requestID"] {
			return request, nil
		}
	}
	return approval{}, requestNotFound("Permission", call.Vars["requestID"])
}

func (d *Dialect) getApproval(call *api.Call, s *engine.Session) (any, error) {
	request, err := findApproval(call, s)
	return previewAnswer{Data: request}, err
}

// replyApproval settles a request. A rejection settles the session's others too.
func (d *Dialect) replyApproval(call *api.Call, s *engine.Session) (any, error) {
	sent, err := body[permissionReply](call)
	request, missing := findApproval(call, s)
	if err := cmp.Or(err, missing); err != nil {
		return nil, err
	}
	state := stateOf(s)
	settled := []approval{request}
	state.approvals = slices.DeleteFunc(state.approvals, func(other approval) bool { return other.ID == request.ID })
	switch sent.Reply {
	case engine.Reject:
		settled, state.approvals = append(settled, state.approvals...), nil
	case engine.Always:
		for _, resource := range request.Save {
			d.savedApprovals = append(d.savedApprovals, savedApproval{d.IDs.Ascending("psv"), globalProject, request.Action, resource})
		}
	}
	for _, request := range settled {
		d.Publish(s, d.event(s.Directory, "permission.v2.replied", api.Replied{SessionID: s.ID, RequestID: request.ID, Reply: sent.Reply}))
	}
	return nil, nil
}

func (d *Dialect) listSaved(*api.Call) (any, error) {
	return previewAnswer{Data: append([]savedApproval{}, d.savedApprovals...)}, nil
}

func (d *Dialect) removeSaved(call *api.Call) (any, error) {
	d.savedApprovals = slices.DeleteFunc(d.savedApprovals, func(rule savedApproval) bool { return rule.ID == call.Vars["id"] })
	return nil, nil
}
