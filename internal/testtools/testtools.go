// Package testtools finds the outside programs that this repository's tests run.
package testtools

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gofrs/flock"
)

// Root is the folder of the checkout.
func Root(tb testing.TB) string {
	tb.Helper()
	out, err := exec.CommandContext(tb.Context(), "go", "env", "GOMOD").Output()
	if err != nil {
		tb.Fatalf("go env GOMOD: %v", err)
	}
	return filepath.Dir(strings.TrimSpace(string(out)))
}

// Bun is the path of bun. Without it the test is skipped, or fails under CI.
func Bun(tb testing.TB) string {
	tb.Helper()
	path, err := exec.LookPath("bun")
	if err == nil {
		return path
	}
	const advice = "bun is not on PATH; `make test` installs it and runs this test too"
	if os.Getenv("CI") != "" {
		tb.Fatal(advice)
	}
	tb.Skip(advice)
	return ""
}

// OpenCode is the path of the real OpenCode of that version. Without it the test fails.
func OpenCode(tb testing.TB, version string) string {
	tb.Helper()
	path := filepath.Join(Root(tb), ".tools", "opencode-"+version, "node_modules", ".bin", "opencode")
	if _, err := os.Stat(path); err != nil {
		tb.Fatalf("OpenCode %s is not installed; run `make .tools/opencode-%[1]s`", version)
	}
	return path
}

// Build compiles the command of that name under cmd/ and returns its path.
// Tests share one copy, which the Go tool links again only after a change.
func Build(tb testing.TB, command string) string {
	tb.Helper()
	root := Root(tb)
	folder := filepath.Join(root, ".build")
	lock := flock.New(filepath.Join(folder, command+".lock"))
	if err := errors.Join(os.MkdirAll(folder, 0o750), lock.Lock()); err != nil {
		tb.Fatal(err)
	}
	defer func() { _ = lock.Unlock() }()

	path := filepath.Join(folder, command)
	build := exec.CommandContext(tb.Context(), "go", "build", "-ldflags=-s -w", "-o", path, "./cmd/"+command)
	build.Dir = root
	if out, err := build.CombinedOutput(); err != nil {
		tb.Fatalf("building %s: %v\n%s", command, err, out)
	}
	return path
}
