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
	"github.com/seatcheck/seatcheck/scenarios/internal/terse"
	"github.com/seatcheck/seatcheck/scenarios/race"
)

type replayOptions struct {
	session
	html string
}

func replayCommand() *cobra.Command {
	var o replayOptions
	command := &cobra.Command{
		Use:   "replay FILE...",
		Short: "Play race files and check the invariants",
		Long: `Play the moves of each race file, let the world heal, and check every invariant.

A folder stands for the race files in it. A file that names no line is played
on both. A move that is not possible at its point is reported with its line.
The ack wait is the real minute in every tier. A race that needs a rule which
the connector does not claim is skipped.`,
		Example: `  seatcheck replay fixtures/races
  seatcheck replay lost.yaml --html lost.html
  seatcheck replay lost.yaml --connector my.yaml`,
		Args: cobra.MinimumNArgs(1),
		RunE: o.run,
	}
	o.addFlags(command, "")
	command.Flags().StringVar(&o.html, "html", "", "write the timeline of the first race that does not pass, or else of the last, to `FILE`")
	return command
}

func (o *replayOptions) run(command *cobra.Command, paths []string) error {
	races, err := o.read(paths)
	if err != nil {
		return exit.Usage(err)
	}
	runner, err := o.runner(command.Context())
	if err != nil {
		return exit.Usage(err)
	}
	o.keepHistory = o.html != ""
	began, out := time.Now(), command.OutOrStdout()
	outcome, err := o.play(command, runner, races)
	if err != nil {
		return exit.Usage(err)
	}
	for _, result := range outcome.Results {
		if result.Status != scenarios.Failed && result.Status != scenarios.Errored {
			reason, _, _ := strings.Cut(result.Reason, "\n")
			fmt.Fprintln(out, terse.Printable(strings.TrimSpace(fmt.Sprint(result.Status, " ", result.Scenario.FullName(), " ", reason))))
		}
	}
	outcome.WriteTotals(out, time.Since(began))
	if shown := worthShowing(outcome.Results); o.html != "" && shown.History != nil {
		if err := shown.WriteTimeline(o.html); err != nil {
			return exit.Usage(err)
		}
		fmt.Fprintf(out, "timeline of %s: %s\n", shown.Scenario.FullName(), filepath.Clean(o.html))
	}
	unjudged := func(result scenarios.Result) bool { return result.Status == scenarios.NotJudged }
	switch {
	case outcome.ExitCode() != exit.Passed:
		return verdict(command.Context(), outcome)
	case slices.ContainsFunc(outcome.Results, unjudged):
		return exit.Usage(errors.New("a race was not judged"))
	case outcome.NothingJudged():
		return exit.Usage(errors.New("every race was skipped"))
	}
	return nil
}

// read gives each file a name of its own, by which its result and its artifacts are known.
func (o *replayOptions) read(paths []string) ([]scenarios.Scenario, error) {
	files, err := race.ReadAll(paths...)
	if err != nil {
		return nil, err
	}
	var list []scenarios.Scenario
	o.races = map[string]*race.Race{}
	for _, file := range files {
		name := race.NameOf(file.Path)
		for n := 2; o.races[name] != nil; n++ {
			name = fmt.Sprintf("%s~%d", race.NameOf(file.Path), n)
		}
		o.races[name], list = &file.Race, append(list, file.Scenario(name))
	}
	list = slices.DeleteFunc(scenarios.OnEachLine(list...), func(s scenarios.Scenario) bool { return !o.line.has(s.Line) })
	if len(list) == 0 {
		return nil, fmt.Errorf("no race among these is for line %d", o.line)
	}
	return list, nil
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
