package mcpx

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/host"
)

const (
	selectPermission = "mcpx_daemon_select"
	shutdownTimeout  = 5 * time.Second
)

func (m *Integration) daemonStatus(ctx context.Context, _ host.Call, _ struct{}) (string, error) {
	daemons, present, err := m.finder.list(ctx)
	return renderDaemons(daemons, present), err
}

type selectArgs struct {
	Candidate  int   `json:"candidate" jsonschema:"The daemon's number in mcpx_daemon_status."`
	Remember   scope `json:"remember,omitempty" jsonschema:"How long the choice lasts: session, until-gone or indefinite."`
	StopOthers bool  `json:"stopOthers,omitempty" jsonschema:"Shuts the other listed daemons down, whoever uses them."`
}

func (m *Integration) daemonSelect(ctx context.Context, call host.Call, args selectArgs) (string, error) {
	remember := cmp.Or(args.Remember, m.config.remember)
	switch pinned := m.finder.ladder.pinned(); {
	case remember == "permanent":
		return "", errors.New(`remember "permanent" is not supported: use "indefinite", or set daemon.endpoint in mcpx's own settings`)
	case !slices.Contains(scopes, remember):
		return "", fmt.Errorf(`argument "remember" must be one of %q`, scopes)
	case pinned != "":
		return fmt.Sprintf("Nothing was changed: the seat's environment fixes the daemon at %s.", pinned), nil
	}
	daemons, err := m.finder.lastListed(ctx)
	if err != nil {
		return "", err
	}
	if args.Candidate < 0 || args.Candidate >= len(daemons) {
		return fmt.Sprintf("There is no daemon %d. mcpx_daemon_status lists %d, numbered from 0.", args.Candidate, len(daemons)), nil
	}
	chosen := daemons[args.Candidate]
	if err := call.Ask(ctx, selectPermission, chosen.target.String()); err != nil {
		return "", err
	}
	if err := m.finder.ladder.client.check(ctx, chosen.target); err != nil {
		return "", fmt.Errorf("nothing was changed: %w", err)
	}

	report := []string{fmt.Sprintf("Now using %s at %s (remember: %s).", oneLine(chosen.label()), chosen.target, remember)}
	if err := m.finder.choose(ctx, choice{chosen.target, remember}); err != nil {
		report = append(report, fmt.Sprintf("The choice could not be stored, so it lasts for this session only: %v", err))
	}
	for _, other := range daemons {
		if args.StopOthers && other.target != chosen.target {
			report = append(report, m.shutDown(ctx, other.target))
		}
	}
	return strings.Join(report, "\n"), nil
}

// shutDown takes a dropped connection for success: a daemon may end before it has answered.
func (m *Integration) shutDown(ctx context.Context, daemon target) string {
	ctx, cancel := context.WithTimeout(ctx, shutdownTimeout)
	defer cancel()
	_, err := m.finder.ladder.client.call(ctx, daemon, "/v1/shutdown", struct{}{})
	if err != nil && (!errors.Is(err, errUnreachable) || ctx.Err() != nil) {
		return fmt.Sprintf("Could not stop %s: %v", daemon, err)
	}
	return fmt.Sprintf("Stopped %s.", daemon)
}

func (m *Integration) daemonForget(ctx context.Context, _ host.Call, _ struct{}) (string, error) {
	found, err := m.finder.forget(ctx)
	return "This directory's choice is forgotten. " + found.String(), err
}
