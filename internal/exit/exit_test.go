package exit_test

import (
	"errors"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/spf13/cobra"

	"github.com/seatcheck/seatcheck/internal/exit"
)

func TestRun(t *testing.T) {
	for name, c := range map[string]struct {
		args   []string
		result error
		code   int
		stderr string
	}{
		"a pass":       {},
		"a failure":    {result: errors.New("broke"), code: 1, stderr: "tool: broke\n"},
		"a bad setup":  {result: exit.Usage(errors.New("no bun")), code: 2, stderr: "tool: no bun\n"},
		"a bare code":  {result: exit.With(130, nil), code: 130},
		"a wrong flag": {args: []string{"--nope"}, code: 2, stderr: "tool: unknown flag: --nope\nSee 'tool --help'\n"},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			var stderr strings.Builder
			root := &cobra.Command{Use: "tool", RunE: func(*cobra.Command, []string) error { return c.result }}
			root.SetErr(&stderr)
			g.Expect(exit.Run(root, c.args)).To(Equal(c.code))
			g.Expect(stderr.String()).To(Equal(c.stderr))
		})
	}
}
