package explore

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/seatcheck/seatcheck/scenarios/internal/race"
)

// patience is the real time after which a job, which takes milliseconds, counts as hung.
const patience = time.Minute

// A run is a race as it was played, and its verdict.
type run struct {
	race race.Race
	verdict
}

// A worker is a process that plays one job at a time. A process can hold only
// one broker under virtual time, and a connector that panics takes it down.
type worker struct {
	// command runs [Serve].
	command []string

	process *exec.Cmd
	scratch string
	input   io.WriteCloser
	reports *json.Decoder
	stderr  bytes.Buffer
}

func (w *worker) start() (err error) {
	if w.scratch, err = scratchFolder(); err != nil {
		return err
	}
	process := exec.Command(w.command[0], w.command[1:]...)
	// With one thread, goroutines take their turns in the same order in every run.
	// Little of a worker's heap is live, so collecting less often costs few megabytes.
	process.Env = append(os.Environ(), "GOMAXPROCS=1", "GOGC=400", "TMPDIR="+w.scratch)
	w.stderr.Reset()
	process.Stderr = &w.stderr
	input, inputErr := process.StdinPipe()
	output, outputErr := process.StdoutPipe()
	if err := errors.Join(inputErr, outputErr, process.Start()); err != nil {
		return errors.Join(err, os.RemoveAll(w.scratch))
	}
	w.process, w.input, w.reports = process, input, json.NewDecoder(output)
	return nil
}

// scratchFolder is in memory where Linux offers that. A seat syncs its event log at every frame, and a disk would set the pace.
func scratchFolder() (string, error) {
	if dir, err := os.MkdirTemp("/dev/shm", "seatcheck-"); err == nil {
		return dir, nil
	}
	return os.MkdirTemp("", "seatcheck-")
}

// stop ends the process, if there is one, and returns what it printed.
func (w *worker) stop() string {
	if w.process == nil {
		return ""
	}
	_ = w.input.Close()
	_ = w.process.Process.Kill() // it holds nothing but its scratch folder
	_ = w.process.Wait()
	_ = os.RemoveAll(w.scratch)
	w.process = nil
	return w.stderr.String()
}

// do plays a job. If that kills the process or hangs it, the run has failed, and the next job gets a new process.
func (w *worker) do(j job) (run, error) {
	if w.process == nil {
		if err := w.start(); err != nil {
			return run{}, err
		}
	}
	process := w.process.Process
	watchdog := time.AfterFunc(patience, func() {
		if process.Signal(syscall.SIGQUIT) != nil { // which prints every goroutine
			_ = process.Kill()
		}
	})
	defer watchdog.Stop()
	_ = json.NewEncoder(w.input).Encode(j) // a dead process shows when it is read
	var played run
	for {
		var n news
		switch err := w.reports.Decode(&n); {
		case err != nil && played.race.Line == 0:
			return run{}, fmt.Errorf("a worker ended before it began its job: %w\n%s", err, w.stop())
		case err != nil:
			played.verdict = crash(w.stop())
			return played, nil
		case n.Begin != nil:
			played.race = *n.Begin
		case n.Move != nil:
			played.race.Moves = append(played.race.Moves, *n.Move)
		case n.Verdict != nil:
			played.verdict = *n.Verdict
			return played, nil
		}
	}
}

var causeOfDeath = regexp.MustCompile(`(panic: |fatal error: ).*`)

func crash(output string) verdict {
	reason := "the process died"
	if strings.HasPrefix(output, "SIGQUIT") {
		reason = "the run hung for " + patience.String()
	} else if cause := causeOfDeath.FindString(output); cause != "" {
		reason = cause
	}
	return verdict{Failures: []failure{{Reason: reason}}, Explanation: reason + "\n" + output}
}
