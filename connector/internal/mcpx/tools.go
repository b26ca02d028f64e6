package mcpx

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/seatcheck/seatcheck/connector/internal/host"
	"github.com/seatcheck/seatcheck/connector/internal/toolargs"
)

const namespace = "mcpx"

// A declaration is a tool of no integration in particular.
type declaration func(*Integration) host.Tool

var (
	serverTools = sync.OnceValue(func() []declaration {
		return []declaration{
			declare("discover", (*Integration).discover, "List the MCP namespaces that mcpx serves or, given one, show the TypeScript declarations of its functions."),
			declare("exec", (*Integration).exec, "Run TypeScript that calls MCP functions, as this session. Filter inside the script, and return only what you need."),
			declare("observe", (*Integration).observe, "Read mcpx's recent log, or its statistics on calls, errors, servers or the slowest calls."),
		}
	})
	daemonTools = sync.OnceValue(func() []declaration {
		return []declaration{
			declare("daemon_status", (*Integration).daemonStatus, "List the running mcpx daemons, likeliest first, and mark the one in use."),
			declare("daemon_select", (*Integration).daemonSelect, "Use another mcpx daemon for this directory, by its number in mcpx_daemon_status."),
			declare("daemon_forget", (*Integration).daemonForget, "Drop the daemon that was chosen for this directory, and search again."),
		}
	})
)

func declare[Args any](name string, run func(*Integration, context.Context, host.Call, Args) (string, error), description string) declaration {
	schema := toolargs.For[Args](toolargs.Types{reflect.TypeFor[subject](): toolargs.OneOf(subjects...)})
	return func(m *Integration) host.Tool {
		return host.Tool{
			Namespace: namespace, Name: name, Description: description, Schema: schema.JSON,
			Run: func(ctx context.Context, call host.Call, raw json.RawMessage) (result string, err error) {
				args, err := schema.Decode(raw)
				if err == nil {
					result, err = run(m, ctx, call, args)
				}
				if err != nil {
					return "", fmt.Errorf("%s_%s: %w", namespace, name, err)
				}
				return result, nil
			},
		}
	}
}

// tools lists those that are switched on. A model that was left with a guess gets the means to correct it.
func (m *Integration) tools(ambiguous bool) (tools []host.Tool) {
	var wanted []declaration
	if m.config.tools {
		wanted = append(wanted, serverTools()...)
	}
	if m.config.daemonTools.or(m.config.tools || ambiguous) {
		wanted = append(wanted, daemonTools()...)
	}
	for _, declared := range wanted {
		if tool := declared(m); !slices.Contains(m.config.disabledTools, namespace+"_"+tool.Name) {
			tools = append(tools, tool)
		}
	}
	return tools
}
