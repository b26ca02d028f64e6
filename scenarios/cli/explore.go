package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/fatih/color"
	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/internal/exit"
	"github.com/seatcheck/seatcheck/scenarios"
	"github.com/seatcheck/seatcheck/scenarios/explore"
	"github.com/seatcheck/seatcheck/scenarios/internal/bubble"
)

const (
	defaultSchedules = 1000
	workerName       = "explore-worker"
)

type exploreOptions struct {
	explore.Options
	line   line
	shard  shard
	faults []string
	json   string
}

func exploreCommand() *cobra.Command {
	var o exploreOptions
	command := &cobra.Command{
		Use:   "explore",
		Short: "Search for orders of events that break an invariant",
		Long: `Play made-up schedules against the built-in connector under virtual time, and
check every invariant after each. Each kind of failure is shrunk to a short
race file. Schedule N depends only on the seed, N, --line and --faults.

Ctrl-C ends the search and keeps what it has found.`,
		Example: `  seatcheck explore --for 1m
  seatcheck explore --seed 7 --schedules 100000 --shard 1/4 --json explored.json
  seatcheck explore --faults stream-gap,stale-status`,
		Args: cobra.NoArgs,
		RunE: o.run,
	}
	flags := command.Flags()
	flags.Uint64Var(&o.Seed, "seed", 1, "the `N` from which the random schedules follow")
	flags.IntVar(&o.Limit, "schedules", 0, fmt.Sprintf("play `N` schedules, all shards together (default %d, unless --for is given)", defaultSchedules))
	flags.DurationVar(&o.For, "for", 0, "stop after this `DURATION`, such as 90s or 1h")
	flags.IntVar(&o.MaxFindings, "max-races", 0, "stop once `N` races are found")
	o.line.addFlag(command)
	flags.Var(&o.shard, "shard", "only the I-th of N parts")
	flags.StringSliceVar(&o.faults, "faults", nil, "also stage the host faults with these `NAMES`, or all")
	flags.IntVar(&o.Workers, "workers", runtime.GOMAXPROCS(0), "run `N` worker processes")
	flags.StringVar(&o.Out, "out", "seatcheck-artifacts", "save race files and their timelines under `DIR`")
	flags.StringVar(&o.json, "json", "", "write a JSON report to `FILE`")
	completeFlag(command, "faults", append(control.FaultNames(), "all")...)
	return command
}

func workerCommand() *cobra.Command {
	return &cobra.Command{
		Use:    workerName,
		Hidden: true,
		RunE: func(command *cobra.Command, _ []string) error {
			return explore.Serve(scenarios.Virtual(bubble.T()), command.InOrStdin(), command.OutOrStdout())
		},
	}
}

func (o *exploreOptions) run(command *cobra.Command, _ []string) error {
	if err := o.complete(command.Flags().Changed); err != nil {
		return exit.Usage(err)
	}
	if err := emptyFiles(o.json); err != nil {
		return exit.Usage(err)
	}
	total := -1
	if o.Limit > 0 {
		total = max((o.Limit-o.First+o.Stride-1)/o.Stride, 1)
	}
	out, progress := command.OutOrStdout(), newProgress(total, "schedules")
	o.Played = func() { _ = progress.Add(1) }
	o.Found = func(found explore.Finding) {
		_ = progress.Clear()
		writeFinding(out, found)
	}
	summary, err := explore.Run(command.Context(), o.Options)
	_ = progress.Finish()
	writeExplored(out, summary)
	err = errors.Join(err, writeFile(o.json, func(w io.Writer) error { return writeJSON(w, summary) }))
	switch {
	case err != nil:
		return exit.Usage(err)
	case summary.Failed > 0:
		return exit.With(exit.Failed, nil)
	}
	return nil
}

// complete checks the flags, and works out the options that follow from them.
func (o *exploreOptions) complete(given func(flag string) bool) error {
	switch {
	case given("schedules") && o.Limit < 1:
		return errors.New("--schedules must be at least 1")
	case given("for") && o.For <= 0:
		return errors.New("--for must be more than no time")
	case given("max-races") && o.MaxFindings < 1:
		return errors.New("--max-races must be at least 1")
	case o.Workers < 1:
		return errors.New("--workers must be at least 1")
	case o.Limit == 0 && o.For == 0:
		o.Limit = defaultSchedules
	}
	if info, err := os.Stat(o.Out); err == nil && !info.IsDir() {
		return fmt.Errorf("--out: %s is not a folder", o.Out)
	}
	for _, name := range o.faults {
		fault := control.Fault{Name: control.FaultName(name)}
		if err := fault.Validate(); err != nil && name != "all" {
			return fmt.Errorf("--faults: %w", err)
		}
	}
	o.Faults = slices.DeleteFunc(control.FaultNames(), func(name control.FaultName) bool {
		return !slices.Contains(o.faults, "all") && !slices.Contains(o.faults, string(name))
	})
	o.Line, o.First, o.Stride = int(o.line), max(o.shard.index-1, 0), max(o.shard.count, 1)
	self, err := os.Executable()
	o.Worker = []string{self, workerName}
	return err
}

func writeFinding(w io.Writer, found explore.Finding) {
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n%s\n", found.Shrunk.Marshal(), found.Explanation)
	if !found.Repeats {
		fmt.Fprintln(&text, "This race passed when it was played again, so it also depends on chance.")
	}
	fmt.Fprintf(&text, "replay: seatcheck replay %s", shellquote.Join(found.Race))
	fmt.Fprintf(w, "%s in schedule %d, and shrank it to %s:\n\n    %s\n\n",
		color.RedString("found a race"), found.Schedule, counted(found.Moves, "move"), strings.ReplaceAll(text.String(), "\n", "\n    "))
}

func writeExplored(w io.Writer, s explore.Summary) {
	took := time.Duration(s.Seconds * float64(time.Second)).Round(10 * time.Millisecond)
	fmt.Fprintf(w, "%s (%d distinct, %s) in %s, %.0f a second, with seed %d: ",
		counted(s.Schedules, "schedule"), s.Distinct, counted(s.Moves, "move"), took, float64(s.Schedules)/s.Seconds, s.Seed)
	if s.Failed == 0 {
		fmt.Fprintln(w, "no race found")
	} else {
		fmt.Fprintf(w, "%d failed, shrunk to %s\n", s.Failed, counted(len(s.Races), "race"))
	}
}

func counted(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}
