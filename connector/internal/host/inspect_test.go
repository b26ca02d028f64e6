package host

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/seatcheck/seatcheck/connector/internal/turn"
)

// storedState answers the routes that an inspection reads. Messages are oldest first.
func storedState(line int, busy, stale bool, parked string, messages []string) http.HandlerFunc {
	answers := map[string]string{"s": `{"id":"s","data":{"id":"s"}}`, "status": `{}`, "active": `{"data":{}}`}
	if busy || stale {
		answers["status"], answers["active"] = `{"s":{"type":"busy"}}`, `{"data":{"s":{}}}`
	}
	answers["inbox"] = fmt.Sprintf(`{"data":[{"id":%q}]}`, parked)
	answers["message"] = "[" + strings.Join(messages, ",") + "]"
	if line == 2 {
		slices.Reverse(messages)
		answers["message"] = `{"data":[` + strings.Join(messages, ",") + "]}"
	}
	return func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodGet:
			_, _ = io.WriteString(w, answers[path.Base(r.URL.Path)])
		case busy:
			w.WriteHeader(http.StatusConflict)
		case line == 2:
			http.Error(w, `{"_tag":"MessageNotFoundError"}`, http.StatusNotFound)
		}
	}
}

func TestInspectReadsAPromptsFate(t *testing.T) {
	user := func(id string, created int) string {
		return fmt.Sprintf(`{"info":{"id":%q,"role":"user","time":{"created":%d}}}`, id, created)
	}
	step := func(parent, rest string) string {
		return fmt.Sprintf(`{"info":{"id":"a","role":"assistant","parentID":%q%s}}`, parent, rest)
	}
	const (
		stop       = `,"finish":"stop","time":{"completed":5}`
		failure    = `,"error":{"name":"APIError"},"time":{"completed":9}`
		overflow   = `,"time":{"completed":5}`
		compaction = `{"info":{"id":"c","role":"user","time":{"created":6}},"parts":[{"type":"compaction","auto":true}]}`
		prompt     = `{"id":"p","type":"user"}`
		declined   = `{"id":"a","type":"assistant","error":{"type":"aborted"},"content":[{"state":{"error":{"message":"The user declined this tool call"}}}]}`
	)
	idle := func(outcome string) string { return `{"id":"i","type":"idle","outcome":"` + outcome + `"}` }
	ended := func(outcome turn.Outcome) turn.Report { return turn.Report{Stage: turn.Ended, Outcome: outcome} }

	for _, c := range []struct {
		name           string
		line           int
		busy, stale    bool
		events, parked string
		messages       []string
		want           turn.Report
	}{
		{name: "never stored", line: 1},
		{name: "filed before another's step", line: 1, messages: []string{user("p", 1), user("q", 2), step("q", stop)}, want: turn.Report{Stage: turn.Waiting}},
		{name: "behind a step that failed", line: 1, messages: []string{user("p", 1), user("q", 2), step("q", failure)}, want: ended(turn.Failed)},
		{name: "failed before any step", line: 1, events: "busy error:APIError idle", messages: []string{user("p", 1)}, want: ended(turn.Failed)},
		{
			name: "refused", line: 1, messages: []string{user("p", 1), step("p", `,"error":{"name":"ContextOverflowError"}`)},
			want: turn.Report{Stage: turn.Ended, Outcome: turn.Failed, Failure: turn.Failure{Status: http.StatusRequestEntityTooLarge}},
		},
		{name: "finished", line: 1, messages: []string{user("p", 1), step("p", stop)}, want: ended(turn.Finished)},
		{name: "not yet idle", line: 1, busy: true, messages: []string{user("p", 1), step("p", stop)}, want: turn.Report{Busy: true, Stage: turn.Running}},
		{name: "stale status", line: 1, stale: true, messages: []string{user("p", 1), step("p", stop)}, want: ended(turn.Finished)},
		{name: "died", line: 1, messages: []string{user("p", 1), step("p", "")}, want: ended(turn.Failed)},
		{name: "died, and another runs", line: 1, busy: true, messages: []string{user("p", 1), step("p", ""), user("q", 4), step("q", "")}, want: turn.Report{Busy: true, Stage: turn.Ended, Outcome: turn.Failed}},
		{name: "failed on a queued prompt", line: 1, messages: []string{user("p", 1), step("p", stop), user("q", 4), step("q", failure)}, want: ended(turn.Failed)},
		{name: "a later turn failed", line: 1, messages: []string{user("p", 1), step("p", stop), user("q", 6), step("q", failure)}, want: ended(turn.Finished)},
		{name: "over, and another runs", line: 1, busy: true, messages: []string{user("p", 1), step("p", stop), user("q", 6), step("q", "")}, want: turn.Report{Busy: true, Stage: turn.Ended, Outcome: turn.Finished}},
		{name: "overflowed, and failed to compact", line: 1, messages: []string{user("p", 1), step("p", overflow), compaction, step("c", failure)}, want: ended(turn.Failed)},
		{name: "stopped, by its error event alone", line: 1, events: "user:p busy step:a:p error:MessageAbortedError", messages: []string{user("p", 1), step("p", "")}, want: ended(turn.Stopped)},

		{name: "parked", line: 2, parked: "p", want: turn.Report{Stage: turn.Waiting}},
		{name: "waits for the model", line: 2, busy: true, events: "succeeded:0", messages: []string{idle("failed"), prompt}, want: turn.Report{Busy: true, Stage: turn.Running}},
		{name: "over, and another runs", line: 2, busy: true, messages: []string{prompt, idle("interrupted"), `{"id":"q","type":"user"}`}, want: turn.Report{Busy: true, Stage: turn.Ended, Outcome: turn.Stopped}},
		{name: "died, under a stale status", line: 2, stale: true, messages: []string{prompt}, want: ended(turn.Failed)},
		{name: "rejected", line: 2, messages: []string{prompt, declined}, want: ended(turn.Stopped)},
		{name: "died", line: 2, messages: []string{prompt}, want: ended(turn.Failed)},
	} {
		server := httptest.NewServer(storedState(c.line, c.busy, c.stale, c.parked, c.messages))
		h, _ := follow(c.line)
		h.client = NewClient(c.line, server.URL, "", new(net.Dialer).DialContext)
		h.session("s").latest = "p"
		feed(h, c.events)
		if got, err := h.Inspect(t.Context(), Query{Session: "s", Prompt: "p", Routine: true}); got != c.want || err != nil {
			t.Errorf("%d.x, %s: got %+v, %v; want %+v", c.line, c.name, got, err, c.want)
		}
		server.Close()
	}
}
