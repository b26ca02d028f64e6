package blackbox

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"time"

	"github.com/shirou/gopsutil/v4/mem"

	"github.com/seatcheck/seatcheck/internal/realopencode"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	"github.com/seatcheck/seatcheck/scenarios/suite"
)

// cost is what one scenario takes in a tier.
type cost struct {
	memory uint64
	// shortAckWait leaves a seat time to renew on a busy machine.
	shortAckWait time.Duration
}

var costs = map[rig.Tier]cost{
	rig.Processes: {memory: 80 << 20, shortAckWait: 12 * time.Second},
	rig.Live:      {memory: 700 << 20, shortAckWait: 20 * time.Second},
}

// ProcessTier returns the runner that plays scenarios against a connector on the fake.
func ProcessTier(connector *Connector) (suite.Runner, error) {
	if _, err := exec.LookPath("bun"); err != nil {
		return suite.Runner{}, errors.New("the process tier needs bun on PATH, to load the connector's plugin; install it with `npm install -g bun`")
	}
	return newRunner(rig.Processes, &subject{connector: connector, lines: connector.Lines})
}

// LiveTier returns the runner that plays scenarios against a connector on real
// OpenCode. It takes one executable for each line to run.
func LiveTier(ctx context.Context, connector *Connector, executables ...string) (suite.Runner, error) {
	s := &subject{connector: connector, real: map[int]string{}}
	for _, executable := range executables {
		binary, err := realopencode.Inspect(ctx, executable)
		if err != nil {
			return suite.Runner{}, fmt.Errorf("the live tier needs real OpenCode: %w", err)
		}
		if other, taken := s.real[binary.Line]; taken {
			return suite.Runner{}, fmt.Errorf("%s and %s are both OpenCode %d.x; a run takes one of each line", other, binary.Path, binary.Line)
		}
		if s.real[binary.Line] = binary.Path; slices.Contains(connector.Lines, binary.Line) {
			s.lines = append(s.lines, binary.Line)
		}
	}
	if len(s.lines) == 0 {
		return suite.Runner{}, fmt.Errorf("the live tier needs an OpenCode of a line that %s supports: %v", connector.Name, connector.Lines)
	}
	return newRunner(rig.Live, s)
}

// newRunner runs as many scenarios side by side as fit into half of the free
// memory: they spend most of their time waiting for an ack wait to pass.
func newRunner(tier rig.Tier, s *subject) (suite.Runner, error) {
	const most = 200
	memory, err := mem.VirtualMemory()
	if err != nil {
		return suite.Runner{}, err
	}
	runner := suite.Runner{
		Tier: tier, Subject: s, Connector: s.connector.Name, Claims: s.connector.claims(), Lines: s.lines,
		SideBySide: int(min(max(memory.Available/2/costs[tier].memory, 1), most)),
	}
	if s.connector.ShortAckWait {
		runner.AckWait = costs[tier].shortAckWait
	}
	return runner, nil
}
