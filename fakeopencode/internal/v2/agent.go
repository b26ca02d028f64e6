package v2

import (
	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
)

func builtinAgents() (config.Agent, []config.Agent) {
	all := []config.Rule{{Action: "*", Resource: "*", Effect: engine.Allow}}
	return config.Agent{Mode: "primary", Permissions: all}, []config.Agent{
		{Name: "build", Mode: "primary", Permissions: all},
		{Name: "general", Mode: "subagent", Permissions: all},
		{Name: "explore", Mode: "subagent", Permissions: all},
		{Name: "plan", Mode: "primary", Permissions: all},
	}
}
