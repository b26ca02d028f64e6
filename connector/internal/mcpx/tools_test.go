package mcpx

import (
	"net/http"
	"runtime"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// withBinary is the setting for an mcpx that runs a shell script.
func withBinary(d *desk, script string) string {
	if runtime.GOOS == "windows" {
		d.t.Skip("the stand-in for mcpx is a shell script")
	}
	return "MCPX_PLUGIN_BIN=" + d.write("mcpx", "#!/bin/sh\n"+script)
}

const echoArguments = `printf '%s' "$MCPX_SESSION_ID"; printf ' <%s>' "$@"`

func TestWithoutADaemonTheBinaryServes(t *testing.T) {
	atDesk(t, 1, func(d *desk) {
		d.attach(withBinary(d, echoArguments), "MCPX_PLUGIN_BIN_ARGS=-q")
		d.Expect(d.call("discover", "")).To(Equal("ses <-q> <ls>"))
		d.Expect(d.call("discover", `{"namespace":"a b"}`)).To(Equal("ses <-q> <types> <a b>"))
		d.Expect(d.call("exec", `{"source":"--x; $(y)"}`)).To(Equal("ses <-q> <exec> < --x; $(y)>"))
		d.Expect(d.call("observe", `{"what":"log","since":"15m"}`)).To(Equal("ses <-q> <log> <--limit> <40> <--since> <15m>"))
		d.Expect(d.call("observe", `{"what":"errors"}`)).To(Equal("ses <-q> <stats> <errors>"))
		d.Expect(d.call("discover", `{"namespace":"--help"}`)).Error().To(MatchError(ContainSubstring("cannot start with a dash")))
	})
}

func TestBackends(t *testing.T) {
	for backend, want := range map[string][2]string{
		"auto": {"serves no namespaces", "<exec>"},
		"v1":   {"serves no namespaces", "too old to run scripts"},
		"cli":  {"<ls>", "<exec>"},
	} {
		atDesk(t, 1, func(d *desk) {
			d.daemon("old").Handle("/v1/namespaces", answer("[]"))
			d.attach(withBinary(d, echoArguments), "MCPX_PLUGIN_BACKEND="+backend)
			d.Expect(d.call("discover", "")).To(ContainSubstring(want[0]))
			result, err := d.call("exec", `{"source":"1"}`)
			if err != nil {
				result = err.Error()
			}
			d.Expect(result).To(ContainSubstring(want[1]))
			if backend != "cli" {
				d.Expect(d.call("observe", `{"what":"log"}`)).Error().To(MatchError(ContainSubstring("answered 404")))
			}
		})
	}
}

func TestABinaryThatFailsOrFloods(t *testing.T) {
	atDesk(t, 1, func(d *desk) {
		d.attach(withBinary(d, `case $1 in ls) echo no config >&2; exit 2;; types) exec cat /dev/zero;; esac`), "PATH=/usr/bin:/bin")
		d.Expect(d.call("discover", "")).Error().To(MatchError(HaveSuffix("ls: exit status 2: no config")))
		d.Expect(d.call("discover", `{"namespace":"a"}`)).Error().To(MatchError(HaveSuffix("printed more than 8 MiB")))
	})
}

func TestADaemonThatFloodsOrRedirects(t *testing.T) {
	atDesk(t, 1, func(d *desk) {
		routes := d.daemon("a")
		routes.Handle("/v1/types", answer(strings.Repeat("x", maxReply+1)))
		routes.Handle("/v1/namespaces", http.RedirectHandler("/v1/health", http.StatusFound))
		d.attach()
		d.Expect(d.call("discover", `{"namespace":"a"}`)).Error().To(MatchError(HaveSuffix("is over 8 MiB")))
		d.Expect(d.call("discover", "")).Error().To(MatchError(HaveSuffix("answered 302: Found")))
		d.Expect(d.endpoint()).To(Equal("unix:///a.sock"), "a daemon that answers is kept")
	})
}

func TestAGuessIsAnnotatedUnlessThatIsOff(t *testing.T) {
	for annotate, want := range map[string]string{"on": "result: 1\n\n[mcpx: answered by unix:///a.sock, one of 2 daemons that could serve this directory]", "off": "result: 1"} {
		atDesk(t, 2, func(d *desk) {
			d.daemon("a").Handle("/v1/exec", answer(`{"result":1}`))
			d.daemon("b")
			d.attach("MCPX_PLUGIN_ANNOTATE=" + annotate)
			d.Expect(d.call("exec", `{"source":"1"}`)).To(Equal(want))
		})
	}
}

func TestRendering(t *testing.T) {
	g := NewWithT(t)
	g.Expect(renderRun([]byte(`{"emits":[],"logs":null,"stdout":"","exitCode":0}`))).To(Equal(noOutput))
	g.Expect(renderRun([]byte(`{"stdout":"hi\n","stdoutTruncated":true,"result":[],"emits":[1],"error":{"message":"x"},"timedOut":true,"exitCode":1}`))).To(Equal(
		"hi\n(the output was cut short)\nresult: []\nemits: [1]\nerror: {\"message\":\"x\"}\nThe script timed out.\nThe script exited with code 1."))
	g.Expect(renderNamespaces([]byte(`[{"namespace":"a","tools":2,"description":"two\nlines"},{"namespace":"b"}]`))).To(Equal("a (2 tools) two lines\nb (0 tools)"))
}

func TestStatusCountsServersAndDistinctSessions(t *testing.T) {
	atDesk(t, 1, func(d *desk) {
		d.daemon("a").Handle("/v1/status", answer(`{"version":"9","config":"/src/app/mcpx.json","servers":[
		{"live":2,"instances":[{"key":"x"},{"key":"y"}]},{"live":1,"instances":[{"key":"x"}]}]}`))
		d.attach()
		d.Expect(d.call("daemon_status", "")).To(Equal(
			"* 0 app: config /src/app/mcpx.json, target unix:///a.sock, started unknown, version 9, 2 servers, 3 live, 2 sessions\nIn use: unix:///a.sock (only)."))
	})
}
