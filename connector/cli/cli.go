// Package cli is the seat command: its flags, its signals and its exit codes.
package cli

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/seatcheck/seatcheck/internal/exit"
	"github.com/seatcheck/seatcheck/internal/version"
)

// Main runs the command with args, and returns its exit code.
func Main(args []string) int {
	// A seat passes small messages from goroutine to goroutine. With more threads each
	// hand-over wakes one, which costs more than the work and takes a core from OpenCode.
	runtime.GOMAXPROCS(1)

	// Signals are caught before any child starts, so that none can be left behind.
	stopSignals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if underNohup := signal.Ignored(syscall.SIGHUP); !underNohup {
		stopSignals = append(stopSignals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), stopSignals...)
	defer stop()
	// Without this, a reader that closes the seat's output would kill the seat in mid-turn.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	root := &cobra.Command{
		Use:     "seat",
		Short:   "Put an OpenCode agent on a Cotal mesh",
		Version: version.String(),
		Example: `  seat spawn --name ada --role reviewer --home .
  seat models
  seat mcpx`,
	}
	root.AddCommand(spawnCommand(), modelsCommand(), mcpxCommand(), sweepCommand())
	root.SetContext(ctx)
	return exit.Run(root, args)
}
