package explore

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/scenarios/internal/pool"
	"github.com/seatcheck/seatcheck/scenarios/race"
	"github.com/seatcheck/seatcheck/scenarios/suite"
)

// A job asks a worker for the plan's schedule of that number, or to play a race.
type job struct {
	Plan   Plan       `json:"plan"`
	Number int        `json:"number"`
	Race   *race.Race `json:"race,omitempty"`
	// Name titles the run, and Timeline is a file for its page if it fails.
	Name     string `json:"name,omitempty"`
	Timeline string `json:"timeline,omitempty"`
}

// News is what a worker says about its job: how the race begins, each move
// before it is made, and the verdict. If the worker dies, the moves are known.
type news struct {
	Begin   *race.Race `json:"begin,omitempty"`
	Move    *race.Move `json:"move,omitempty"`
	Verdict *verdict   `json:"verdict,omitempty"`
}

type verdict struct {
	Failures []failure `json:"failures,omitempty"`
	// Explanation is the failures with their diagram.
	Explanation string `json:"explanation,omitempty"`
}

// Serve is a worker's side of an exploration: it plays the jobs that come in until they end.
func Serve(runner suite.Runner, in io.Reader, out io.Writer) error {
	var (
		jobs, reports = json.NewDecoder(in), json.NewEncoder(out)
		current       job
	)
	tell := func(n news) { _ = reports.Encode(n) } // if nobody listens, the jobs end too
	return runner.Series(func(play func(suite.Scenario) bool) {
		for jobs.Decode(&current) == nil && play(current.scenario(tell)) {
			current = job{}
		}
	}, func(result suite.Result) {
		tell(news{Verdict: current.verdict(result)})
	})
}

func (j job) scenario(tell func(news)) suite.Scenario {
	s := j.Plan.schedule(j.Number)
	if j.Race != nil {
		s = following(*j.Race)
	}
	tell(news{Begin: &race.Race{Line: s.line, Seat: s.seat}})
	return suite.Scenario{Name: j.Name, Line: s.line, Race: true, Manual: true, Run: func(_ gomega.Gomega, w *suite.World) {
		player := race.NewPlayer(w, s.seat)
		possible := func(m race.Move) bool { return player.Obstacle(m) == "" }
		for m, more := s.next(possible); more; m, more = s.next(possible) {
			tell(news{Move: &m})
			player.Play(m)
		}
	}}
}

func (j job) verdict(result suite.Result) *verdict {
	if result.Status == suite.Passed || result.Status == suite.NotJudged {
		return &verdict{}
	}
	var v verdict
	for _, broken := range result.Violations {
		v.Failures = append(v.Failures, failure{Invariant: broken.Invariant, Reason: broken.Reason})
	}
	if v.Failures == nil {
		v.Failures = []failure{{Reason: result.Reason}}
	}
	if j.Timeline != "" && result.History != nil {
		result.Timeline = j.Timeline
		if err := result.WriteTimeline(j.Timeline); err != nil {
			result.Timeline = "not saved: " + err.Error()
		}
	}
	v.Explanation = result.Explain()
	return &v
}

// A run is a race as it was played, and its verdict.
type run struct {
	race race.Race
	verdict
}

// A player is a worker whose command runs [Serve].
type player = pool.Process[job, news]

// playOn plays a job to its end, as that takes milliseconds. If that kills the process or hangs it, the run has failed.
func playOn(p *player, j job) (run, error) {
	var played run
	err := p.Do(context.Background(), j, func(n news) bool {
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
	death, died := errors.AsType[*pool.Death](err)
	switch {
	case !died:
		return played, err
	case played.race.Line == 0:
		return run{}, fmt.Errorf("a worker ended before it began its job: %w", err)
	}
	played.verdict = verdict{Failures: []failure{{Reason: death.Cause}}, Explanation: death.Error()}
	return played, nil
}
