// Package sandbox runs programs that cannot be relied on to end, or to clean up.
//
// Each program runs under a keeper: this executable, started again under another
// name. The keeper adopts whatever the program forks and abandons. When the
// harness lets go of it, or dies, the keeper kills all of that, and in the second
// case removes the scratch folder too. A sandbox is no security boundary.
package sandbox

import (
	"io"
	"os"
	"syscall"
	"time"
)

// Command is a program to run.
type Command struct {
	// Args[0] is the path of the executable.
	Args []string
	// Env is the whole environment.
	Env []string
	Dir string
	// Scratch is a folder to remove if the harness dies.
	Scratch string

	Stdout, Stderr io.Writer
	// Terminal gives the program a terminal of its own. All its output then goes to Stdout.
	Terminal bool
}

// drain copies a program's output, and slows down a flood, which would starve the other programs.
func drain(to io.Writer, from io.Reader) {
	const allowance, portion, pause = 1 << 20, 32 << 10, 10 * time.Millisecond
	for _, err := io.CopyN(to, from, allowance); err == nil; _, err = io.CopyN(to, from, portion) {
		time.Sleep(pause)
	}
}

// WriteExecutable writes a script that may be run at once. It keeps this process
// from forking meanwhile: a child that inherits the open file makes it "busy".
func WriteExecutable(path, content string) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(path, []byte(content), 0o700)
}
