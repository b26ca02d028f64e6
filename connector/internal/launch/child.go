package launch

import (
	"fmt"
	"os/exec"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/seatcheck/seatcheck/internal/exit"
	"github.com/seatcheck/seatcheck/internal/proctree"
)

// killGrace is how long a child has between SIGTERM and SIGKILL.
const killGrace = 3 * time.Second

// child is a process that has been started.
type child struct {
	command *exec.Cmd
	// exited is closed once the process is gone and has been cleaned up after.
	exited chan struct{}
}

// watch waits for a started command in the background, and then runs cleanUp.
func watch(command *exec.Cmd, cleanUp func()) *child {
	c := &child{command: command, exited: make(chan struct{})}
	go func() {
		defer close(c.exited)
		_ = command.Wait() // The outcome is in ProcessState.
		cleanUp()
	}()
	return c
}

func (c *child) pid() int { return c.command.Process.Pid }

// stop asks the process to end, kills it if it has not within the grace, and waits for it.
func (c *child) stop() {
	if isClosed(c.exited) {
		return
	}
	terminate(c.command)
	select {
	case <-c.exited:
	case <-time.After(killGrace):
		killTree(c.pid())
		<-c.exited
	}
}

// failure describes how an exited process ended. It is nil for exit code 0, and
// carries the process's own code, or 1 if a signal ended it.
func (c *child) failure(name string) error {
	state := c.command.ProcessState
	if state.Success() {
		return nil
	}
	return exit.With(max(state.ExitCode(), exit.Failed), fmt.Errorf("%s ended with %s", name, state))
}

// killTree kills a process and its descendants: OpenCode is often run through a wrapper.
func killTree(root int) {
	for _, pid := range append([]int{root}, proctree.Descendants(root)...) {
		_ = (&process.Process{Pid: int32(pid)}).Kill() // It may have ended meanwhile.
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
