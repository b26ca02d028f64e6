//go:build live

package dropin

import (
	"bufio"
	"io"
	"testing"

	"github.com/creack/pty"
	"github.com/hinshun/vt10x"
	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
)

func TestLiveTUI(t *testing.T) {
	onBothLines(t, func(s stage) {
		const columns, rows = 120, 40
		tui := s.opencode([]string{1: "attach", 2: "--server"}[s.line], s.fake.URL())
		terminal, err := pty.StartWithSize(tui, &pty.Winsize{Cols: columns, Rows: rows})
		s.Expect(err).NotTo(HaveOccurred())
		defer func() {
			_ = tui.Process.Kill()
			_ = tui.Wait()
			terminal.Close()
		}()
		screen := vt10x.New(vt10x.WithSize(columns, rows), vt10x.WithWriter(terminal))
		go draw(screen, terminal)
		press := func(keys string) {
			s.Expect(io.WriteString(terminal, keys)).Error().NotTo(HaveOccurred())
		}
		submit := func(prompt string) {
			press(prompt)
			s.Eventually(screen.String).Should(ContainSubstring(prompt))
			press("\r")
		}

		s.Eventually(screen.String).Should(ContainSubstring("scripted"), "the name of the fake's model")
		submit("use a tool")
		s.Eventually(screen.String).Should(ContainSubstring("the tool said 42"))
		s.Expect(s.outcomes()).To(Equal([]control.Outcome{control.Finished}))
	})
}

// draw ends when the terminal closes. io.Copy would end sooner and freeze the screen:
// a read may stop inside a character, which the emulator answers with a short write.
func draw(screen vt10x.Terminal, terminal io.Reader) {
	output := bufio.NewReader(terminal)
	for {
		if screen.Parse(output) != nil {
			return
		}
	}
}
