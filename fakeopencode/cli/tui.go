package cli

import (
	"cmp"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

type tuiFlags struct {
	server, directory string
	user, password    string
	session, prompt   string
	agent, model      string
	resume            bool
}

func tuiCommand(s *settings) *cobra.Command {
	var flags tuiFlags
	command := &cobra.Command{
		Use:  "fakeopencode [DIRECTORY]",
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) > 0 {
				if err := os.Chdir(args[0]); err != nil {
					return fmt.Errorf("%q is neither a command nor a directory; see 'fakeopencode --help'", args[0])
				}
			}
			return runTUI(command, s, flags)
		},
	}
	flags.addSession(command)
	command.Flags().StringVar(&flags.prompt, "prompt", "", "type this `TEXT` first")
	if s.line == 1 {
		command.Flags().StringVar(&flags.agent, "agent", "", "the `AGENT` of typed prompts")
		command.Flags().StringVarP(&flags.model, "model", "m", "", "the `PROVIDER/MODEL` of typed prompts")
	} else {
		serverFlags(command, &flags.server)
	}
	return command
}

func attachCommand(s *settings) *cobra.Command {
	var flags tuiFlags
	command := &cobra.Command{
		Use:   "attach URL",
		Short: "Start a plain TUI on a running server",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			flags.server = args[0]
			return runTUI(command, s, flags)
		},
	}
	flags.addSession(command)
	command.Flags().StringVar(&flags.directory, "dir", "", "the `DIRECTORY` to work in")
	command.Flags().StringVarP(&flags.user, "username", "u", "", "the `USER` (default OPENCODE_SERVER_USERNAME)")
	command.Flags().StringVarP(&flags.password, "password", "p", "", "the `PASSWORD` (default OPENCODE_SERVER_PASSWORD)")
	return command
}

func (f *tuiFlags) addSession(command *cobra.Command) {
	command.Flags().StringVarP(&f.session, "session", "s", "", "continue the session with this `ID`")
	command.Flags().BoolVarP(&f.resume, "continue", "c", false, "continue the last session")
}

// runTUI stays up until /exit or a signal, even when its input ends.
func runTUI(command *cobra.Command, s *settings, flags tuiFlags) error {
	ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	c, closeServer, err := s.connect(flags.server)
	if err != nil {
		return err
	}
	defer closeServer()
	c.user, c.password, c.directory = cmp.Or(flags.user, c.user), cmp.Or(flags.password, c.password), flags.directory
	chat := &chat{client: c, flags: flags, out: command.OutOrStdout(), accepted: make(chan struct{}, 1)}
	if err := chat.run(ctx, command.InOrStdin()); ctx.Err() == nil {
		return err
	}
	return nil
}
