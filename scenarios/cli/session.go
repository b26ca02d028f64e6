package cli

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"github.com/seatcheck/seatcheck/internal/exit"
	"github.com/seatcheck/seatcheck/scenarios"
	"github.com/seatcheck/seatcheck/scenarios/internal/report"
	"github.com/seatcheck/seatcheck/scenarios/race"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

// A session plays scenarios and reports on them, as run and replay both do.
type session struct {
	stage
	repeat                               int
	knownFailing, json, junit, artifacts string

	// races has, by name, the races that are not built in.
	races map[string]*race.Race
	// keepHistory is set if the history of a pass is wanted.
	keepHistory bool
}

func (s *session) addFlags(command *cobra.Command, artifacts string) {
	s.stage.addFlags(command)
	flags := command.Flags()
	flags.IntVar(&s.repeat, "repeat", 1, "play each `N` times, and report its first failure")
	flags.StringVar(&s.knownFailing, "known-failing", "", "`FILE` that lists what is known to fail")
	flags.StringVar(&s.json, "json", "", "write a JSON report to `FILE`")
	flags.StringVar(&s.junit, "junit", "", "write a JUnit report to `FILE`")
	flags.StringVar(&s.artifacts, "artifacts", artifacts, "save each failure's timeline, history and log under `DIR`")
}

// play plays the scenarios, explains each failure as it comes, and writes the reports that were asked for.
func (s *session) play(command *cobra.Command, runner scenarios.Runner, list []scenarios.Scenario) (report.Report, error) {
	known, err := s.load(list)
	if err != nil {
		return report.Report{}, err
	}
	runner.Artifacts = s.artifacts
	runAll := runner.RunAll
	if runner.Tier == rig.Virtual {
		crew, err := newCrew(cmp.Or(int(s.sideBySide), runtime.GOMAXPROCS(0)), func(scenario scenarios.Scenario) crewJob {
			return crewJob{scenario.Name, scenario.Line, s.races[scenario.Name], s.artifacts, s.keepHistory}
		})
		if err != nil {
			return report.Report{}, err
		}
		defer crew.Stop()
		runAll = crew.runAll
	}
	outcome := report.Report{Runner: runner, Results: s.playRounds(command, runAll, list, known)}
	return outcome, errors.Join(writeFile(s.json, outcome.WriteJSON), writeFile(s.junit, outcome.WriteJUnit))
}

func (s *session) load(list []scenarios.Scenario) (known report.KnownFailing, err error) {
	if s.repeat < 1 {
		return nil, errors.New("--repeat must be at least 1")
	}
	if s.knownFailing != "" {
		if known, err = report.ReadKnownFailing(s.knownFailing, slices.Concat(builtIn(), list)); err != nil {
			return nil, err
		}
	}
	return known, emptyFiles(s.json, s.junit)
}

type runAllFunc = func(context.Context, []scenarios.Scenario, func(scenarios.Result))

// playRounds plays the scenarios, and in each further round those that have gone as expected so far.
func (s *session) playRounds(command *cobra.Command, runAll runAllFunc, list []scenarios.Scenario, known report.KnownFailing) []scenarios.Result {
	progress := newProgress(len(list)*s.repeat, "scenarios")
	defer func() { _ = progress.Finish() }()
	failures := report.Failures{Out: command.OutOrStdout()}
	latest := map[string]scenarios.Result{}
	again := slices.Clone(list)
	for round := 0; round < s.repeat && len(again) > 0; round++ {
		runAll(command.Context(), again, func(result scenarios.Result) {
			result = known.Apply(result)
			_ = progress.Clear()
			failures.Write(result)
			_ = progress.Add(1)
			if name := result.Scenario.FullName(); round == 0 || result.Status != scenarios.NotJudged {
				latest[name] = result
			}
		})
		again = slices.DeleteFunc(again, func(scenario scenarios.Scenario) bool {
			return slices.Contains([]scenarios.Status{scenarios.Failed, scenarios.Errored, scenarios.Skipped}, latest[scenario.FullName()].Status)
		})
	}
	var results []scenarios.Result
	for _, scenario := range list {
		results = append(results, latest[scenario.FullName()])
	}
	return results
}

// verdict is a command's exit. It names an interruption, since the scenarios that it stopped give no reason.
func verdict(ctx context.Context, outcome report.Report) error {
	if ctx.Err() != nil && outcome.ExitCode() != exit.Passed {
		return exit.With(outcome.ExitCode(), errors.New("interrupted"))
	}
	return exit.With(outcome.ExitCode(), nil)
}
