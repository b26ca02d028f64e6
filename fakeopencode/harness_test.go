package fakeopencode_test

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/seatcheck/seatcheck/fakeopencode"
	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/plugin"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/internal/pipenet"
)

// A fake is a server in a bubble, with a client that speaks its line.
type fake struct {
	*fakeopencode.Server
	t       testing.TB
	line    int
	http    *http.Client
	session string
}

// onLines runs a test in a bubble for each of the lines, or for both.
func onLines(t *testing.T, test func(t *testing.T, line int), lines ...int) {
	t.Helper()
	if lines == nil {
		lines = []int{1, 2}
	}
	for _, line := range lines {
		t.Run(fmt.Sprint("v", line), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { test(t, line) })
		})
	}
}

// pick returns what belongs to the line.
func pick[T any](line int, v1, v2 T) T {
	if line == 1 {
		return v1
	}
	return v2
}

func answering(steps ...script.Step) fakeopencode.Options {
	return fakeopencode.Options{Script: &script.Script{Rules: []script.Rule{{Times: 1, Steps: steps}}}}
}

// serve starts a server on an in-memory network.
func serve(t *testing.T, line int, options fakeopencode.Options) *fake {
	t.Helper()
	network := &pipenet.Network{}
	options.Listener = must(network.Listen("tcp", "127.0.0.1:0"))
	options.Version = cmp.Or(options.Version, pick(line, fakeopencode.Version1, fakeopencode.Version2))
	if options.Shell == nil {
		options.Shell = func(_ context.Context, command fakeopencode.Command) (string, int) { return "ran " + command.Line, 0 }
	}
	server := must(fakeopencode.Start(options))
	t.Cleanup(func() { server.Close() })
	return &fake{Server: server, t: t, line: line, http: &http.Client{Transport: &http.Transport{DialContext: network.Dial}}}
}

// start is serve with one session.
func start(t *testing.T, line int, options fakeopencode.Options) *fake {
	t.Helper()
	f := serve(t, line, options)
	f.open()
	return f
}

