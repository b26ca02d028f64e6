package pool

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/seatcheck/seatcheck/internal/sandbox"
)

// patience is the real time after which a job, which takes milliseconds, counts as hung.
const patience = time.Minute

// A Process is sent one Job at a time as JSON, and answers with News in the same way.
type Process[Job, News any] struct {
	Command []string

	child   *exec.Cmd
	scratch *sandbox.Scratch
	input   io.WriteCloser
	news    *json.Decoder
	stderr  bytes.Buffer
}

// A Death is the end of a process in the middle of a job.
type Death struct{ Cause, Output string }

func (d *Death) Error() string { return d.Cause + "\n" + d.Output }

// Do sends a job, and calls hear with the news of it until that returns true. If the
// job kills the process or hangs it, the error is a *[Death], and the next job gets a new process.
// The end of ctx kills it too.
func (p *Process[Job, News]) Do(ctx context.Context, job Job, hear func(News) (done bool)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if !p.Running() {
		if err := p.start(); err != nil {
			return err
		}
	}
	process := p.child.Process
	watchdog := time.AfterFunc(patience, func() {
		if process.Signal(syscall.SIGQUIT) != nil { // which prints every goroutine
			_ = process.Kill()
		}
	})
	defer watchdog.Stop()
	defer context.AfterFunc(ctx, func() { _ = process.Kill() })()
	_ = json.NewEncoder(p.input).Encode(job) // a dead process shows when it is read
	for {
		var news News
		if p.news.Decode(&news) != nil {
			p.Stop()
			return death(p.stderr.String())
		}
		if hear(news) {
			return nil
		}
	}
}

// Running reports whether the process outlived the last job.
func (p *Process[Job, News]) Running() bool { return p.child != nil }

// Stop ends the process, if there is one.
func (p *Process[Job, News]) Stop() {
	if !p.Running() {
		return
	}
	_ = p.input.Close()
	_ = p.child.Process.Kill() // it holds nothing but its scratch folder
	_ = p.child.Wait()
	p.scratch.Remove()
	p.child = nil
}

func (p *Process[Job, News]) start() (err error) {
	if p.scratch, err = ScratchFolder(); err != nil {
		return err
	}
	process := exec.Command(p.Command[0], p.Command[1:]...)
	process.Env = append(os.Environ(), "GOMAXPROCS=1", "TMPDIR="+p.scratch.Dir)
	if p.scratch.Lifeline != nil {
		process.ExtraFiles = []*os.File{p.scratch.Lifeline} // so that the folder outlasts the child too
	}
	p.stderr.Reset()
	process.Stderr = &p.stderr
	input, inputErr := process.StdinPipe()
	output, outputErr := process.StdoutPipe()
	if err := errors.Join(inputErr, outputErr, process.Start()); err != nil {
		p.scratch.Remove()
		return err
	}
	p.child, p.input, p.news = process, input, json.NewDecoder(output)
	return nil
}

// ScratchFolder makes a worker's temporary folder, in memory where Linux offers that.
// A seat syncs its event log at every frame, and a disk would set the pace.
func ScratchFolder() (*sandbox.Scratch, error) {
	if scratch, err := sandbox.Guarded("/dev/shm", "seatcheck-"); err == nil {
		return scratch, nil
	}
	return sandbox.Guarded("", "seatcheck-")
}

var lastWords = regexp.MustCompile(`(panic: |fatal error: ).*`)

func death(output string) *Death {
	d := &Death{Cause: "the process died", Output: output}
	if strings.HasPrefix(output, "SIGQUIT") {
		d.Cause = "the run hung for " + patience.String()
	} else if cause := lastWords.FindString(output); cause != "" {
		d.Cause = cause
	}
	return d
}
