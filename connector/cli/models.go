package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seatcheck/seatcheck/connector/internal/launch"
	"github.com/seatcheck/seatcheck/connector/internal/settings"
)

func modelsCommand() *cobra.Command {
	var (
		flags           settings.Flags
		refresh, asJSON bool
	)
	command := &cobra.Command{
		Use:   "models",
		Short: "List the models that can be pinned, with their variants",
		Long:  "List the models of the OpenCode that seat spawn would run, one a line, each with its variants.",
		Example: `  seat models
  seat models --refresh --json`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, _ []string) error {
			logger := slog.New(slog.NewTextHandler(command.ErrOrStderr(), nil))
			env := settings.WithoutSecrets(os.Environ())
			models, err := launch.Catalog(command.Context(), settings.Binary(env, flags), env, refresh, logger)
			switch {
			case command.Context().Err() != nil:
				return errors.New("interrupted")
			case err != nil:
				return err
			case asJSON:
				return json.NewEncoder(command.OutOrStdout()).Encode(models)
			case len(models) == 0:
				logger.Warn("OpenCode lists no model; set up a provider in its config, or give it a provider's key")
			}
			return printModels(command.OutOrStdout(), models)
		},
	}
	flags.RegisterBinary(command.Flags())
	command.Flags().BoolVar(&refresh, "refresh", false, "refresh OpenCode's cache of providers first")
	command.Flags().BoolVar(&asJSON, "json", false, `print [{"id":…,"variants":[…]}]`)
	return command
}

func printModels(out io.Writer, models []launch.Model) error {
	width := 0
	for _, model := range models {
		width = max(width, len(model.ID))
	}
	var table strings.Builder
	for _, model := range models {
		row := fmt.Sprintf("%-*s  %s", width, model.ID, strings.Join(model.Variants, ", "))
		table.WriteString(strings.TrimSpace(row) + "\n")
	}
	_, err := io.WriteString(out, table.String())
	return err
}
