// Package cli is the seatcheck command.
package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/seatcheck/seatcheck/internal/exit"
	"github.com/seatcheck/seatcheck/internal/version"
)

// Main runs seatcheck with the given arguments and returns its exit code.
// A command's context ends at SIGINT or SIGTERM.
func Main(args []string) int {
	root := &cobra.Command{
		Use:   "seatcheck",
		Short: "Check a Cotal connector against OpenCode, and find its delivery races",
		Long: `seatcheck drives a connector through a fake or a real OpenCode and an embedded
NATS server, and says which of its rules it keeps.

It exits with 0 for a pass, 1 for a failed check, and 2 for bad usage or a
setup that could not run.`,
		Example: `  seatcheck run
  seatcheck run --connector my.yaml
  seatcheck explore --for 1m`,
		Version: version.String(),
	}
	root.AddCommand(runCommand(), listCommand(), replayCommand(), exploreCommand(), fidelityCommand(), crewCommand(), workerCommand())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	root.SetContext(ctx)
	return exit.Run(root, args)
}
