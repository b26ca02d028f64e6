package cli

import (
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/seatcheck/seatcheck/internal/exit"
	"github.com/seatcheck/seatcheck/scenarios"
	"github.com/seatcheck/seatcheck/scenarios/internal/report"
)

const patternHelp = `A PATTERN is a rule's id, or whole segments of a scenario's name, and may hold
* and ?. With none, all scenarios are meant.`

type runOptions struct {
	session
	shard shard
}

func runCommand() *cobra.Command {
	var o runOptions
	command := &cobra.Command{
		Use:   "run [PATTERN...]",
		Short: "Run scenarios and give a verdict on each rule",
		Long:  "Run scenarios and the kept races, and give a verdict on each rule.\n\n" + patternHelp,
		Example: `  seatcheck run
  seatcheck run v2/batch/long-turn 'once.*'
  seatcheck run --tier process --connector my.yaml --known-failing known.txt --junit report.xml`,
		ValidArgsFunction: completePatterns,
		RunE:              o.run,
	}
	o.addFlags(command, "seatcheck-artifacts")
	command.Flags().Var(&o.shard, "shard", "only the I-th of N parts")
	return command
}

func (o *runOptions) run(command *cobra.Command, patterns []string) error {
	matching, err := selectScenarios(o.line, patterns)
	if err != nil {
		return exit.Usage(err)
	}
	var selected []scenarios.Scenario
	for i, scenario := range matching {
		if o.shard.has(i) {
			selected = append(selected, scenario)
		}
	}
	runner, err := o.runner(command.Context())
	if err != nil {
		return exit.Usage(err)
	}
	began := time.Now()
	outcome, err := o.play(command, runner, selected)
	if outcome.Results != nil || err == nil {
		outcome.WriteSummary(command.OutOrStdout(), time.Since(began))
	}
	if err == nil && o.shard.count == 0 && outcome.ExitCode() == exit.Passed {
		err = unanswered(outcome, patterns)
	}
	if err != nil {
		return exit.Usage(err)
	}
	return verdict(command.Context(), outcome)
}

// unanswered keeps a run from passing in which nothing was judged, or nothing that a pattern asked for was played.
func unanswered(outcome report.Report, patterns []string) error {
	if outcome.NothingJudged() {
		return fmt.Errorf("every selected scenario was skipped or not judged; the first: %s", outcome.Results[0].Reason)
	}
	for _, pattern := range patterns {
		matching := slices.DeleteFunc(slices.Clone(outcome.Results), func(r scenarios.Result) bool { return !r.Scenario.Matches(pattern) })
		if !slices.ContainsFunc(matching, func(r scenarios.Result) bool { return r.Status != scenarios.Skipped }) {
			return fmt.Errorf("every scenario that %q selects was skipped; the first %s", pattern, matching[0].Reason)
		}
	}
	return nil
}

// builtIn lists the catalogue, and the kept races that the patterns may select.
func builtIn(patterns ...string) []scenarios.Scenario {
	return append(scenarios.Catalogue(), scenarios.KeptRaces(patterns...)...)
}

func selectScenarios(only line, patterns []string) ([]scenarios.Scenario, error) {
	onLine := slices.DeleteFunc(builtIn(patterns...), func(s scenarios.Scenario) bool { return !only.has(s.Line) })
	return scenarios.Select(onLine, patterns...)
}

func completePatterns(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	var names []string
	for _, scenario := range builtIn() {
		names = append(names, scenario.FullName())
	}
	for _, rule := range scenarios.Rules() {
		names = append(names, string(rule.ID))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
