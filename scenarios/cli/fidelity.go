package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/tidwall/match"

	"github.com/seatcheck/seatcheck/fixtures/recordings"
	"github.com/seatcheck/seatcheck/internal/exit"
	"github.com/seatcheck/seatcheck/internal/fidelity"
	"github.com/seatcheck/seatcheck/internal/fidelity/cases"
	"github.com/seatcheck/seatcheck/internal/realopencode"
)

// recordingsFolder is where --update writes, from the root of a clone.
const recordingsFolder = "fixtures/recordings"

type fidelityFlags struct {
	opencode, json   string
	update, skipSlow bool
}

func fidelityCommand() *cobra.Command {
	var flags fidelityFlags
	command := &cobra.Command{
		Use:   "fidelity [PATTERN...]",
		Short: "Compare the fake with real OpenCode",
		Long: `Plays the same cases against real OpenCode and the fake, and says what differs.
Without --opencode, the built-in recordings of both lines stand in for it.
A pattern selects the cases whose names hold it; * stands for any text.`,
		Example: `  seatcheck fidelity --opencode "$(which opencode)"
  seatcheck fidelity --skip-slow v1/permission`,
		RunE: flags.run,
	}
	command.Flags().StringVar(&flags.opencode, "opencode", "", "the real OpenCode executable at `PATH`")
	command.Flags().BoolVar(&flags.update, "update", false, "save what it does in "+recordingsFolder)
	command.Flags().BoolVar(&flags.skipSlow, "skip-slow", false, "leave out the cases that sit out real delays")
	command.Flags().StringVar(&flags.json, "json", "", "write the report to `FILE`")
	return command
}

func (f *fidelityFlags) run(command *cobra.Command, patterns []string) error {
	check, err := f.check(command, patterns)
	if err != nil {
		return exit.Usage(err)
	}
	if err := emptyFiles(f.json); err != nil {
		return exit.Usage(err)
	}
	report, err := check.Run(command.Context())
	if err != nil {
		return exit.Usage(err)
	}
	report.WriteText(command.OutOrStdout())
	if err := writeFile(f.json, report.WriteJSON); err != nil {
		return exit.Usage(err)
	}
	if !report.Passed {
		return exit.With(exit.Failed, nil)
	}
	return nil
}

func (f *fidelityFlags) check(command *cobra.Command, patterns []string) (fidelity.Check, error) {
	selects := func(pattern string, c fidelity.Case) bool { return match.Match(c.Name, "*"+pattern+"*") }
	check := fidelity.Check{
		Recordings: recordings.Files,
		Catalogue:  cases.All(),
		Select: func(c fidelity.Case) bool {
			named := len(patterns) == 0 || slices.ContainsFunc(patterns, func(p string) bool { return selects(p, c) })
			return named && (!f.skipSlow || !c.Slow)
		},
		Progress: func(r fidelity.Result) { command.PrintErrf("%-7s %s\n", r.Status, r.Name) },
	}
	for _, pattern := range patterns {
		if !slices.ContainsFunc(check.Catalogue, func(c fidelity.Case) bool { return selects(pattern, c) }) {
			return check, fmt.Errorf("no case matches %q", pattern)
		}
	}
	if f.update {
		if _, err := os.Stat(recordingsFolder); err != nil || f.opencode == "" {
			return check, errors.New("--update needs --opencode, and must run at the root of a clone, where " + recordingsFolder + " is")
		}
		check.Update, check.Recordings = recordingsFolder, os.DirFS(recordingsFolder)
	}
	if f.opencode == "" {
		return check, nil
	}
	binary, err := realopencode.Inspect(command.Context(), f.opencode)
	check.Real = &binary
	return check, err
}
