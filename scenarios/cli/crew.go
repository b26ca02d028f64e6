package cli

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/seatcheck/seatcheck/scenarios"
	"github.com/seatcheck/seatcheck/scenarios/internal/bubble"
	"github.com/seatcheck/seatcheck/scenarios/internal/worker"
)

var _ = register(crewCommand)

const crewName = "run-worker"

// A crew plays the catalogue's scenarios in the virtual tier, in several processes.
type crew struct {
	workers   []worker.Worker[crewJob, scenarios.Result]
	artifacts string
}

type crewJob struct{ Scenario, Artifacts string }

func newCrew(size int, artifacts string) (*crew, error) {
	self, err := os.Executable()
	c := &crew{workers: make([]worker.Worker[crewJob, scenarios.Result], size), artifacts: artifacts}
	for i := range c.workers {
		c.workers[i].Command = []string{self, crewName}
	}
	return c, err
}

// runAll is like [scenarios.Runner.RunAll].
func (c *crew) runAll(ctx context.Context, list []scenarios.Scenario, done func(scenarios.Result)) {
	var (
		working sync.WaitGroup
		mu      sync.Mutex
	)
	waiting := make(chan scenarios.Scenario, len(list))
	for _, scenario := range list {
		waiting <- scenario
	}
	close(waiting)
	for i := range min(len(c.workers), len(list)) {
		working.Go(func() {
			for scenario := range waiting {
				result := c.play(ctx, &c.workers[i], scenario)
				mu.Lock()
				done(result)
				mu.Unlock()
			}
		})
	}
	working.Wait()
}

func (c *crew) play(ctx context.Context, w *worker.Worker[crewJob, scenarios.Result], scenario scenarios.Scenario) scenarios.Result {
	result := scenarios.Result{Status: scenarios.Errored}
	if ctx.Err() == nil {
		err := w.Do(crewJob{scenario.FullName(), c.artifacts}, func(heard scenarios.Result) bool {
			result = heard
			return true
		})
		if err != nil && ctx.Err() == nil {
			result.Reason = err.Error()
		}
	}
	result.Scenario = scenario
	return result
}

func (c *crew) stop() {
	for i := range c.workers {
		c.workers[i].Stop()
	}
}

// crewCommand is a worker's side: it plays the jobs that come in until they end.
func crewCommand() *cobra.Command {
	return &cobra.Command{
		Use:    crewName,
		Hidden: true,
		RunE: func(command *cobra.Command, _ []string) error {
			runner, catalogue := scenarios.Virtual(bubble.T()), scenarios.Catalogue()
			jobs, results := json.NewDecoder(command.InOrStdin()), json.NewEncoder(command.OutOrStdout())
			for job := (crewJob{}); jobs.Decode(&job) == nil; {
				runner.Artifacts = job.Artifacts
				i := slices.IndexFunc(catalogue, func(s scenarios.Scenario) bool { return s.FullName() == job.Scenario })
				result := runner.Run(command.Context(), catalogue[i])
				if result.Status == scenarios.Passed {
					result.History, result.Output = nil, ""
				}
				if err := results.Encode(result); err != nil {
					return err
				}
			}
			return nil
		},
	}
}
