package mcpx

import (
	"maps"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/connector/internal/host"
)

func TestEachLevelAddsToTheOneBefore(t *testing.T) {
	atDesk(t, 1, func(d *desk) {
		d.daemon("a")
		d.sessions = map[string]host.Session{
			"child":  {Parent: "parent", Title: "Help", Directory: "/src/repo/sub", Version: "1.2.2", Created: time.Now().Add(-time.Second)},
			"parent": {Parent: "unreadable"},
		}
		want := map[string]string{}
		expect := func(level string, added map[string]string) {
			maps.Copy(want, added)
			d.attach("MCPX_PLUGIN_ENV=" + level)
			d.Expect(d.variables(d.t.Context(), host.Shell{Session: "child", CallID: "c", Cwd: "/tmp"})).To(Equal(want))
		}
		expect("minimal", map[string]string{"MCPX_SESSION_ID": "child"})
		expect("standard", map[string]string{
			"MCPX_CALL_ID": "c", "MCPX_OPENCODE_CWD": "/tmp", "MCPX_OPENCODE_DIRECTORY": d.dir, "MCPX_OPENCODE_WORKTREE": "/src/repo",
			"MCPX_WORKTREE_NAME": "repo", "MCPX_PROJECT_ID": "prj", "MCPX_HARNESS": "opencode", "MCPX_HARNESS_VERSION": "1.2.3",
			"MCPX_HARNESS_PID": "42", "MCPX_HARNESS_STARTED": "2000-01-01T00:00:00.000Z", "MCPX_SHELL_SEQ": "1",
			"MCPX_DAEMON_ENDPOINT": "unix:///a.sock", "MCPX_TRACE_IDS": `[["session_id","child"],["call_id","c"],["worktree","/src/repo"]]`,
		})
		expect("full", map[string]string{
			"MCPX_PARENT_SESSION_ID": "parent", "MCPX_SESSION_TITLE": "Help", "MCPX_SESSION_DIRECTORY": "/src/repo/sub", "MCPX_SESSION_VERSION": "1.2.2",
			"MCPX_SESSION_DEPTH": "2", "MCPX_SESSION_CREATED": "1999-12-31T23:59:59.000Z", "MCPX_SESSION_AGE_MS": "1000",
			"MCPX_TRACE_IDS": `[["session_id","child"],["call_id","c"],["worktree","/src/repo"],["parent_session_id","parent"],["ancestry","parent","unreadable"]]`,
		})
	})
}

func TestOddSessions(t *testing.T) {
	atDesk(t, 1, func(d *desk) {
		d.sessions = map[string]host.Session{"loop": {Parent: "loop", Created: time.Now().Add(time.Hour)}}
		d.attach()
		d.Expect(d.variables(d.t.Context(), host.Shell{Session: "loop"})).To(And(HaveKeyWithValue("MCPX_SESSION_DEPTH", "16"), Not(HaveKey("MCPX_SESSION_AGE_MS"))))
		d.Expect(d.variables(d.t.Context(), host.Shell{})).To(And(HaveKeyWithValue("MCPX_SHELL_SEQ", "2"), Not(ContainElement("")), Not(HaveKey("MCPX_SESSION_ID"))))
	})
}

func TestLine2HasNothingThatVaries(t *testing.T) {
	atDesk(t, 2, func(d *desk) {
		d.attach()
		d.Expect(d.variables(d.t.Context(), host.Shell{Session: "ses"})).To(Equal(map[string]string{"MCPX_SESSION_ID": "ses", "MCPX_DIRECTORY": d.dir}))
	})
}
