package cli

import (
	"context"
	"encoding/json"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/seatcheck/seatcheck/scenarios"
	"github.com/seatcheck/seatcheck/scenarios/internal/bubble"
	"github.com/seatcheck/seatcheck/scenarios/internal/pool"
)

const crewName = "run-worker"

type crewJob struct{ Scenario, Artifacts string }

// A crew plays the catalogue's scenarios in the virtual tier, in several processes.
type crew struct {
	pool.Processes[crewJob, scenarios.Result]
	artifacts string
}

func newCrew(size int, artifacts string) (crew, error) {
	self, err := os.Executable()
	return crew{pool.NewProcesses[crewJob, scenarios.Result](size, []string{self, crewName}), artifacts}, err
}

// runAll is like [scenarios.Runner.RunAll].
func (c crew) runAll(ctx context.Context, list []scenarios.Scenario, done func(scenarios.Result)) {
	pool.Run(len(c.Processes), slices.Values(list), func(slot int, scenario scenarios.Scenario) scenarios.Result {
		result := scenarios.Result{Status: scenarios.Errored}
		if ctx.Err() == nil {
			err := c.Processes[slot].Do(crewJob{scenario.FullName(), c.artifacts}, func(heard scenarios.Result) bool {
				result = heard
				return true
			})
			if err != nil && ctx.Err() == nil {
				result.Reason = err.Error()
			}
		}
		result.Scenario = scenario
		return result
	}, done)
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
