package mcpx

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"
)

const (
	statusTimeout = 5 * time.Second
	// pipeGrace is how long a daemon that the binary started may keep its output open.
	pipeGrace = time.Second
)

// binary is the mcpx command. Without a path nothing is ever started.
type binary struct {
	path      string
	args, env []string
	directory string
}

// run returns what the command printed, also when it failed.
func (b binary) run(ctx context.Context, session string, args ...string) ([]byte, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stdout, stderr := capped{overflow: cancel}, capped{overflow: cancel}
	command := exec.CommandContext(ctx, b.path, slices.Concat(b.args, args)...)
	command.Dir, command.Stdout, command.Stderr, command.WaitDelay = b.directory, &stdout, &stderr, pipeGrace
	command.Env = append(slices.Clone(b.env), sessionVariable+"="+session)

	err := command.Run()
	switch {
	case stdout.full || stderr.full:
		return nil, fmt.Errorf("%s printed more than %d MiB", b.path, maxReply>>20)
	case err != nil && (command.ProcessState == nil || !command.ProcessState.Success()):
		said := cmp.Or(string(stderr.content), string(stdout.content), "no output")
		return stdout.content, fmt.Errorf("%s %s: %w: %s", b.path, args[0], err, strings.TrimSpace(said))
	}
	return stdout.content, nil
}

// runningDaemon asks the binary which daemon serves the directory.
func (b binary) runningDaemon(ctx context.Context) target {
	if b.path == "" {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	output, _ := b.run(ctx, "", "--json", "status") // its exit status says nothing that its output does not
	return parseStatus(output)
}

// parseStatus skips whatever a wrapper printed around the JSON.
func parseStatus(output []byte) target {
	var status runningAt
	start := bytes.IndexByte(output, '{')
	if start < 0 || json.NewDecoder(bytes.NewReader(output[start:])).Decode(&status) != nil {
		return ""
	}
	return status.target()
}

// capped collects output up to maxReply, and reports the first byte too many.
type capped struct {
	content  []byte
	full     bool
	overflow func()
}

func (c *capped) Write(p []byte) (int, error) {
	if c.full = c.full || len(c.content)+len(p) > maxReply; c.full {
		c.overflow()
	} else {
		c.content = append(c.content, p...)
	}
	return len(p), nil
}
