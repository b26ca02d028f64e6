package launch

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"
)

const (
	versionPatience = 30 * time.Second
	maxOutput       = 64 << 20
)

func probeVersion(ctx context.Context, binary string, env []string) (string, error) {
	return capture(ctx, versionPatience, binary, env, "--version")
}

// capture runs OpenCode to its end and returns what it printed.
func capture(ctx context.Context, patience time.Duration, name string, env []string, args ...string) (string, error) {
	binary, err := findBinary(name)
	if err != nil {
		return "", err
	}
	// OpenCode exits without waiting for a pipe to drain, which cuts a long listing short.
	stdout, err := os.CreateTemp("", "seat-output-")
	if err != nil {
		return "", err
	}
	defer os.Remove(stdout.Name())
	defer stdout.Close()

	var stderr tail
	command := exec.Command(binary, args...)
	command.Env, command.Stdout, command.Stderr, command.WaitDelay = env, stdout, &stderr, outputPatience
	detach(command)
	called := "`" + strings.Join(command.Args, " ") + "`"
	if err := command.Start(); err != nil {
		return "", fmt.Errorf("cannot run %s: %w", called, err)
	}
	running := watch(command, func() { sweep(command) })
	defer running.stop()

	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case <-time.After(patience):
		return "", fmt.Errorf("%s did not finish within %s; check that it runs by itself", called, patience)
	case <-running.exited:
	}
	if err := running.failure(called); err != nil {
		// The exit code is the probe's, not the seat's, so it is not passed on.
		return "", fmt.Errorf("%s%s", err.Error(), stderr.quote())
	}
	printed, err := io.ReadAll(io.NewSectionReader(stdout, 0, maxOutput))
	return string(printed), err
}

// tail keeps the end of a child's output, to explain its failure.
type tail struct{ text []byte }

func (t *tail) Write(more []byte) (int, error) {
	const size = 2 << 10
	t.text = append(t.text, more...)
	t.text = t.text[max(len(t.text)-size, 0):]
	return len(more), nil
}

func (t *tail) quote() string {
	if text := strings.TrimSpace(string(t.text)); text != "" {
		return ", and said:\n" + text
	}
	return ""
}
