//go:build unix

package launch

import (
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"syscall"
)

// detach gives a command a session of its own. A Ctrl-C then reaches the seat
// alone, which says goodbye first, and the command's helpers can be ended with it.
func detach(command *exec.Cmd) { command.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

func terminate(command *exec.Cmd) {
	if command.SysProcAttr == nil {
		_ = command.Process.Signal(syscall.SIGTERM)
		return
	}
	_ = syscall.Kill(-command.Process.Pid, syscall.SIGTERM)
}

// sweep kills what a detached command left running.
func sweep(command *exec.Cmd) { _ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }

// recordThenExec writes the shell's pid, which exec then hands to the server.
// Closing descriptor 3 tells the launcher that the record is there.
const recordThenExec = `echo $$ >"$0" && exec "$@" 3>&-`

// startRecorded starts a command whose process writes its own record first, so
// that there is no moment at which a server runs without one.
func startRecorded(command *exec.Cmd, record string) error {
	written, writing, err := os.Pipe()
	if err != nil {
		return err
	}
	defer written.Close()
	command.Args = append([]string{"sh", "-c", recordThenExec, record}, command.Args...)
	command.Path = "/bin/sh"
	command.ExtraFiles = []*os.File{writing}
	err = command.Start()
	_ = writing.Close()
	_, _ = io.Copy(io.Discard, written)
	return err
}

// holdPort leaves a closed connection on the listener's port. For a minute the
// system then gives that port to nobody who asks for a free one, while a server
// that names it can still bind it.
func holdPort(listener net.Listener) error {
	client, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		return err
	}
	accepted, err := listener.Accept()
	if err == nil {
		err = accepted.Close()
	}
	return errors.Join(err, client.Close())
}
