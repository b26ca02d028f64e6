// Package cli is the fakeopencode command: OpenCode's own arguments for the line that it plays,
// and two of its own: install writes an opencode to put on PATH, and ask plays one turn.
package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/seatcheck/seatcheck/fakeopencode"
	"github.com/seatcheck/seatcheck/internal/exit"
	"github.com/seatcheck/seatcheck/internal/version"
)

const about = `A stand-in for OpenCode with a scripted model: no key, no network.

It takes the arguments of the version that it plays, and reads OpenCode's
variables and config files. Without a command it starts a plain TUI.

  FAKEOPENCODE_VERSION   the version to play, such as 1.19.5 (default ` + fakeopencode.Version2 + `)
  FAKEOPENCODE_SCRIPT    a YAML script of what the model does (default: a short answer)
  FAKEOPENCODE_BUN       the Bun that runs JavaScript plugins (default: bun from PATH)`

// unmodelled are the commands of either line that the fake only refuses.
var unmodelled = []string{
	"run", "acp", "agent", "api", "auth", "db", "debug", "export", "github", "import", "mcp", "mini", "pair", "plugin",
	"pr", "providers", "reload", "service", "session", "stats", "uninstall", "update", "upgrade", "web",
}

// Main runs the command and returns its exit code.
func Main(args []string) int { return Run(args, func(string, string) error { return nil }) }

// Run is [Main] for a harness. Serve calls listening with its URL and password before it prints either.
func Run(args []string, listening func(url, password string) error) int {
	settings, err := loadSettings()
	if err != nil {
		fmt.Fprintln(os.Stderr, "fakeopencode:", err)
		return exit.CouldNotRun
	}
	settings.listening = listening
	root, likeOpenCode := rootCommand(settings), false
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		likeOpenCode = command.Name() != "install" && command.Name() != "ask"
		return err
	})
	if code := exit.Run(root, args); !likeOpenCode {
		return code
	}
	return exit.Failed // what OpenCode makes of a bad flag
}

func rootCommand(s *settings) *cobra.Command {
	root := tuiCommand(s)
	root.Long = about + "\n\nThis is fakeopencode " + version.String() + ", playing OpenCode " + s.Version + "."
	root.Example = "  fakeopencode serve --port 4096\n  fakeopencode install ./bin --as 1.19.5 --script replies.yaml"
	root.Version = s.Version
	root.PersistentFlags().BoolP("version", "v", false, "print the version that is played")
	root.PersistentFlags().Bool("print-logs", false, "accepted; warnings always go to stderr")
	root.PersistentFlags().String("log-level", "", "accepted; warnings always go to stderr")
	root.AddCommand(serveCommand(s), modelsCommand(s), installCommand(s), askCommand(s))
	if s.line == 1 {
		root.SetVersionTemplate("{{.Version}}\n")
		root.PersistentFlags().BoolVar(&s.pure, "pure", false, "run without plugins")
		root.AddCommand(attachCommand(s))
	} else {
		root.SetVersionTemplate("opencode v{{.Version}}\n")
	}
	for _, name := range unmodelled {
		root.AddCommand(&cobra.Command{
			Use: name, Hidden: true, DisableFlagParsing: true,
			RunE: func(*cobra.Command, []string) error {
				return fmt.Errorf("'opencode %s' is not modelled; the real one can talk to 'fakeopencode serve'", name)
			},
		})
	}
	return root
}
