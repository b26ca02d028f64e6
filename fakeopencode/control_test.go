package fakeopencode_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/seatcheck/seatcheck/fakeopencode"
	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/internal/pipenet"
)

type steering interface {
	control.Control
	Load(ctx context.Context, loaded *script.Script) error
}

func (f *fake) client() *fakeopencode.Client {
	client := fakeopencode.Connect(f.URL(), f.Password())
	client.HTTP = f.http
	return client
}

// steered runs a test on the server's own controls, and on those of its /_fake/ routes.
func steered(t *testing.T, test func(t *testing.T, f *fake, c steering)) {
	for _, remote := range []bool{false, true} {
		t.Run(fmt.Sprint("remote=", remote), func(t *testing.T) {
			onLines(t, func(t *testing.T, line int) {
				f := start(t, line, fakeopencode.Options{Password: "secret"})
				if remote {
					test(t, f, f.client())
				} else {
					test(t, f, f.Server)
				}
			})
		})
	}
}

func TestAScriptSetsRulesGatesAndFaults(t *testing.T) {
	steered(t, func(t *testing.T, f *fake, c steering) {
		ctx := t.Context()
		check(c.Load(ctx, &script.Script{
			Rules:  []script.Rule{{Steps: []script.Step{{Text: "loaded: <b>\n# 1"}}}},
			Gates:  []control.Gate{{Match: control.Match{Stage: control.StageStart}, Times: 1}},
			Faults: []control.Fault{{Name: control.StaleStatus}},
		}))
		go f.do(f.promptRequest("a"))
		parked := must(c.Wait(ctx, control.Match{Stage: control.StageStart}))
		equal(t, "parked", must(c.Parked(ctx))[0], parked)
		equal(t, "its prompt", parked.Text+" in "+parked.Session, "a in "+f.session)
		check(c.Release(ctx, parked.ID, ""))
		synctest.Wait()
		contains(t, f.ok("GET", "S/message", ""), `loaded: \u003cb\u003e\n# 1`)
		equal(t, "busy", f.busy(), true)

		check(c.Heal(ctx, ""))
		f.prompt("b")
		equal(t, "busy once healed", f.busy(), false)
	})
}

func TestFollowSeesWhatTheJournalHolds(t *testing.T) {
	steered(t, func(t *testing.T, f *fake, c steering) {
		ctx, cancel := context.WithCancel(t.Context())
		var followed []int
		ended := make(chan error)
		go func() {
			ended <- c.Follow(ctx, 2, func(entry control.Entry) { followed = append(followed, entry.Seq) })
		}()
		f.prompt("a")
		check(c.ReplayEnd(ctx, f.session))
		synctest.Wait()
		cancel()
		equal(t, "Follow's error", <-ended, context.Canceled)
		entries := must(c.Journal(t.Context(), 2))
		equal(t, "entries", len(followed), len(entries))
		equal(t, "the first", followed[0], 3)
	})
}

func TestResetForgetsEverything(t *testing.T) {
	steered(t, func(t *testing.T, f *fake, c steering) {
		ctx := t.Context()
		check(c.Load(ctx, answering(held).Script))
		must(c.Hold(ctx, control.Gate{Match: control.Match{Stage: control.StageEnd}}))
		check(c.Inject(ctx, control.Fault{Name: control.StaleStatus}))
		f.prompt("a")
		check(c.Reset(ctx))
		synctest.Wait()
		equal(t, "entries", len(must(c.Journal(ctx, 0))), 0)
		equal(t, "the session's status", <-f.aside("GET", "S", ""), 404)

		f.open()
		f.prompt("a")
		equal(t, "where the script starts over", must(c.Wait(ctx, control.Match{})).Stage, control.StageModel)
		check(c.Open(ctx, 0))
		synctest.Wait()
		equal(t, "story", f.story(), wholeTurn)
		equal(t, "busy", f.busy(), false)
	})
}

func TestTheControlsRefuseNonsense(t *testing.T) {
	steered(t, func(t *testing.T, f *fake, c steering) {
		ctx := t.Context()
		f.hold(control.Match{Stage: control.StageStart})
		f.prompt("a")
		_, badGate := c.Hold(ctx, control.Gate{Match: control.Match{Stage: "middle"}})
		_, badWait := c.Wait(ctx, control.Match{Subscriber: "tui"})
		for want, err := range map[string]error{
			`unknown stage "middle"`:   badGate,
			`unknown subscriber "tui"`: badWait,
			"there is no gate 99":      c.Open(ctx, 99),
			"nothing is parked as 99":  c.Release(ctx, 99, control.Pass),
			"takes the verdicts":       c.Release(ctx, must(c.Wait(ctx, control.Match{})).ID, control.Twice),
			`unknown fault "gremlin"`:  c.Inject(ctx, control.Fault{Name: "gremlin"}),
			`unknown fault "imp"`:      c.Heal(ctx, "imp"),
			"at least one step":        c.Load(ctx, &script.Script{Rules: []script.Rule{{Steps: []script.Step{}}}}),
		} {
			contains(t, fmt.Sprint(err), want)
		}
	})
}

