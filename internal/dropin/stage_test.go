//go:build live

package dropin

import (
	"context"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fakeopencode"
	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/internal/realopencode"
	"github.com/seatcheck/seatcheck/internal/testtools"
)

const (
	password = "drop-in"
	patience = 90 * time.Second
)

// versions are the ones that the fake is true to, by line.
var versions = []string{1: "1.19.5", 2: "2.2.5"}

// A stage is the fake, playing one line, for a real client to talk to.
type stage struct {
	*WithT
	t       *testing.T
	line    int
	fake    *fakeopencode.Server
	project string
}

func onBothLines(t *testing.T, test func(stage)) {
	for line := 1; line <= 2; line++ {
		t.Run(versions[line], func(t *testing.T) {
			s := stage{WithT: NewWithT(t), t: t, line: line, project: t.TempDir()}
			s.SetDefaultEventuallyTimeout(patience)
			var err error
			s.fake, err = fakeopencode.Start(fakeopencode.Options{
				Version: versions[line], Password: password, Directory: s.project, Model: script.ModelFunc(converse),
			})
			s.Expect(err).NotTo(HaveOccurred())
			defer s.fake.Close()
			defer func() { s.Expect(s.journal(control.KindUnmodelled)).To(BeEmpty(), "requests that got a 501") }()
			test(s)
		})
	}
}

func converse(_ context.Context, request script.Request) ([]script.Step, error) {
	switch last := request.Messages[len(request.Messages)-1]; {
	case len(last.Calls) > 0:
		return []script.Step{{Text: "the tool said " + strings.TrimSpace(last.Calls[0].Output)}}, nil
	case strings.Contains(last.Text, "tool"):
		return []script.Step{{Shell: "echo $((6 * 7))"}}, nil
	default:
		return []script.Step{{Text: "so far"}, {Hold: "for ever"}}, nil
	}
}

func (s stage) journal(kind control.Kind) []control.Entry {
	entries, err := s.fake.Journal(s.t.Context(), 0)
	s.Expect(err).NotTo(HaveOccurred())
	return slices.DeleteFunc(entries, func(e control.Entry) bool { return e.Kind != kind })
}

// outcomes is how each turn so far has ended.
func (s stage) outcomes() []control.Outcome {
	var outcomes []control.Outcome
	for _, entry := range s.journal(control.KindEnded) {
		outcomes = append(outcomes, entry.Outcome)
	}
	return outcomes
}

// client prepares a program that knows the fake's password and no network.
func (s stage) client(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(s.t.Context(), patience)
	s.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = s.project
	cmd.Env = append(realopencode.Environment(s.t.TempDir()), "OPENCODE_SERVER_PASSWORD="+password, "PWD="+s.project, "TERM=xterm-256color")
	return cmd
}

func (s stage) opencode(args ...string) *exec.Cmd {
	return s.client(testtools.OpenCode(s.t, versions[s.line]), args...)
}
