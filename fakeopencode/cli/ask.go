package cli

import (
	"context"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

func askCommand(s *settings) *cobra.Command {
	return &cobra.Command{
		Use:   "ask PROMPT",
		Short: "Play one turn on a server of its own, and print the journal as JSON",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			s.pluginOutput = os.Stderr // Stdout is for the journal.
			c, closeServer, err := s.connect("")
			if err != nil {
				return err
			}
			defer closeServer()
			if err := c.playTurn(ctx, args[0]); err != nil {
				return err
			}
			journal, err := c.open(ctx, "GET", "/_fake/journal", nil)
			if err != nil {
				return err
			}
			defer journal.Close()
			_, err = io.Copy(command.OutOrStdout(), journal)
			return err
		},
	}
}

// playTurn submits a line to a new session, and waits until that is idle again.
func (c *client) playTurn(ctx context.Context, line string) error {
	session, err := c.createSession(ctx)
	if err != nil {
		return err
	}
	route, body := c.submission(line, tuiFlags{})
	if err := c.do(ctx, "POST", c.sessions()+"/"+session+route, body, nil); err != nil || c.line == 1 {
		return err
	}
	return c.do(ctx, "POST", "/api/experimental/session/"+session+"/wait", nil, nil)
}
