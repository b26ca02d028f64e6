package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// Scratch is a temporary folder.
type Scratch struct {
	Dir string
	// Lifeline keeps a guarded folder in place for as long as any process has it open. It may be nil.
	Lifeline *os.File

	janitor *exec.Cmd
}

// Unguarded makes a folder as [os.MkdirTemp] does.
func Unguarded(parent, pattern string) (*Scratch, error) {
	dir, err := os.MkdirTemp(parent, pattern)
	return &Scratch{Dir: dir}, err
}

// Guarded is [Unguarded] for a folder that goes even if this process is killed, where there is a shell to see to that.
func Guarded(parent, pattern string) (*Scratch, error) {
	s, err := Unguarded(parent, pattern)
	if err != nil || runtime.GOOS == "windows" {
		return s, err
	}
	watched, lifeline, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, Remove(s.Dir))
	}
	defer watched.Close()
	janitor := exec.Command("/bin/sh", "-c", `trap '' HUP INT TERM; read -r _; chmod -R u+rwx "$0"; rm -rf "$0"`, s.Dir)
	janitor.Stdin = watched
	if err := startKeeper(janitor); err != nil {
		return nil, errors.Join(err, lifeline.Close(), Remove(s.Dir))
	}
	s.Lifeline, s.janitor = lifeline, janitor
	return s, nil
}

// Remove removes the folder now.
func (s *Scratch) Remove() {
	_ = Remove(s.Dir)
	if s.janitor != nil {
		_ = s.janitor.Process.Kill()
		_ = s.janitor.Wait()
		_ = s.Lifeline.Close()
	}
}

// Remove removes a scratch folder, with the folders that a program has made read-only, as Go does its module cache.
func Remove(scratch string) error {
	if os.RemoveAll(scratch) == nil {
		return nil
	}
	_ = filepath.WalkDir(scratch, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) //nolint:gosec // a folder needs its x bit
		}
		return nil
	})
	return os.RemoveAll(scratch)
}
