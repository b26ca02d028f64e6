//go:build live

package dropin

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/internal/realopencode"
	"github.com/seatcheck/seatcheck/internal/testtools"
)

func TestLiveOfficialClient(t *testing.T) {
	onBothLines(t, func(s stage) {
		program, err := filepath.Abs(fmt.Sprintf("testdata/client-%d.js", s.line))
		s.Expect(err).NotTo(HaveOccurred())
		out, err := s.client(testtools.Bun(s.t), "--no-install", program, s.fake.URL()).CombinedOutput()
		s.Expect(string(out)).To(Equal("answer: the tool said 42\nstreaming: so far\naborted: true\ntool: completed\n"))
		s.Expect(err).NotTo(HaveOccurred())
	})
}

func (s stage) serverFlag() string { return []string{1: "--attach", 2: "--server"}[s.line] }

func TestLiveRunCallsATool(t *testing.T) {
	onBothLines(t, func(s stage) {
		out, err := s.opencode("run", s.serverFlag(), s.fake.URL(), "use a tool").CombinedOutput()
		s.Expect(err).NotTo(HaveOccurred(), "%s", out)
		s.Expect(s.journal(control.KindTool)).To(ConsistOf(HaveField("Text", "42\n")))
		s.Expect(s.outcomes()).To(Equal([]control.Outcome{control.Finished}))
		if s.line == 2 { // 1.x exits on the HTTP answer, without waiting for the events that it prints from.
			s.Expect(string(out)).To(ContainSubstring("the tool said 42"))
		}
	})
}

func TestLiveRunIsAborted(t *testing.T) {
	onBothLines(t, func(s stage) {
		run := s.opencode("run", s.serverFlag(), s.fake.URL(), "go on for ever")
		s.Expect(run.Start()).To(Succeed())
		var held []control.Parked
		s.Eventually(func() (_ []control.Parked, err error) {
			held, err = s.fake.Parked(s.t.Context())
			return held, err
		}).Should(HaveLen(1))

		if s.line == 2 {
			s.Expect(run.Process.Signal(os.Interrupt)).To(Succeed())
		} else { // On 1.x, Ctrl-C ends only the client.
			s.post("/session/" + held[0].Session + "/abort")
		}
		_ = run.Wait() // The code for an abort is the client's own affair.
		s.Expect(run.ProcessState.Exited()).To(BeTrue(), "it ended by %s", run.ProcessState)
		s.Eventually(s.outcomes).Should(Equal([]control.Outcome{control.Stopped}))
	})
}

func (s stage) post(path string) {
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.fake.URL()+path, nil)
	s.Expect(err).NotTo(HaveOccurred())
	request.SetBasicAuth(realopencode.Username, password)
	response, err := http.DefaultClient.Do(request)
	s.Expect(response, err).To(HaveHTTPStatus(http.StatusOK))
	response.Body.Close()
}
