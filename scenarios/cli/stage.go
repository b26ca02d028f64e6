package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/seatcheck/seatcheck/scenarios"
	"github.com/seatcheck/seatcheck/scenarios/internal/bubble"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

// stage is the flags that say where scenarios are played, and against which connector.
type stage struct {
	tier string
	line line
}

func (s *stage) addFlags(command *cobra.Command) {
	command.Flags().StringVar(&s.tier, "tier", string(rig.Virtual), "where to run: virtual, process or live")
	command.Flags().Var(&s.line, "line", "only this OpenCode line")
}

// runner prepares the tier. Release removes what that took.
func (s *stage) runner(context.Context) (runner scenarios.Runner, release func(), err error) {
	if rig.Tier(s.tier) != rig.Virtual {
		return runner, nil, fmt.Errorf("unknown tier %q", s.tier)
	}
	return scenarios.Virtual(bubble.T()), func() {}, nil
}
