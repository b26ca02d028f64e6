package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// Pipe is a FIFO: whoever reads it waits there until the scenario answers.
type Pipe struct {
	world *World
	path  string
	file  *os.File
}

// NewPipe makes a FIFO at path.
func (w *World) NewPipe(path string) *Pipe {
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	check(exec.CommandContext(w.ctx, "mkfifo", path).Run())
	return &Pipe{world: w, path: path}
}

// Reached reports whether a reader has come to the pipe.
func (p *Pipe) Reached() bool {
	if p.file == nil {
		// Without a reader this fails at once.
		if file, err := os.OpenFile(p.path, os.O_WRONLY|syscall.O_NONBLOCK, 0); err == nil {
			p.file = file
			p.world.Defer(func() { _ = file.Close() })
		}
	}
	return p.file != nil
}

// Answer gives a line to the reader, if one has come, and ends the file.
func (p *Pipe) Answer(line string) {
	if p.Reached() {
		_, _ = p.file.WriteString(line + "\n") // The reader may have been killed.
		_ = p.file.Close()
	}
}
