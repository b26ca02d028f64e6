package cli

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seatcheck/seatcheck/scenarios"
	"github.com/seatcheck/seatcheck/scenarios/internal/bubble"
	"github.com/seatcheck/seatcheck/scenarios/internal/pool"
	"github.com/seatcheck/seatcheck/scenarios/race"
)

const crewName = "run-worker"

// A crewJob asks a worker for one scenario in the virtual tier: a built-in one by its name, or a race that it is given.
type crewJob struct {
	Name      string
	Line      int
	Race      *race.Race
	Artifacts string
	// KeepHistory asks for the history of a pass too.
	KeepHistory bool
}

// A crew plays scenarios in the virtual tier, in several processes.
type crew struct {
	pool.Processes[crewJob, scenarios.Result]
	job func(scenarios.Scenario) crewJob
}

func newCrew(size int, job func(scenarios.Scenario) crewJob) (crew, error) {
	self, err := os.Executable()
	return crew{pool.NewProcesses[crewJob, scenarios.Result](size, []string{self, crewName}), job}, err
}

// runAll is like [scenarios.Runner.RunAll].
func (c crew) runAll(ctx context.Context, list []scenarios.Scenario, done func(scenarios.Result)) {
	pool.Run(len(c.Processes), slices.Values(list), func(slot int, scenario scenarios.Scenario) scenarios.Result {
		result := scenarios.Result{Status: scenarios.Errored}
		err := c.Processes[slot].Do(ctx, c.job(scenario), func(heard scenarios.Result) bool {
			result = heard
			return true
		})
		if err != nil && ctx.Err() == nil {
			result.Reason = err.Error()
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
			for job := (crewJob{}); jobs.Decode(&job) == nil; job = (crewJob{}) {
				runner.Artifacts = job.Artifacts
				result := runner.Run(command.Context(), job.scenario(catalogue))
				if result.Status == scenarios.Passed && !job.KeepHistory {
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

func (j crewJob) scenario(catalogue []scenarios.Scenario) scenarios.Scenario {
	if j.Race != nil {
		j.Race.Line = j.Line
		return j.Race.Scenario(j.Name)
	}
	if strings.HasPrefix(j.Name, "race/") {
		catalogue = scenarios.KeptRaces(j.Name)
	}
	return catalogue[slices.IndexFunc(catalogue, func(s scenarios.Scenario) bool { return s.Name == j.Name && s.Line == j.Line })]
}
