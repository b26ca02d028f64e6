package v2

import (
	"slices"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/names"
)

type pluginInfo struct {
	ID       string          `json:"id,omitempty"`
	Source   pluginSource    `json:"source"`
	Features map[string]bool `json:"features"`
	State    pluginState     `json:"state"`
}

type pluginSource struct {
	Type   string `json:"type"`
	Path   string `json:"path,omitempty"`
	Target string `json:"target,omitempty"`
}

type pluginState struct {
	Status string `json:"status"`
	Error  string `json:"error,omitempty"`
	Ref    string `json:"ref,omitempty"`
}

// listPlugins is empty until the location has loaded. Clients wait for it to fill,
// so it names OpenCode's own plugins too, though the fake runs none of them.
func (d *Dialect) listPlugins(_ *api.Call, in *engine.Instance) (any, error) {
	if !in.Loaded() {
		return []pluginInfo{}, nil
	}
	builtIn := func(id string) pluginInfo {
		return pluginInfo{id, pluginSource{Type: "builtin"}, map[string]bool{"server": true}, pluginState{Status: "active"}}
	}
	before, after := names.BuiltInPlugins()
	return slices.Concat(api.List(before, builtIn), api.List(in.Plugins, func(p *engine.Plugin) pluginInfo {
		info := pluginInfo{p.ID, pluginSource{"sdk", p.Path, p.Package}, map[string]bool{"server": true}, pluginState{Status: "active"}}
		if p.Path != "" {
			info.Source.Type = "local"
		} else if p.Package != "" {
			info.Source.Type = "package"
		}
		if p.Err != nil {
			info.State = pluginState{"failed", p.Err.Error(), p.Ref}
		}
		return info
	}), api.List(after, builtIn)), nil
}
