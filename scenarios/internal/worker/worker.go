// Package worker runs jobs under virtual time in child processes. A process can
// hold only one broker that way, and a connector that panics takes it down.
package worker

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"time"
)

// patience is the real time after which a job, which takes milliseconds, counts as hung.
const patience = time.Minute

// A Worker sends one Job at a time to its process as JSON, and reads back News in the same way.
type Worker[Job, News any] struct {
	Command []string

	process *exec.Cmd
	scratch string
	input   io.WriteCloser
	news    *json.Decoder
	stderr  bytes.Buffer
}

// A Death is the end of a process in the middle of a job.
type Death struct{ Cause, Output string }

func (d *Death) Error() string { return d.Cause + "\n" + d.Output }

// Do sends a job, and calls hear with the news of it until that returns true. If the
// job kills the process or hangs it, the error is a *[Death], and the next job gets a new process.
func (w *Worker[Job, News]) Do(job Job, hear func(News) (done bool)) error {
	if !w.Running() {
		if err := w.start(); err != nil {
			return err
		}
	}
	process := w.process.Process
	watchdog := time.AfterFunc(patience, func() {
		if process.Signal(syscall.SIGQUIT) != nil { // which prints every goroutine
			_ = process.Kill()
		}
	})
	defer watchdog.Stop()
	_ = json.NewEncoder(w.input).Encode(job) // a dead process shows when it is read
	for {
		var news News
		if w.news.Decode(&news) != nil {
			w.Stop()
			return death(w.stderr.String())
		}
		if hear(news) {
			return nil
		}
	}
}

// Running reports whether the process outlived the last job.
func (w *Worker[Job, News]) Running() bool { return w.process != nil }

// Stop ends the process, if there is one.
func (w *Worker[Job, News]) Stop() {
	if !w.Running() {
		return
	}
	_ = w.input.Close()
	_ = w.process.Process.Kill() // it holds nothing but its scratch folder
	_ = w.process.Wait()
	_ = os.RemoveAll(w.scratch)
	w.process = nil
}

func (w *Worker[Job, News]) start() (err error) {
	if w.scratch, err = ScratchFolder(); err != nil {
		return err
	}
	process := exec.Command(w.Command[0], w.Command[1:]...)
	process.Env = append(os.Environ(), "GOMAXPROCS=1", "TMPDIR="+w.scratch)
	w.stderr.Reset()
	process.Stderr = &w.stderr
	input, inputErr := process.StdinPipe()
	output, outputErr := process.StdoutPipe()
	if err := errors.Join(inputErr, outputErr, process.Start()); err != nil {
		return errors.Join(err, os.RemoveAll(w.scratch))
	}
	w.process, w.input, w.news = process, input, json.NewDecoder(output)
	return nil
}

// ScratchFolder makes a worker's temporary folder, in memory where Linux offers that.
// A seat syncs its event log at every frame, and a disk would set the pace.
func ScratchFolder() (string, error) {
	if dir, err := os.MkdirTemp("/dev/shm", "seatcheck-"); err == nil {
		return dir, nil
	}
	return os.MkdirTemp("", "seatcheck-")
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
