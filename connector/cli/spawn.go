package cli

import (
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/seatcheck/seatcheck/connector"
	"github.com/seatcheck/seatcheck/connector/internal/settings"
)

func spawnCommand() *cobra.Command {
	var flags settings.Flags
	command := seatCommand(func() settings.Flags { return flags })
	command.Use = "spawn"
	command.Short = "Run OpenCode as an agent on a mesh"
	command.Long = `Run OpenCode as an agent on a Cotal mesh, with its TUI in the foreground.

A flag beats its COTAL_ variable, which beats the agent file, which beats the
join link. Secrets have no flag: give them as COTAL_TOKEN, COTAL_LINK or
COTAL_LAUNCH_MATERIAL, where other users of the machine cannot see them.`
	command.Example = `  # Join the broker on this machine, and take requests for a role
  seat spawn --name ada --role reviewer --home .

  # Take settings and a persona from a file, pin a model, and run without a TUI
  seat spawn --agent-file .cotal/agents/ada.md --home . --model provider/model --headless

  # Join by link
  COTAL_LINK='cotals://TOKEN@broker.example/team?channel=general' seat spawn --name ada --home .`
	flags.RegisterMesh(command.Flags())
	flags.RegisterOpenCode(command.Flags())
	return command
}

func mcpxCommand() *cobra.Command {
	var flags settings.Flags
	command := seatCommand(func() settings.Flags { return flags.WithoutMesh() })
	command.Use = "mcpx"
	command.Short = "Run OpenCode with mcpx alone, and no broker"
	command.Long = `Run OpenCode with its sessions connected to an mcpx daemon, and no broker.

The MCPX_ variables choose the daemon and the tools. For mcpx on a mesh, use
seat spawn --mcpx.`
	command.Example = `  seat mcpx
  MCPX_PLUGIN_TOOLS=1 seat mcpx --model provider/model`
	flags.RegisterOpenCode(command.Flags())
	return command
}

func sweepCommand() *cobra.Command {
	return &cobra.Command{
		Use: "sweep", Short: "End what a killed seat has left running", Hidden: true,
		Run: func(_ *cobra.Command, args []string) { connector.EndLeftovers(args) },
	}
}

// seatCommand runs a seat with real processes until a signal, the TUI or the seat itself ends it.
func seatCommand(flags func() settings.Flags) *cobra.Command {
	command := &cobra.Command{Args: cobra.NoArgs, ValidArgsFunction: cobra.NoFileCompletions}
	verbose := command.Flags().BoolP("verbose", "v", false, "log each step")
	command.RunE = func(command *cobra.Command, _ []string) error {
		level := slog.LevelInfo
		if *verbose {
			level = slog.LevelDebug
		}
		return connector.Spawn(command.Context(), connector.Options{
			Sweeper: []string{os.Args[0], "sweep"},
			Env:     os.Environ(), Flags: flags(), Stdout: command.OutOrStdout(), Stderr: command.ErrOrStderr(), Level: level,
		})
	}
	return command
}
