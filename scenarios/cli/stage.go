package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/seatcheck/seatcheck/scenarios"
	"github.com/seatcheck/seatcheck/scenarios/blackbox"
	"github.com/seatcheck/seatcheck/scenarios/internal/bubble"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

// stage is the flags that say where scenarios are played, and against which connector.
type stage struct {
	tier, connector string
	line            line
	opencode        []string
	sideBySide      uint
}

func (s *stage) addFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&s.tier, "tier", "", "`TIER` to run in: virtual, process or live (default virtual, or process with --connector)")
	s.line.addFlag(command)
	flags.StringVar(&s.connector, "connector", "", "judge the connector that `FILE` describes, in place of seat")
	flags.StringArrayVar(&s.opencode, "opencode", nil, "`PATH` of real OpenCode for the live tier, once for each line (default: opencode on PATH)")
	flags.UintVar(&s.sideBySide, "side-by-side", 0, "run at most `N` scenarios at once (default: one for each core, or in real time what fits into half of the free memory)")
	completeFlag(command, "tier", rig.Virtual, rig.Processes, rig.Live)
}

// runner prepares the tier.
func (s *stage) runner(ctx context.Context) (scenarios.Runner, error) {
	usual := rig.Virtual
	if s.connector != "" {
		usual = rig.Processes
	}
	switch tier := cmp.Or(rig.Tier(s.tier), usual); {
	case tier != rig.Virtual && tier != rig.Processes && tier != rig.Live:
		return scenarios.Runner{}, fmt.Errorf("unknown tier %q: use virtual, process or live", s.tier)
	case tier != rig.Live && len(s.opencode) > 0:
		return scenarios.Runner{}, errors.New("--opencode needs --tier live")
	case tier != rig.Virtual:
		runner, err := s.blackBox(ctx, tier)
		runner.SideBySide = cmp.Or(int(s.sideBySide), runner.SideBySide)
		return runner, err
	case s.connector != "":
		return scenarios.Runner{}, errors.New("the virtual tier runs only seat; with --connector use --tier process or --tier live")
	}
	return scenarios.Virtual(bubble.T()), nil
}

func (s *stage) blackBox(ctx context.Context, tier rig.Tier) (scenarios.Runner, error) {
	connector, err := blackbox.BuiltIn()
	if s.connector != "" {
		connector, err = blackbox.Read(s.connector)
	}
	switch {
	case err != nil:
		return scenarios.Runner{}, err
	case tier == rig.Processes:
		return blackbox.ProcessTier(connector)
	case len(s.opencode) == 0:
		return blackbox.LiveTier(ctx, connector, "opencode")
	}
	return blackbox.LiveTier(ctx, connector, s.opencode...)
}