// open makes a session, and makes it the fake's own.
func (f *fake) open() {
	var created struct {
		ID   string
		Data struct{ ID string }
	}
	_, answer := f.do("POST", pick(f.line, "/session", "/api/session"), `{"title":"t"}`)
	check(json.Unmarshal([]byte(answer), &created))
	f.session = created.ID + created.Data.ID
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// request builds a request. A path that starts with S is under the fake's session.
func (f *fake) request(method, path, body string) *http.Request {
	if rest, found := strings.CutPrefix(path, "S"); found {
		path = pick(f.line, "/session/", "/api/session/") + f.session + rest
	}
	request := must(http.NewRequestWithContext(f.t.Context(), method, f.URL()+path, strings.NewReader(body)))
	request.Header.Set("Content-Type", "application/json")
	request.SetBasicAuth("opencode", f.Password())
	return request
}

// do returns the status and the body of the answer, and 0 for none.
func (f *fake) do(method, path, body string) (int, string) {
	answer, err := f.http.Do(f.request(method, path, body))
	if err != nil {
		return 0, err.Error()
	}
	defer answer.Body.Close()
	return answer.StatusCode, string(must(io.ReadAll(answer.Body)))
}

func (f *fake) ok(method, path, body string) string {
	f.t.Helper()
	status, answer := f.do(method, path, body)
	if status/100 != 2 {
		f.t.Fatalf("%s %s: %d %s", method, path, status, answer)
	}
	synctest.Wait()
	return answer
}

func (f *fake) promptRequest(text string) (method, path, body string) {
	return "POST", pick(f.line, "S/prompt_async", "S/prompt"), fmt.Sprintf(pick(f.line, `{"parts":[{"type":"text","text":%q}]}`, `{"text":%q}`), text)
}

// prompt sends a prompt and lets all happen that can without time passing.
func (f *fake) prompt(text string) {
	f.t.Helper()
	f.ok(f.promptRequest(text))
}

// aside sends a request whose answer may be held, and returns where its status goes.
func (f *fake) aside(method, path, body string) <-chan int {
	answered := make(chan int, 1)
	go func() {
		status, _ := f.do(method, path, body)
		answered <- status
	}()
	synctest.Wait()
	return answered
}

func (f *fake) promptAside(text string) <-chan int { return f.aside(f.promptRequest(text)) }

func (f *fake) abort() { f.ok("POST", pick(f.line, "S/abort", "S/interrupt"), "") }

func (f *fake) busy() bool {
	return strings.Contains(f.ok("GET", pick(f.line, "/session/status", "/api/session/active"), ""), f.session)
}

func (f *fake) entries(kinds ...control.Kind) []control.Entry {
	return slices.DeleteFunc(must(f.Journal(f.t.Context(), 0)), func(entry control.Entry) bool { return !slices.Contains(kinds, entry.Kind) })
}

// story tells the line-neutral course of the prompts and turns so far.
func (f *fake) story() string {
	var words []string
	texts := map[string]string{}
	for _, entry := range f.entries(control.KindStored, control.KindRefused, control.KindTaken, control.KindEnded) {
		switch entry.Kind {
		case control.KindTaken:
			for _, id := range entry.Prompts {
				words = append(words, "taken:"+texts[id])
			}
		case control.KindEnded:
			words = append(words, string(entry.Outcome))
		default:
			texts[entry.Prompt] = entry.Text
			words = append(words, string(entry.Kind)+":"+entry.Text)
		}
	}
	return strings.Join(words, " ")
}

func (f *fake) hold(match control.Match) int {
	return must(f.Hold(f.t.Context(), control.Gate{Match: match}))
}

func (f *fake) inject(fault control.Fault) { check(f.Inject(f.t.Context(), fault)) }

// release lets the oldest work that is parked at a stage go on.
func (f *fake) release(stage control.Stage, verdict control.Verdict) {
	check(f.Release(f.t.Context(), must(f.Wait(f.t.Context(), control.Match{Stage: stage})).ID, verdict))
	synctest.Wait()
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func contains(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%q is not in\n%s", want, got)
	}
}

// An event is what the tests read of either line's events.
type event struct {
	Type       string
	Durable    *struct{ Seq int }
	Properties struct{ Status struct{ Type string } }
}

// A stream collects what a subscriber gets.
type stream struct {
	mu     sync.Mutex
	events []event
	ended  bool
}

func (s *stream) add(data json.RawMessage) {
	var received event
	check(json.Unmarshal(data, &received))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.events = append(s.events, received)
}

func (f *fake) subscribe() *stream {
	answer, s := must(f.http.Do(f.request("GET", pick(f.line, "/event", "/api/event"), ""))), &stream{}
	go func() {
		defer answer.Body.Close()
		for lines := bufio.NewScanner(answer.Body); lines.Scan(); {
			if data, found := bytes.CutPrefix(lines.Bytes(), []byte("data: ")); found {
				s.add(data)
			}
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.ended = true
	}()
	synctest.Wait()
	return s
}

// matching returns the events whose type holds one of the words.
func (s *stream) matching(words ...string) []event {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.events), func(e event) bool {
		return !slices.ContainsFunc(words, func(word string) bool { return strings.Contains(e.Type, word) })
	})
}

// types names those events, a 1.x status by its value.
func (s *stream) types(words ...string) string {
	var names []string
	for _, e := range s.matching(words...) {
		names = append(names, cmp.Or(e.Properties.Status.Type, strings.TrimPrefix(e.Type, "session.")))
	}
	return strings.Join(names, " ")
}

// ends returns the events that close a turn, one for each 1.x idle pair.
func (s *stream) ends() []event {
	return s.matching("session.idle", "execution.succeeded", "execution.failed", "execution.interrupted")
}

// pluginFunc is a plugin with the id "test".
type pluginFunc func(ctx context.Context, host plugin.Host) error

func (pluginFunc) Info() plugin.Info { return plugin.Info{ID: "test", Path: "/test"} }

func (p pluginFunc) Setup(ctx context.Context, host plugin.Host) error { return p(ctx, host) }

func withPlugin(options fakeopencode.Options, setup pluginFunc) fakeopencode.Options {
	options.Plugins = append(options.Plugins, setup)
	return options
}

// hooking is a plugin with one hook, which edits its payload as text.
func hooking(name string, edit func(payload string) (string, error)) pluginFunc {
	return func(_ context.Context, host plugin.Host) error {
		_, err := host.Hook(name, func(_ context.Context, payload json.RawMessage) (json.RawMessage, error) {
			edited, err := edit(string(payload))
			return json.RawMessage(edited), err
		})
		return err
	}
}

func unchanged(payload string) (string, error) { return payload, nil }
