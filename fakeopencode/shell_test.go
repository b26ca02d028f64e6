//go:build unix

package fakeopencode

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestARealCommandGetsOnlyItsOwnEnvironment(t *testing.T) {
	t.Setenv("OUTER", "leaked")
	output, exit := new(Server).runCommand(t.Context(), Command{Line: `echo "[$OUTER]" >&2; exit 3`, Dir: t.TempDir()})
	if output != "[]\n" || exit != 3 {
		t.Errorf("got %q and exit %d", output, exit)
	}
}

func TestAnAbortEndsACommandsChildrenToo(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go new(Server).runCommand(ctx, Command{Line: "(sleep 5; echo survived) > pipe & wait", Dir: filepath.Dir(pipe), Env: map[string]string{"PATH": os.Getenv("PATH")}})
	reader, err := os.Open(pipe) // It opens once the child runs.
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	cancel()
	if said, _ := io.ReadAll(reader); len(said) > 0 {
		t.Errorf("the child said %q", said)
	}
}
