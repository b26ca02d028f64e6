package mcpx

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"
)

const resolveTimeout = 2 * time.Second

// reason names the rung of the ladder that chose a daemon.
type reason string

const (
	explicit   reason = "explicit"
	remembered reason = "remembered"
	only       reason = "only"
	resolved   reason = "resolved"
	fromBinary reason = "cli"
	guess      reason = "guess"
	none       reason = "none"
)

// A finding is the outcome of one search.
type finding struct {
	candidate
	reason reason
	// matches counts the live daemons that a guess was made among.
	matches int
	warning string
}

// ladder searches for the daemon that serves one directory.
type ladder struct {
	config    config
	directory string
	client    client
	binary    binary
}

// pinned is the daemon that a variable names, if one does.
func (l ladder) pinned() target {
	return parseTarget(cmp.Or(l.config.daemonEndpoint, l.config.endpoint, l.config.socket))
}

// climb tries each rung in turn, and never fails. recall gives a remembered daemon that is healthy.
func (l ladder) climb(ctx context.Context, recall func(context.Context) target) finding {
	chosen := func(daemon target, why reason) finding {
		return finding{candidate: candidate{target: daemon}, reason: why}
	}
	if daemon := l.pinned(); daemon != "" {
		found := chosen(daemon, explicit)
		if err := l.client.check(ctx, daemon); err != nil {
			found.warning = fmt.Sprintf("the daemon that the environment names is not healthy, and no other will be tried: %v", err)
		}
		return found
	}
	if daemon := recall(ctx); daemon != "" {
		return chosen(daemon, remembered)
	}
	alive := l.survey(ctx)
	if len(alive) == 1 {
		return chosen(alive[0].target, only)
	}
	if daemon := l.resolve(ctx, alive); daemon != "" {
		return chosen(daemon, resolved)
	}
	if daemon := l.binary.runningDaemon(ctx); daemon != "" {
		return chosen(daemon, fromBinary)
	}
	if len(alive) == 0 {
		return chosen("", none)
	}
	warning := fmt.Sprintf("%d daemons are running and none claims this directory; using %s", len(alive), alive[0].label())
	return finding{candidate: alive[0], reason: guess, matches: len(alive), warning: warning}
}

// survey ranks the live daemons among those announced and the others given.
func (l ladder) survey(ctx context.Context, others ...target) []candidate {
	candidates := l.config.announced()
	for _, other := range others {
		if other != "" && indexOf(candidates, other) < 0 {
			candidates = append(candidates, candidate{target: other})
		}
	}
	candidates = l.client.alive(ctx, candidates)
	rank(candidates, l.directory)
	return candidates
}

// runningAt is how both a daemon and the binary say who serves a directory.
type runningAt struct {
	Running bool
	Socket  string
}

func (r runningAt) target() target {
	if !r.Running {
		return ""
	}
	return parseTarget(r.Socket)
}

// resolve asks whose directory this is. Every daemon works that out in the
// same way, so the first answer stands even if it is of no use.
func (l ladder) resolve(ctx context.Context, alive []candidate) target {
	var answer runningAt
	answers := func(asked candidate) bool {
		return l.client.get(ctx, asked.target, withQuery("/v1/resolve", "dir", l.directory), resolveTimeout, &answer) == nil
	}
	if slices.ContainsFunc(alive, answers) && indexOf(alive, answer.target()) >= 0 {
		return answer.target()
	}
	return ""
}
