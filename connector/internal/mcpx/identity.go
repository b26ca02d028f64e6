package mcpx

import (
	"context"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/host"
)

const (
	sessionVariable = "MCPX_SESSION_ID"
	// maxLookups bounds the walk up a session's parents.
	maxLookups = 16
)

// variables tells a shell command whose it is. It never sets MCPX_SOCKET, which
// also moves where a new daemon binds, nor MCPX_SESSION, which means something else.
func (m *Integration) variables(ctx context.Context, shell host.Shell) map[string]string {
	variables := map[string]string{sessionVariable: shell.Session}
	if m.config.env != minimal {
		variables["MCPX_DAEMON_ENDPOINT"] = string(m.finder.current(ctx).target)
		if m.host.Line() == 1 {
			m.describeCommand(ctx, shell, variables)
		} else {
			// All of a session's commands share this environment, so nothing in it may vary.
			variables["MCPX_DIRECTORY"] = m.host.Project().Directory
		}
	}
	maps.DeleteFunc(variables, func(_, value string) bool { return value == "" })
	return variables
}

func (m *Integration) describeCommand(ctx context.Context, shell host.Shell, variables map[string]string) {
	project := m.host.Project()
	maps.Copy(variables, map[string]string{
		"MCPX_CALL_ID":            shell.CallID,
		"MCPX_OPENCODE_CWD":       shell.Cwd,
		"MCPX_OPENCODE_DIRECTORY": project.Directory,
		"MCPX_OPENCODE_WORKTREE":  project.Worktree,
		"MCPX_PROJECT_ID":         project.ID,
		"MCPX_HARNESS":            "opencode",
		"MCPX_HARNESS_VERSION":    m.host.Version(),
		"MCPX_HARNESS_STARTED":    isoTime(m.started),
		"MCPX_SHELL_SEQ":          strconv.FormatInt(m.commands.Add(1), 10),
	})
	// Outside a repository the worktree is the root, which has no name.
	if filepath.Dir(project.Worktree) != project.Worktree && project.Worktree != "" {
		variables["MCPX_WORKTREE_NAME"] = filepath.Base(project.Worktree)
	}
	if project.PID != 0 {
		variables["MCPX_HARNESS_PID"] = strconv.Itoa(project.PID)
	}

	trace := [][]string{{"session_id", shell.Session}, {"call_id", shell.CallID}, {"worktree", project.Worktree}}
	if m.config.env == full && shell.Session != "" {
		if ancestors := m.describeSession(ctx, shell.Session, variables); len(ancestors) > 0 {
			trace = append(trace, []string{"parent_session_id", ancestors[0]}, append([]string{"ancestry"}, ancestors...))
		}
	}
	encoded, _ := json.Marshal(slices.DeleteFunc(trace, func(entry []string) bool { return entry[1] == "" })) // strings always encode
	variables["MCPX_TRACE_IDS"] = string(encoded)
}

// describeSession returns the session's ancestors, nearest first. A lookup that fails only ends the walk.
func (m *Integration) describeSession(ctx context.Context, id string, variables map[string]string) (ancestors []string) {
	session, err := m.host.Session(ctx, id)
	if err != nil {
		return nil
	}
	for parent := session.Parent; parent != ""; {
		if ancestors = append(ancestors, parent); len(ancestors) == maxLookups {
			break
		}
		above, _ := m.host.Session(ctx, parent)
		parent = above.Parent
	}
	maps.Copy(variables, map[string]string{
		"MCPX_PARENT_SESSION_ID": session.Parent,
		"MCPX_SESSION_TITLE":     session.Title,
		"MCPX_SESSION_DIRECTORY": session.Directory,
		"MCPX_SESSION_VERSION":   session.Version,
		"MCPX_SESSION_DEPTH":     strconv.Itoa(len(ancestors)),
		"MCPX_SESSION_CREATED":   isoTime(session.Created),
	})
	if age := time.Since(session.Created); age >= 0 {
		variables["MCPX_SESSION_AGE_MS"] = strconv.FormatInt(age.Milliseconds(), 10)
	}
	return ancestors
}
