package v1

import (
	"encoding/json"
	"net/http"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
)

// always serves a listing of what the fake never has: version control, language and
// MCP servers, workspaces, accounts. The TUI asks for each when it starts.
func always(answer string) handler {
	return inInstance(func(*Dialect, *api.Call, *engine.Instance) (any, error) { return json.RawMessage(answer), nil })
}

func (d *Dialect) health(*api.Call) (any, error) {
	return struct {
		Healthy bool   `json:"healthy"`
		Version string `json:"version"`
	}{true, d.Version}, nil
}

func (d *Dialect) paths(_ *api.Call, in *engine.Instance) (any, error) {
	return map[string]string{
		"home": d.Source.Getenv("HOME"), "worktree": in.Worktree, "directory": in.Directory,
		"state": d.ownFolder("XDG_STATE_HOME", ".local/state"), "config": d.ownFolder("XDG_CONFIG_HOME", ".config"),
	}, nil
}

type projectRef struct {
	ID       string `json:"id"`
	Worktree string `json:"worktree"`
}

type projectInfo struct {
	projectRef
	Time      sessionTime `json:"time"`
	Sandboxes []string    `json:"sandboxes"`
}

func (d *Dialect) project() projectInfo {
	started := d.started.UnixMilli()
	return projectInfo{projectRef{globalProject, globalWorktree}, sessionTime{Created: started, Updated: started}, []string{}}
}

func (d *Dialect) currentProject(*api.Call, *engine.Instance) (any, error) { return d.project(), nil }

func (d *Dialect) listProjects(*api.Call, *engine.Instance) (any, error) {
	return []projectInfo{d.project()}, nil
}

func (d *Dialect) listToolIDs(_ *api.Call, in *engine.Instance) (any, error) {
	ids := []string{"invalid", "question", "bash", "read", "glob", "grep", "edit", "write", "task", "webfetch", "todowrite", "websearch", "skill", "apply_patch"}
	for _, tool := range in.Tools() {
		ids = append(ids, tool.Name)
	}
	return ids, nil
}

// log takes a client's line for the log file, which for the fake is the journal's
// record of this request.
func (d *Dialect) log(call *api.Call) (any, error) {
	_, err := body[struct {
		Service string       `json:"service"`
		Level   string       `json:"level" shape:"enum=debug|info|error|warn"`
		Message string       `json:"message"`
		Extra   shape.Object `json:"extra,omitempty"`
	}](call)
	return true, err
}

func (d *Dialect) getConfig(_ *api.Call, in *engine.Instance) (any, error) {
	return in.Config.JSON, nil
}

// updateConfig changes nothing, as on the real server, which writes to a file that it
// does not read. It does dispose of the instance.
func (d *Dialect) updateConfig(call *api.Call, in *engine.Instance, sent shape.Object) (any, error) {
	d.afterAnswer(call, func() { d.dispose(in) })
	return sent, nil
}

func (d *Dialect) getGlobalConfig(*api.Call) (any, error) {
	global, err := d.Source.Global()
	if err != nil {
		return nil, &api.Answer{Status: http.StatusBadRequest, Body: err}
	}
	return global, nil
}

// updateGlobalConfig keeps the change in memory. If it is one, every instance goes.
func (d *Dialect) updateGlobalConfig(call *api.Call) (any, error) {
	if _, err := body[shape.Object](call); err != nil {
		return nil, err
	}
	before, _ := d.Source.Global() // If that fails, so does the next.
	changed := d.Source
	changed.Patches = append(changed.Patches, call.Payload)
	after, err := changed.Global()
	if err != nil {
		return nil, badRequest("Payload", err.Error())
	}
	if string(after) != string(before) {
		d.Source.Patches = changed.Patches // Plugins read the rest without the lock.
		d.afterAnswer(call, d.disposeAll)
	}
	return after, nil
}
