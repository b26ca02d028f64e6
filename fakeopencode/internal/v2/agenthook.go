package v2

import (
	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
)

// agentHook stands for ctx.agent.transform. It edits the agents before the configuration does.
const agentHook = "agent.transform"

// hooksChanged builds a location's agents anew when a plugin adds or removes a transform.
func (d *Dialect) hooksChanged(in *engine.Instance, name string) {
	if name != agentHook {
		return
	}
	d.builtinAgents(in)
	payload := struct {
		Items   []agentInfo `json:"items"`
		Blank   agentInfo   `json:"blank"`
		Default string      `json:"default,omitempty"`
	}{api.List(in.Builtin, func(agent config.Agent) agentInfo { return describeAgent(in, agent) }), describeAgent(in, in.Blank), ""}
	if err := engine.Hook(in.Ctx, in, control.Point{Name: agentHook}, &payload); err != nil {
		d.Ref(err)
	}
	in.Builtin, in.BuiltinDefault = api.List(payload.Items, agentInfo.agent), payload.Default
	in.Configure(in.Config)
	if in.Loaded() {
		d.announce(in.Directory, "agent.updated", struct{}{})
	}
}

func (info agentInfo) agent() config.Agent {
	return config.Agent{
		Name: info.ID, Description: info.Description, Mode: info.Mode, Prompt: info.System, Hidden: info.Hidden,
		Model: info.Model.Config(), Permissions: fromWire(info.Permissions), JSON: api.JSON(info),
	}
}
