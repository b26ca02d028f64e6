package fakeopencode_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/seatcheck/seatcheck/fakeopencode"
	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
)

func TestAnOversizedBodyIsRefused(t *testing.T) {
	onLines(t, func(t *testing.T, line int) {
		f := start(t, line, fakeopencode.Options{})
		answer := httptest.NewRecorder()
		method, path, _ := f.promptRequest("")
		f.Handler().ServeHTTP(answer, f.request(method, path, strings.Repeat(" ", 17<<20)))
		equal(t, "status", answer.Code, http.StatusRequestEntityTooLarge)
		equal(t, "story", f.story(), "")
	})
}

func TestAnOperationThatIsNotModelledAnswers501WithItsName(t *testing.T) {
	onLines(t, func(t *testing.T, line int) {
		f := serve(t, line, fakeopencode.Options{})
		status, body := f.do("POST", pick(line, "/pty", "/api/pty"), "{}")
		equal(t, "status", status, http.StatusNotImplemented)
		contains(t, body, "pty.create")
		equal(t, "journalled", f.entries(control.KindUnmodelled)[0].Name, "pty.create")
	})
}

func TestAnEarlierReleaseLacksLaterOperations(t *testing.T) {
	onLines(t, func(t *testing.T, line int) {
		for version, want := range map[string]int{"2.1.2": 404, "2.2.5": 501} {
			equal(t, version, <-serve(t, line, fakeopencode.Options{Version: version}).aside("GET", "/api/experimental/schedule", ""), want)
		}
	}, 2)
}

// stuckWriter is a client that takes nothing.
type stuckWriter struct {
	http.ResponseWriter
	ctx context.Context
}

func (w stuckWriter) Write([]byte) (int, error) {
	<-w.ctx.Done()
	return 0, io.ErrClosedPipe
}

func TestASubscriberThatStopsReadingStallsNobodyAndIsCutOff(t *testing.T) {
	onLines(t, func(t *testing.T, line int) {
		const turns = 18
		var log strings.Builder
		f := start(t, line, fakeopencode.Options{Log: &log, Script: &script.Script{Rules: []script.Rule{{Steps: []script.Step{{Reasoning: strings.Repeat("x", 1<<20)}}}}}})
		go f.Handler().ServeHTTP(stuckWriter{httptest.NewRecorder(), t.Context()}, f.request("GET", pick(line, "/event", "/api/event"), ""))
		synctest.Wait()
		ends := must(f.http.Do(f.request("GET", "/api/event?types=session.execution.succeeded", "")))
		defer ends.Body.Close()
		for range turns {
			f.prompt("a")
		}
		contains(t, log.String(), "stream:1 has fallen 32 MiB behind")
		equal(t, "the journal has forgotten its start", must(f.Journal(t.Context(), 0))[0].Seq > 1, true)
		f.Close()
		received, _ := io.ReadAll(ends.Body) // The close cuts the stream.
		equal(t, "the other subscriber's ends", strings.Count(string(received), "execution.succeeded"), turns)
	}, 2)
}

func TestAClientsCommandRunsOnlyIfTheScriptSaysSo(t *testing.T) {
	for _, allowed := range []bool{false, true} {
		onLines(t, func(t *testing.T, line int) {
			f := start(t, line, fakeopencode.Options{Script: &script.Script{UserShell: allowed}})
			f.ok("POST", "S/shell", `{"agent":"build","command":"echo hi"}`)
			equal(t, "it ran", len(f.entries(control.KindShell)) == 1, allowed)
		})
	}
}

func TestStartRefusesWhatItCannotPlay(t *testing.T) {
	for want, options := range map[string]fakeopencode.Options{
		`cannot play OpenCode "3.0.0"`:  {Version: "3.0.0"},
		`cannot play OpenCode "latest"`: {Version: "latest"},
		"not an http URL on loopback":   {Script: &script.Script{Remote: "http://model.invalid"}},
	} {
		_, err := fakeopencode.Start(options)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestABodyNestedTooDeeplyIsRefused(t *testing.T) {
	onLines(t, func(t *testing.T, line int) {
		f := start(t, line, fakeopencode.Options{})
		nested := func(levels int) string {
			return `{"metadata":{"a":` + strings.Repeat("[", levels-2) + strings.Repeat("]", levels-2) + "}}"
		}
		f.ok("PATCH", "S", nested(256))
		equal(t, "status", <-f.aside("PATCH", "S", nested(10_000)), http.StatusRequestEntityTooLarge)
		f.prompt(`a text is not nested: \"` + strings.Repeat("[", 300))
	})
}

func TestAPromptsAttachmentsAreBoundedTogether(t *testing.T) {
	file := filepath.Join(t.TempDir(), "large")
	check(os.WriteFile(file, make([]byte, 9<<20), 0o600))
	onLines(t, func(t *testing.T, line int) {
		f := start(t, line, fakeopencode.Options{})
		_, answer := f.do("POST", "S/prompt", fmt.Sprintf(`{"text":"a","files":[{"uri":%[1]q},{"uri":%[1]q}]}`, "file://"+file))
		contains(t, answer, "attaches up to")
	}, 2)
}
