package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/seatcheck/seatcheck/internal/exit"
	"github.com/seatcheck/seatcheck/scenarios"
	"github.com/seatcheck/seatcheck/scenarios/internal/report"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

type replayOptions struct {
	stage
	html, artifacts string
}

func replayCommand() *cobra.Command {
	var o replayOptions
	command := &cobra.Command{
		Use:   "replay FILE...",
		Short: "Play race files and check the invariants",
		Long: `Play the moves of each race file, let the world heal, and check every invariant.

A folder stands for the race files in it. A file that names no line is played
on both. A move that is not possible at its point is reported with its line.
The ack wait is the real minute in every tier.`,
		Example: `  seatcheck replay fixtures/races
  seatcheck replay lost.yaml --html lost.html
  seatcheck replay lost.yaml --connector my.yaml`,
		Args: cobra.MinimumNArgs(1),
		RunE: o.run,
	}
	o.addFlags(command)
	command.Flags().StringVar(&o.html, "html", "", "write the timeline of the first race that does not pass, or else of the last, to `FILE`")
	command.Flags().StringVar(&o.artifacts, "artifacts", "", "save each failure's timeline, history and log under `DIR`")
	return command
}

func (o *replayOptions) run(command *cobra.Command, paths []string) error {
	races, err := scenarios.Races(paths...)
	if err != nil {
		return exit.Usage(err)
	}
	races = slices.DeleteFunc(scenarios.OnEachLine(races...), func(s scenarios.Scenario) bool { return !o.line.has(s.Line) })
	if len(races) == 0 {
		return exit.Usage(fmt.Errorf("no race among these is for line %d", o.line))
	}
	runner, err := o.runner(command.Context())
	if err != nil {
		return exit.Usage(err)
	}
	// Only invariants judge a race, and a short ack wait is within their slack: a stolen message would pass.
	runner.AckWait, runner.Artifacts = rig.StandardAckWait, o.artifacts

	began, out := time.Now(), command.OutOrStdout()
	outcome := report.Report{Tier: runner.Tier}
	runner.RunAll(command.Context(), races, func(result scenarios.Result) {
		outcome.Results = append(outcome.Results, result)
		report.WriteFailure(out, result)
		if result.Status == scenarios.Passed || result.Status == scenarios.Skipped {
			fmt.Fprintln(out, strings.TrimSpace(fmt.Sprint(result.Status, " ", result.Scenario.FullName(), " ", result.Reason)))
		}
	})
	outcome.WriteTotals(out, time.Since(began))
	if outcome.AllSkipped() {
		return exit.Usage(errors.New("every race was skipped"))
	}
	if shown := worthShowing(outcome.Results); o.html != "" && shown.History != nil {
		if err := shown.WriteTimeline(o.html); err != nil {
			return exit.Usage(err)
		}
		fmt.Fprintf(out, "timeline of %s: %s\n", shown.Scenario.FullName(), filepath.Clean(o.html))
	}
	return verdict(command.Context(), outcome)
}

// worthShowing is the first result with a history that did not pass, or else the last with one.
func worthShowing(results []scenarios.Result) (shown scenarios.Result) {
	for _, result := range results {
		if result.History == nil {
			continue
		}
		if shown = result; result.Status != scenarios.Passed {
			break
		}
	}
	return shown
}
