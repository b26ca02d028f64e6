package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/seatcheck/seatcheck/connector/internal/channel"
	"github.com/seatcheck/seatcheck/connector/internal/delivery"
	"github.com/seatcheck/seatcheck/connector/internal/mesh"
)

const liveOnly = "This seat reads channels live: what is posted while its link is down reaches it only where replay is on."

type channelArgs struct {
	Channel string `json:"channel" jsonschema:"The channel, such as team.api."`
}

// channelName forgives the # with which a model is shown every channel.
func channelName(given string) string { return strings.TrimPrefix(strings.TrimSpace(given), "#") }

func (k *kit) channels(ctx context.Context, _ none) (string, error) {
	registry, err := k.link.Registry(ctx)
	if err != nil {
		return "", err
	}
	var names, lines []string
	for _, joined := range k.link.Joined() {
		names = append(names, joined.Name)
	}
	for _, name := range registry.Names() {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, name := range names {
		lines = append(lines, "- "+k.describeChannel(registry.Lookup(name)))
	}
	return cmp.Or(strings.Join(lines, "\n"), "You have joined no channel, and the space has registered none."), nil
}

func (k *kit) describeChannel(info mesh.ChannelInfo) string {
	standing := "not joined"
	switch {
	case slices.ContainsFunc(k.link.Joined(), func(joined mesh.ChannelInfo) bool { return channel.Covers(joined.Name, info.Name) }):
		standing = "joined"
	case k.link.CheckReadable(info.Name) != nil:
		standing = "closed to you"
	}
	if mode := k.link.Self().ChannelModes[info.Name]; mode != "" {
		standing += ", " + mode
	}
	if info.Description == "" {
		return fmt.Sprintf("#%s (%s)", info.Name, standing)
	}
	return fmt.Sprintf("#%s (%s): %q", info.Name, standing, info.Description)
}

func (k *kit) channelInfo(ctx context.Context, args channelArgs) (string, error) {
	name := channelName(args.Channel)
	if err := channel.Check(name); err != nil {
		return "", badArgument("channel", err)
	}
	registry, err := k.link.Registry(ctx)
	if err != nil {
		return "", err
	}
	return k.describeFully(registry.Lookup(name)), nil
}

func (k *kit) describeFully(info mesh.ChannelInfo) string {
	lines := []string{k.describeChannel(info)}
	if !info.Registered {
		lines = append(lines, "It is not in the registry, so the space's defaults apply.")
	}
	if info.Instructions != "" {
		lines = append(lines, fmt.Sprintf("Instructions: %q", info.Instructions))
	}
	switch {
	case !info.Replay:
		lines = append(lines, "Replay: off.")
	case info.ReplayWindow > 0:
		lines = append(lines, fmt.Sprintf("Replay: on, for the last %s.", info.ReplayWindow))
	default:
		lines = append(lines, "Replay: on.")
	}
	return strings.Join(append(lines, fmt.Sprintf("Delivery class: %q. %s", info.DeliveryClass, liveOnly)), "\n")
}

type channelModeArgs struct {
	Channel string               `json:"channel" jsonschema:"The channel, such as team.api."`
	Mode    delivery.ChannelMode `json:"mode" jsonschema:"normal: as your attention says. quiet: only mentions wake you, and the rest waits in cotal_inbox. muted: everything is dropped."`
}

func (k *kit) channelMode(_ context.Context, args channelModeArgs) (string, error) {
	name := channelName(args.Channel)
	if err := cmp.Or(channel.Check(name), k.link.CheckReadable(name)); err != nil {
		return "", badArgument("channel", err)
	}
	k.seat.SetChannelMode(name, args.Mode)
	return fmt.Sprintf("#%s is now %s.", name, args.Mode), nil
}

func (k *kit) join(ctx context.Context, args channelArgs) (string, error) {
	pattern := channelName(args.Channel)
	if err := k.link.CheckReadable(pattern); err != nil {
		return "", badArgument("channel", err)
	}
	backfilled, err := k.link.Join(ctx, pattern)
	if err != nil {
		return "", err
	}
	registry, err := k.link.Registry(ctx)
	if err != nil {
		return "", fmt.Errorf("joined, but cannot describe the channel: %w", err)
	}
	return fmt.Sprintf("Joined. Earlier posts put in cotal_inbox: %d.\n%s", backfilled, k.describeFully(registry.Lookup(pattern))), nil
}

func (k *kit) leave(ctx context.Context, args channelArgs) (string, error) {
	pattern := channelName(args.Channel)
	if err := channel.CheckPattern(pattern); err != nil {
		return "", badArgument("channel", err)
	}
	switch err := k.link.Leave(ctx, pattern); {
	case errors.Is(err, mesh.ErrDown):
		return "", err
	case err != nil:
		return "", badArgument("channel", err)
	}
	return "Left #" + pattern + ".", nil
}
