package mcpx

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	_ "github.com/seatcheck/seatcheck/internal/seeded"
)

func TestTargets(t *testing.T) {
	for written, want := range map[string]target{
		"": "", "/run/a.sock": "unix:///run/a.sock", "unix:///run/a.sock": "unix:///run/a.sock", "a.sock": "unix://a.sock",
		"http://127.0.0.1:9/": "http://127.0.0.1:9", "HTTPS://localhost:9": "https://localhost:9",
	} {
		NewWithT(t).Expect(parseTarget(written)).To(Equal(want))
	}
	NewWithT(t).Expect(target("http://me:secret@localhost:9").String()).NotTo(ContainSubstring("secret"))
}

func FuzzParsers(f *testing.F) {
	for _, seed := range []string{"unix://a", "http://h:1//", "http:///", `note {"running":true,"socket":"/a"} more`, `{"result":"x","error":{}}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		g := NewWithT(t)
		// A target is stored and handed on as text, and read again.
		for _, parsed := range []target{parseTarget(text), parseStatus([]byte(text))} {
			g.Expect(parseTarget(string(parsed))).To(Equal(parsed))
		}
		if rendered, err := renderRun([]byte(text)); err == nil {
			g.Expect(rendered).NotTo(BeEmpty())
		}
	})
}

func TestRankDoesNotDependOnTheOrderFound(t *testing.T) {
	now := time.Now()
	want := []candidate{
		{target: "z", configPath: "/src/app/mcpx.json", startedAt: now.Add(-time.Minute)},
		{target: "y", configPath: "/src/mcpx.json", startedAt: now.Add(-time.Hour)},
		{target: "x", configPath: "/src/ap/mcpx.json", startedAt: now},
		{target: "w", configPath: "/src/app/sub/mcpx.json", servers: 2},
		{target: "a", servers: 1},
		{target: "b", servers: 1},
	}
	rapid.Check(t, func(t *rapid.T) {
		found := slices.Clone(rapid.Permutation(want).Draw(t, "order"))
		rank(found, "/src/app")
		NewWithT(t).Expect(found).To(Equal(want))
	})
}

func TestWhereDaemonsAreLookedFor(t *testing.T) {
	atDesk(t, 1, func(d *desk) {
		stray := d.write("h[1]/.local/state/mcpx/b.sock", "")
		d.write("h[1]/.local/state/mcpx/daemon-1.json", "\ufeff{\r\n\"socket\": \"/a.sock\", \"startedAt\": \"soon\"\r\n}\r\n")
		d.write("h[1]/.local/state/mcpx/daemon-2.json", `{"socket":"/a.sock"}`)
		d.write("h[1]/.local/state/mcpx/daemon-3.json", `{"endpoint":"http://127.0.0.1:9"}`)
		d.write("h[1]/.local/state/mcpx/daemon.json", fmt.Sprintf(`{"socket":%q}`, stray))
		d.write("h[1]/.local/state/mcpx/other.json", `{"socket":"/c.sock"}`)
		want := []any{Equal(target("unix:///a.sock")), Equal(parseTarget(stray))}
		if runtime.GOOS != "windows" {
			want = append(want, Equal(parseTarget(d.write(fmt.Sprintf("mcpx-%d/t.sock", os.Getuid()), ""))), Equal(parseTarget(d.write("run/mcpx/r.sock", ""))))
		}
		// Only root can give a file away.
		if foreign := d.write("run/mcpx/foreign.sock", ""); os.Chown(foreign, os.Getuid()+1, -1) != nil {
			d.Expect(os.Remove(foreign)).To(Succeed())
		}
		c, _ := loadConfig([]string{"HOME=" + filepath.Join(d.dir, "h[1]"), "TMPDIR=" + d.dir, "XDG_RUNTIME_DIR=" + filepath.Join(d.dir, "run")})
		var found []target
		for _, daemon := range c.announced() {
			found = append(found, daemon.target)
		}
		d.Expect(found).To(HaveExactElements(want...))

		c.stateHome = "/state"
		d.Expect(c.stateFolder()).To(Equal(filepath.Join("/state", "mcpx")))
	})
}

func TestTheFirstAnswerEndsResolving(t *testing.T) {
	for _, first := range []string{`{"running":false,"socket":"/b.sock"}`, `{"running":true,"socket":"/elsewhere.sock"}`} {
		atDesk(t, 1, func(d *desk) {
			d.daemon("a").Handle("/v1/resolve", answer(first))
			d.daemon("b").Handle("/v1/resolve", answer(`{"running":true,"socket":"/b.sock"}`))
			d.attach()
			d.Expect(d.endpoint()).To(Equal("unix:///a.sock"))
			d.Expect(d.call("daemon_forget", "")).To(ContainSubstring("(guess). 2 daemons are running"))
			synctest.Wait()
			d.Expect(d.toasts).To(HaveLen(1))
		})
	}
}

func TestADaemonThatDoesNotResolveInTimeIsPassedOver(t *testing.T) {
	atDesk(t, 1, func(d *desk) {
		began := time.Now()
		d.daemon("a").HandleFunc("/v1/resolve", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
		d.daemon("b").Handle("/v1/resolve", answer(`{"running":true,"socket":"/b.sock"}`))
		d.attach()
		d.Expect(d.endpoint()).To(Equal("unix:///b.sock"))
		d.Expect(time.Since(began)).To(Equal(resolveTimeout))
	})
}

func TestADeadExplicitDaemonIsWarnedOfAndKept(t *testing.T) {
	atDesk(t, 1, func(d *desk) {
		d.daemon("a")
		d.attach("MCPX_DAEMON_ENDPOINT=/dead.sock", "MCPX_ENDPOINT=/a.sock", "MCPX_PLUGIN_HEADLESS=1")
		d.Expect(d.call("daemon_select", `{"candidate":0}`)).To(HavePrefix("Nothing was changed"))
		d.Expect(d.call("daemon_status", "")).To(And(ContainSubstring("  0 unix:///a.sock"), ContainSubstring("In use: unix:///dead.sock (explicit)")))
		synctest.Wait()
		d.Expect(d.logged.String()).To(ContainSubstring("is not healthy"))
		d.Expect(d.toasts).To(BeEmpty())
	})
}
