package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/seatcheck/seatcheck/connector/internal/delivery"
	"github.com/seatcheck/seatcheck/connector/internal/host"
	"github.com/seatcheck/seatcheck/connector/internal/manager"
	"github.com/seatcheck/seatcheck/connector/internal/mesh"
	"github.com/seatcheck/seatcheck/connector/internal/toolargs"
)

// none is the arguments of a tool that takes none.
type none struct{}

type yieldStatus string

var argumentTypes = toolargs.Types{
	reflect.TypeFor[mesh.Status]():          toolargs.OneOf(mesh.Idle, mesh.Working, mesh.Waiting),
	reflect.TypeFor[delivery.Attention]():   toolargs.OneOf(delivery.Open, delivery.DND, delivery.Focus),
	reflect.TypeFor[delivery.ChannelMode](): toolargs.OneOf(delivery.Normal, delivery.Quiet, delivery.Muted),
	reflect.TypeFor[yieldStatus]():          toolargs.OneOf(manager.Done, manager.Blocked, manager.Handoff),
}

// declaration is a tool of no seat in particular.
type declaration struct {
	name, description string
	schema            json.RawMessage
	run               func(k *kit, ctx context.Context, arguments json.RawMessage) (string, error)
}

func declare[Args any](name string, run func(*kit, context.Context, Args) (string, error), description string) declaration {
	schema := toolargs.For[Args](argumentTypes)
	return declaration{name, description, schema.JSON, func(k *kit, ctx context.Context, raw json.RawMessage) (string, error) {
		args, err := schema.Decode(raw)
		if err != nil {
			return "", err
		}
		return run(k, ctx, args)
	}}
}

func (d declaration) boundTo(k *kit) host.Tool {
	return host.Tool{
		Namespace: namespace, Name: d.name, Description: d.description, Schema: d.schema,
		Run: func(ctx context.Context, _ host.Call, args json.RawMessage) (string, error) {
			result, err := d.run(k, ctx, args)
			if err != nil {
				return "", fmt.Errorf("%s_%s: %w", namespace, d.name, err)
			}
			return result, nil
		},
	}
}

// badArgument names the argument that an error is about.
func badArgument(name string, err error) error { return fmt.Errorf("argument %q: %w", name, err) }

func listOr(items []string, otherwise string) string {
	if len(items) == 0 {
		return otherwise
	}
	return strings.Join(items, ", ")
}
