package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

type modelsFlags struct {
	server           string
	verbose, refresh bool
}

func modelsCommand(s *settings) *cobra.Command {
	var flags modelsFlags
	command := &cobra.Command{Use: "models", Short: "List the configured models", Version: s.Version, Args: cobra.NoArgs}
	command.RunE = func(command *cobra.Command, args []string) error {
		c, closeServer, err := s.connect(flags.server)
		if err != nil {
			return err
		}
		defer closeServer()
		if s.line == 2 {
			return listModelsV2(command.Context(), c, command.OutOrStdout())
		}
		if flags.refresh {
			command.PrintErrln("Models cache refreshed")
		}
		return listModelsV1(command.Context(), c, command.OutOrStdout(), strings.Join(args, ""), flags.verbose)
	}
	if s.line == 1 {
		command.Use, command.Args = "models [PROVIDER]", cobra.MaximumNArgs(1)
		command.Flags().BoolVar(&flags.verbose, "verbose", false, "print each model as JSON too")
		command.Flags().BoolVar(&flags.refresh, "refresh", false, "report a refresh; nothing is fetched")
	} else {
		serverFlags(command, &flags.server)
	}
	return command
}

// serverFlags adds the flags by which a 2.x client chooses its server.
func serverFlags(command *cobra.Command, url *string) {
	command.Flags().StringVar(url, "server", "", "use the server at this `URL`")
	command.Flags().Bool("standalone", false, "use a private server, which is the default")
}

type providerV1 struct {
	ID     string
	Models map[string]json.RawMessage
}

func listModelsV1(ctx context.Context, c *client, out io.Writer, only string, verbose bool) error {
	var answer struct{ Providers []providerV1 }
	if err := c.do(ctx, "GET", "/config/providers", nil, &answer); err != nil {
		return err
	}
	providers := slices.DeleteFunc(answer.Providers, func(p providerV1) bool { return only != "" && p.ID != only })
	if only != "" && len(providers) == 0 {
		return fmt.Errorf("Provider not found: %s", only) //nolint:staticcheck // OpenCode's wording
	}
	slices.SortFunc(providers, func(a, b providerV1) int { return alphabetical(a.ID, b.ID) })
	var listing bytes.Buffer
	for _, provider := range providers {
		for _, id := range slices.SortedFunc(maps.Keys(provider.Models), alphabetical) {
			fmt.Fprintf(&listing, "%s/%s\n", provider.ID, id)
			if verbose {
				_ = json.Indent(&listing, provider.Models[id], "", "  ") // it was JSON a moment ago
				listing.WriteByte('\n')
			}
		}
	}
	_, err := listing.WriteTo(out)
	return err
}

func listModelsV2(ctx context.Context, c *client, out io.Writer) error {
	var models []struct{ ProviderID, ID string }
	if err := c.do(ctx, "GET", "/api/model", nil, &models); err != nil {
		return err
	}
	lines := make([]string, len(models))
	for i, model := range models {
		lines[i] = model.ProviderID + "/" + model.ID + "\n"
	}
	slices.SortFunc(lines, alphabetical)
	_, err := io.WriteString(out, strings.Join(lines, ""))
	return err
}

func alphabetical(a, b string) int {
	return cmp.Or(cmp.Compare(strings.ToLower(a), strings.ToLower(b)), cmp.Compare(b, a))
}
