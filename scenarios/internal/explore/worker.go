package explore

import (
	"errors"
	"fmt"

	"github.com/seatcheck/seatcheck/scenarios/internal/race"
	"github.com/seatcheck/seatcheck/scenarios/internal/worker"
)

// A run is a race as it was played, and its verdict.
type run struct {
	race race.Race
	verdict
}

// A player is a worker whose command runs [Serve].
type player struct{ worker.Worker[job, news] }

// do plays a job. If that kills the process or hangs it, the run has failed.
func (p *player) do(j job) (run, error) {
	var played run
	err := p.Do(j, func(n news) bool {
		switch {
		case n.Begin != nil:
			played.race = *n.Begin
		case n.Move != nil:
			played.race.Moves = append(played.race.Moves, *n.Move)
		case n.Verdict != nil:
			played.verdict = *n.Verdict
		}
		return n.Verdict != nil
	})
	death, died := errors.AsType[*worker.Death](err)
	switch {
	case !died:
		return played, err
	case played.race.Line == 0:
		return run{}, fmt.Errorf("a worker ended before it began its job: %w", err)
	}
	played.verdict = verdict{Failures: []failure{{Reason: death.Cause}}, Explanation: death.Error()}
	return played, nil
}
