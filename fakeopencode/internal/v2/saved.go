package v2

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
)

type savedInfo struct {
	ID        string      `json:"id"`
	ProjectID string      `json:"projectID"`
	Action    string      `json:"action"`
	Resource  string      `json:"resource"`
	Time      sessionTime `json:"time"`
}

func describeSaved(r *engine.SavedRule) savedInfo {
	return savedInfo{r.ID, r.ProjectID, r.Action, r.Resource, sessionTime{Created: r.Created.UnixMilli(), Updated: r.Updated.UnixMilli()}}
}

func (d *Dialect) listSaved(call *api.Call, in *engine.Instance) (any, error) {
	project := cmp.Or(call.URL.Query().Get("projectID"), in.ProjectID)
	rules := slices.DeleteFunc(slices.Clone(d.Saved), func(r *engine.SavedRule) bool { return r.ProjectID != project })
	return data{Data: api.List(rules, describeSaved)}, nil
}

func (d *Dialect) updateSaved(call *api.Call) (any, error) {
	sent, err := body[struct {
		Action   string `json:"action,omitempty"`
		Resource string `json:"resource,omitempty"`
	}](call)
	if err != nil {
		return nil, err
	}
	id := call.Vars["id"]
	at := slices.IndexFunc(d.Saved, func(r *engine.SavedRule) bool { return r.ID == id })
	if at < 0 {
		return nil, notFound("PermissionSaved", "Saved permission not found: "+id, "id", id)
	}
	saved := d.Saved[at]
	action, resource := cmp.Or(sent.Action, saved.Action), cmp.Or(sent.Resource, saved.Resource)
	for _, other := range d.Saved {
		if other != saved && other.ProjectID == saved.ProjectID && other.Action == action && other.Resource == resource {
			return nil, conflict(fmt.Sprintf("A saved permission already allows %s for %s", action, resource), id)
		}
	}
	saved.Action, saved.Resource, saved.Updated = action, resource, time.Now()
	return data{Data: describeSaved(saved)}, nil
}

func (d *Dialect) removeSaved(call *api.Call) (any, error) {
	d.Saved = slices.DeleteFunc(d.Saved, func(r *engine.SavedRule) bool { return r.ID == call.Vars["id"] })
	return nil, nil
}
