package launch

import (
	"net"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// detach keeps a Ctrl-C from reaching the command before the seat has said goodbye.
func detach(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// terminate kills at once: Windows has no signal that asks.
func terminate(command *exec.Cmd) { killTree(command.Process.Pid) }

// sweep does nothing: Windows has no process group that outlives its leader.
func sweep(*exec.Cmd) {}

// startRecorded writes the record after the start, as Windows has no exec.
func startRecorded(command *exec.Cmd, record string) error {
	if err := command.Start(); err != nil {
		return err
	}
	err := os.WriteFile(record, []byte(strconv.Itoa(command.Process.Pid)+"\n"), 0o600)
	if err != nil {
		terminate(command)
		_ = command.Wait()
	}
	return err
}

// holdPort does nothing: a closed connection would keep the server out too.
func holdPort(net.Listener) error { return nil }