func TestTheControlRoutesAreGuarded(t *testing.T) {
	onLines(t, func(t *testing.T, line int) {
		client := serve(t, line, fakeopencode.Options{Password: "secret"}).client()
		client.Password = "wrong"
		contains(t, client.Reset(t.Context()).Error(), "take the server's password")

		open := serve(t, line, fakeopencode.Options{})
		request := open.request("POST", "/_fake/reset", "")
		request.Header.Set("Origin", "http://page.invalid")
		answer := must(open.http.Do(request))
		defer answer.Body.Close()
		equal(t, "a web page's status", answer.StatusCode, http.StatusForbidden)

		for path, want := range map[string]string{"hold": `unknown field \"stagee\"`, "script": "script:1:", "nope": "no control route"} {
			_, body := open.do("POST", "/_fake/"+path, `{"stagee":"end"}`)
			contains(t, body, want)
		}
	})
}

func TestARemoteModelAnswersThroughItsHandler(t *testing.T) {
	onLines(t, func(t *testing.T, line int) {
		aborted := make(chan struct{})
		far := script.Handler(script.ModelFunc(func(ctx context.Context, request script.Request) ([]script.Step, error) {
			if text := request.Messages[len(request.Messages)-1].Text; text != "wait" {
				return []script.Step{{Text: strings.ToUpper(text)}}, nil
			}
			<-ctx.Done()
			close(aborted)
			return nil, ctx.Err()
		}))
		url, client := serveAside(t, far)
		f := start(t, line, fakeopencode.Options{Model: script.Remote{URL: url, Client: client}})
		f.prompt("shout")
		contains(t, f.ok("GET", "S/message", ""), "SHOUT")
		f.prompt("wait")
		f.abort()
		<-aborted
	})
}

func serveAside(t *testing.T, handler http.Handler) (string, *http.Client) {
	network, server := &pipenet.Network{}, &http.Server{Handler: handler}
	listener := must(network.Listen("tcp", "127.0.0.1:0"))
	go server.Serve(listener) //nolint:errcheck // It ends with the test.
	t.Cleanup(func() { server.Close() })
	return "http://" + listener.Addr().String(), &http.Client{Transport: &http.Transport{DialContext: network.Dial}}
}

func TestAPageThatPointsItsNameAtLoopbackCannotReadTheJournal(t *testing.T) {
	onLines(t, func(t *testing.T, line int) {
		f := serve(t, line, fakeopencode.Options{})
		for host, want := range map[string]int{"page.invalid:4096": 403, "localhost:4096": 200, "[::1]:4096": 200} {
			request, answer := f.request("GET", "/_fake/journal", ""), httptest.NewRecorder()
			request.Host = host
			f.Handler().ServeHTTP(answer, request)
			equal(t, host, answer.Code, want)
		}
	})
}

func TestNoSpellingOfAPathGetsPastThePassword(t *testing.T) {
	onLines(t, func(t *testing.T, line int) {
		f := serve(t, line, fakeopencode.Options{Password: "secret"})
		for _, path := range []string{"/api/session", "//api/session", "/x/../api/session", "/./api/session/"} {
			answer := httptest.NewRecorder()
			f.Handler().ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), "GET", f.URL()+path, nil))
			equal(t, path, answer.Code, http.StatusUnauthorized)
		}
	})
}

func TestResetForgetsWhatThePreviewHasSaved(t *testing.T) {
	onLines(t, func(t *testing.T, line int) {
		f := start(t, line, fakeopencode.Options{})
		requests := "/api/session/" + f.session + "/permission"
		f.ok("POST", requests, `{"id":"per_1","action":"read","resources":["a.env"],"save":["a.env"]}`)
		f.ok("POST", requests+"/per_1/reply", `{"reply":"always"}`)
		contains(t, f.ok("GET", "/api/permission/saved", ""), "a.env")
		check(f.Reset(t.Context()))
		equal(t, "saved", f.ok("GET", "/api/permission/saved", ""), `{"data":[]}`)
	}, 1)
}
