package cli

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/seatcheck/seatcheck/internal/exit"
	"github.com/seatcheck/seatcheck/scenarios"
	"github.com/seatcheck/seatcheck/scenarios/internal/report"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

const patternHelp = `A PATTERN is a rule's id, or whole segments of a scenario's name, and may hold
* and ?. With none, all scenarios are meant.`

type runOptions struct {
	stage
	shard                                shard
	repeat                               int
	knownFailing, json, junit, artifacts string
}

func runCommand() *cobra.Command {
	var o runOptions
	command := &cobra.Command{
		Use:   "run [PATTERN...]",
		Short: "Run scenarios and give a verdict on each rule",
		Long:  "Run scenarios and give a verdict on each rule.\n\n" + patternHelp,
		Example: `  seatcheck run
  seatcheck run v2/batch/long-turn 'once.*'
  seatcheck run --tier process --connector my.yaml --known-failing known.txt --junit report.xml`,
		ValidArgsFunction: completePatterns,
		RunE:              o.run,
	}
	o.addFlags(command)
	flags := command.Flags()
	flags.Var(&o.shard, "shard", "only the I-th of N parts")
	flags.IntVar(&o.repeat, "repeat", 1, "run each scenario `N` times, and report its first failure")
	flags.StringVar(&o.knownFailing, "known-failing", "", "`FILE` that lists the scenarios which are known to fail")
	flags.StringVar(&o.json, "json", "", "write a JSON report to `FILE`")
	flags.StringVar(&o.junit, "junit", "", "write a JUnit report to `FILE`")
	flags.StringVar(&o.artifacts, "artifacts", "seatcheck-artifacts", "save each failure's timeline, history and log under `DIR`")
	return command
}

func (o *runOptions) run(command *cobra.Command, patterns []string) error {
	selected, known, err := o.load(patterns)
	if err != nil {
		return exit.Usage(err)
	}
	runner, err := o.runner(command.Context())
	if err != nil {
		return exit.Usage(err)
	}
	if err := emptyFiles(o.json, o.junit); err != nil {
		return exit.Usage(err)
	}
	runner.Artifacts = o.artifacts
	runAll := runner.RunAll
	if runner.Tier == rig.Virtual {
		crew, err := newCrew(cmp.Or(int(o.sideBySide), runtime.GOMAXPROCS(0)), o.artifacts)
		if err != nil {
			return exit.Usage(err)
		}
		defer crew.Stop()
		runAll = crew.runAll
	}

	began := time.Now()
	outcome := report.Report{Connector: runner.Connector, Tier: runner.Tier, Results: o.play(command, runAll, selected, known)}
	outcome.WriteSummary(command.OutOrStdout(), time.Since(began))
	if err := errors.Join(writeFile(o.json, outcome.WriteJSON), writeFile(o.junit, outcome.WriteJUnit)); err != nil {
		return exit.Usage(err)
	}
	if o.shard.count == 0 && outcome.AllSkipped() {
		return exit.Usage(errors.New("every selected scenario was skipped; `seatcheck list` shows the tiers of each"))
	}
	return verdict(command.Context(), outcome)
}

// verdict is a command's exit. It names an interruption, since the scenarios that it stopped give no reason.
func verdict(ctx context.Context, outcome report.Report) error {
	if ctx.Err() != nil && outcome.ExitCode() != exit.Passed {
		return exit.With(outcome.ExitCode(), errors.New("interrupted"))
	}
	return exit.With(outcome.ExitCode(), nil)
}

func (o *runOptions) load(patterns []string) (selected []scenarios.Scenario, known report.KnownFailing, err error) {
	if o.repeat < 1 {
		return nil, nil, errors.New("--repeat must be at least 1")
	}
	matching, err := selectScenarios(o.line, patterns)
	for i, scenario := range matching {
		if o.shard.has(i) {
			selected = append(selected, scenario)
		}
	}
	if err == nil && o.knownFailing != "" {
		known, err = report.ReadKnownFailing(o.knownFailing, scenarios.Catalogue())
	}
	return selected, known, err
}

type runAllFunc = func(context.Context, []scenarios.Scenario, func(scenarios.Result))

// play runs the scenarios, and in each further round those that have gone as expected so far.
func (o *runOptions) play(command *cobra.Command, runAll runAllFunc, selected []scenarios.Scenario, known report.KnownFailing) []scenarios.Result {
	progress := newProgress(len(selected)*o.repeat, "scenarios")
	defer func() { _ = progress.Finish() }()
	latest := map[string]scenarios.Result{}
	again := slices.Clone(selected)
	for round := 0; round < o.repeat && len(again) > 0; round++ {
		runAll(command.Context(), again, func(result scenarios.Result) {
			result = known.Apply(result)
			_ = progress.Clear()
			report.WriteFailure(command.OutOrStdout(), result)
			_ = progress.Add(1)
			latest[result.Scenario.FullName()] = result
		})
		again = slices.DeleteFunc(again, func(s scenarios.Scenario) bool {
			status := latest[s.FullName()].Status
			return status != scenarios.Passed && status != scenarios.KnownFailing
		})
	}
	var results []scenarios.Result
	for _, scenario := range selected {
		results = append(results, latest[scenario.FullName()])
	}
	return results
}

func selectScenarios(only line, patterns []string) ([]scenarios.Scenario, error) {
	onLine := slices.DeleteFunc(scenarios.Catalogue(), func(s scenarios.Scenario) bool { return !only.has(s.Line) })
	return scenarios.Select(onLine, patterns...)
}

func completePatterns(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	var names []string
	for _, scenario := range scenarios.Catalogue() {
		names = append(names, scenario.FullName())
	}
	for _, rule := range scenarios.Rules() {
		names = append(names, string(rule.ID))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
