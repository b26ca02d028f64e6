//go:build unix

package fakeopencode

import (
	"os/exec"
	"syscall"
)

// cancelWithChildren makes the end of the command's context kill its whole group.
func cancelWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
