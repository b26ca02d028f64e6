package v2

import (
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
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

// listPlugins is empty until the location has loaded. OpenCode's own built-in plugins
// are not listed.
func (d *Dialect) listPlugins(_ *api.Call, in *engine.Instance) (any, error) {
	if !in.Loaded() {
		return []pluginInfo{}, nil
	}
	return api.List(in.Plugins, func(p *engine.Plugin) pluginInfo {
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
	}), nil
}
