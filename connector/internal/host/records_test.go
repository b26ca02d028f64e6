package host

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/connector/internal/turn"
)

// storedSession serves messages, given oldest first, in a line's pages. It counts the messages that it sends.
func storedSession(t *testing.T, line int, messages ...string) (h *Host, served *int) {
	served = new(int)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.URL.Path, "/ses/") {
			http.NotFound(w, r)
			return
		}
		limit, _ := strconv.Atoi(r.FormValue("limit"))
		end, err := strconv.Atoi(r.FormValue("before") + r.FormValue("cursor"))
		if err != nil {
			end = len(messages)
		}
		start := max(end-limit, 0)
		page := slices.Clone(messages[start:end])
		*served += len(page)
		if line == 2 {
			slices.Reverse(page)
			fmt.Fprintf(w, `{"data":[%s],"cursor":{"next":"%d"}}`, strings.Join(page, ","), start)
			return
		}
		if start > 0 {
			w.Header().Set("X-Next-Cursor", strconv.Itoa(start))
		}
		fmt.Fprintf(w, "[%s]", strings.Join(page, ","))
	}))
	t.Cleanup(server.Close)
	return &Host{config: Config{Line: line}, client: NewClient(line, server.URL, "", new(net.Dialer).DialContext)}, served
}

func TestStepsOfLine1(t *testing.T) {
	h, _ := storedSession(t, 1,
		`{"info":{"id":"u1","role":"user","summary":{"diffs":[]},"time":{"created":1}},"parts":[{"id":"p0","type":"text","text":"secret"}]}`,
		`{"info":{"id":"a1","role":"assistant","parentID":"u1","finish":"tool-calls","time":{"created":2,"completed":7}},"parts":[
			{"id":"p1","type":"step-start"}, {"id":"p2","type":"reasoning","text":"hm","time":{"start":3,"end":4}},
			{"id":"p3","type":"text","text":"secret","synthetic":true}, {"id":"p4","type":"text","text":"secret","ignored":true},
			{"id":"p5","type":"tool","tool":"bash","callID":"c","state":{"status":"error","input":"secret","error":"secret","time":{"start":5,"end":6}}}]}`,
		`{"info":{"id":"a2","role":"assistant","parentID":"u1","finish":"length","summary":true,"time":{"created":8,"completed":9}},"parts":[
			{"id":"p6","type":"text","text":"secret"}]}`,
		`{"info":{"id":"u2","role":"user","time":{"created":10}}}`,
		`{"info":{"id":"a3","role":"assistant","parentID":"u2","time":{"created":11}},"parts":[{"id":"p7","type":"text","text":"","time":{"start":12}}]}`,
	)
	at := time.UnixMilli
	NewWithT(t).Expect(h.Steps(t.Context(), "ses", "", at(0))).To(Equal([]Step{
		{ID: "a1", Created: at(2), Done: true, Prompted: true, Records: []Record{
			{Kind: ReasoningRecord, ID: "p2", Text: "hm", Settled: true, Began: at(3), Ended: at(4)},
			{Kind: ToolRecord, ID: "p5", Tool: "bash", CallID: "c", Settled: true, Began: at(5), Ended: at(6)},
		}},
		{ID: "a2", Created: at(8), Done: true, Outcome: turn.CutByLength},
		{ID: "a3", Created: at(11), Prompted: true, Records: []Record{{Kind: TextRecord, ID: "p7", Began: at(12)}}},
	}))
}

func TestStepsOfLine2(t *testing.T) {
	h, _ := storedSession(t, 2,
		`{"id":"u1","type":"user","text":"secret","time":{"created":1}}`,
		`{"id":"a1","type":"assistant","time":{"created":2,"completed":5},"content":[{"type":"text","text":"hi"},
			{"type":"tool","id":"c","name":"shell","state":{"status":"completed","input":"secret"},"time":{"created":3,"completed":4}}]}`,
		`{"id":"y","type":"synthetic","text":"secret","time":{"created":6}}`,
		`{"id":"i","type":"idle","outcome":"failed","time":{"created":7}}`,
		`{"id":"u2","type":"user","text":"secret","time":{"created":8}}`,
		`{"id":"a2","type":"assistant","time":{"created":9},"content":[{"type":"reasoning","text":"","time":{"created":10}},{"type":"text","text":""}]}`,
	)
	at := time.UnixMilli
	NewWithT(t).Expect(h.Steps(t.Context(), "ses", "", at(0))).To(Equal([]Step{
		{ID: "a1", Created: at(2), Done: true, Prompted: true, Outcome: turn.Failed, EndsTurn: true, Records: []Record{
			{Kind: TextRecord, ID: "a1:0", Text: "hi", Settled: true},
			{Kind: ToolRecord, ID: "a1:1", Tool: "shell", CallID: "c", Settled: true, Began: at(3), Ended: at(4)},
		}},
		{ID: "a2", Created: at(9), Prompted: true, Records: []Record{{Kind: ReasoningRecord, ID: "a2:0", Began: at(10)}, {Kind: TextRecord, ID: "a2:1"}}},
	}))
}

func TestStepsReadsNoFurtherBackThanItMust(t *testing.T) {
	for line, shape := range map[int]string{
		1: `{"info":{"id":"a%[1]d","role":"assistant","time":{"created":%[1]d}}}`,
		2: `{"id":"a%[1]d","type":"assistant","time":{"created":%[1]d}}`,
	} {
		g, messages := NewWithT(t), make([]string, 5000)
		for i := range messages {
			messages[i] = fmt.Sprintf(shape, i+1)
		}
		h, served := storedSession(t, line, messages...)
		g.Expect(h.Steps(t.Context(), "ses", "a4999", time.Time{})).To(HaveExactElements(HaveField("ID", "a4999"), HaveField("ID", "a5000")))
		g.Expect(*served).To(Equal(firstPage))
		g.Expect(h.Steps(t.Context(), "ses", "undone", time.UnixMilli(4901))).To(HaveLen(100))
		g.Expect(*served).To(BeNumerically("<", 200))
		g.Expect(h.Steps(t.Context(), "ses", "", time.Time{})).To(HaveLen(5000))
		g.Expect(h.Steps(t.Context(), "deleted", "", time.Time{})).To(BeEmpty())
	}
}
