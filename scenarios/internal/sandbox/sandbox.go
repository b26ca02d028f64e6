// Package sandbox runs programs that cannot be relied on to end, or to clean up.
//
// Each program runs under a keeper: this executable, started again under another
// name. The keeper adopts whatever the program forks and abandons. When the
// harness lets go of it, or dies, the keeper kills all of that, and in the second
// case removes the scratch folder too. A sandbox is no security boundary.
package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// Box is a scratch folder and the programs that were started in it.
type Box struct {
	// Dir has no symbolic link in it, so programs report the same path.
	Dir string

	mu        sync.Mutex
	processes []*Process
	closed    bool
}

// Command is a program to run.
type Command struct {
	// Args[0] is the path of the executable.
	Args []string
	// Env is the whole environment.
	Env []string
	Dir string
	// Terminal gives the program a terminal of its own. All its output is then Stdout.
	Terminal bool
}

// New creates an empty box.
func New() (*Box, error) {
	dir, err := os.MkdirTemp("", "seatcheck-")
	if err != nil {
		return nil, err
	}
	dir, err = filepath.EvalSymlinks(dir)
	return &Box{Dir: dir}, err
}

// Start runs a program until it ends or the box is closed.
func (b *Box) Start(command Command) (*Process, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return nil, errors.New("the sandbox is closed")
	}
	process, err := start(command, b.Dir)
	if err == nil {
		b.processes = append(b.processes, process)
	}
	return process, err
}

// Close kills everything that was started in the box, and removes its folder.
func (b *Box) Close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	for _, process := range b.processes {
		process.Kill()
	}
	return removeAll(b.Dir)
}

// removeAll also removes folders that a program made read-only.
func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
