package scenarios

import (
	"context"
	"errors"
	"iter"
	"os"

	"github.com/seatcheck/seatcheck/scenarios/internal/bubble"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

// Series plays scenarios in the virtual tier one after another, and calls done
// with each result. They share one plain broker, whose start costs more than
// most scenarios do. Both callbacks run under virtual time, which stands still
// while they wait for a file or a pipe.
func (r Runner) Series(scenarios iter.Seq[Scenario], done func(Result)) error {
	dir, err := os.MkdirTemp("", "seatcheck-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	crash := bubble.Run(r.T, func() {
		if r.broker, err = rig.StartBroker(dir, rig.BrokerSpec{}); err != nil {
			return
		}
		defer r.broker.Close()
		for s := range scenarios {
			done(r.play(context.Background(), s, func() {}))
		}
	})
	return errors.Join(err, crash)
}
