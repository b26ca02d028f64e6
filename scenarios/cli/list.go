package cli

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/seatcheck/seatcheck/internal/exit"
	"github.com/seatcheck/seatcheck/scenarios"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

type listed struct {
	Name  string           `json:"name"`
	Rules []scenarios.Rule `json:"rules"`
	Tiers []rig.Tier       `json:"tiers"`
}

func listCommand() *cobra.Command {
	var (
		only   line
		asJSON bool
	)
	command := &cobra.Command{
		Use:               "list [PATTERN...]",
		Short:             "List the scenarios with their rules and tiers",
		Long:              "List the scenarios with their rules and tiers.\n\n" + patternHelp,
		Example:           "  seatcheck list\n  seatcheck list batch.renew --json",
		ValidArgsFunction: completePatterns,
		RunE: func(command *cobra.Command, patterns []string) error {
			selected, err := selectScenarios(only, patterns)
			if err != nil {
				return exit.Usage(err)
			}
			var rows []listed
			for _, s := range selected {
				rows = append(rows, listed{s.FullName(), append([]scenarios.Rule{}, s.Rules...), s.Tiers()})
			}
			if !asJSON {
				return writeList(command.OutOrStdout(), rows)
			}
			return writeJSON(command.OutOrStdout(), rows)
		},
	}
	only.addFlag(command)
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

func writeList(w io.Writer, rows []listed) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SCENARIO\tTIERS\tRULES")
	for _, row := range rows {
		fmt.Fprintf(table, "%s\t%s\t%s\n", row.Name, strings.Trim(fmt.Sprint(row.Tiers), "[]"), strings.Trim(fmt.Sprint(row.Rules), "[]"))
	}
	return table.Flush()
}
