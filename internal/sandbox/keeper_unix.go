//go:build unix

package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"golang.org/x/term"
)

// The descriptors that a keeper gets beside the program's own three.
const (
	lifelineDescriptor = 3
	reportsDescriptor  = 4
)

// Any executable that links this package can be a keeper, a test binary too.
func init() {
	if len(os.Args) > 2 && os.Args[0] == keeperName {
		keep(os.Args[1], os.Args[2:])
		syscall.Exit(0) // os.Exit would spend a second in the race detector's hook.
	}
}

// startKeeper gives the keeper a session of its own, so that it outlives a Ctrl-C.
func startKeeper(keeper *exec.Cmd) error {
	keeper.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return keeper.Start()
}

func keep(scratch string, args []string) {
	syscall.CloseOnExec(lifelineDescriptor)
	syscall.CloseOnExec(reportsDescriptor)
	lifeline, reports := os.NewFile(lifelineDescriptor, "lifeline"), os.NewFile(reportsDescriptor, "reports")

	// A signal to every process that is named like the harness must leave the keeper to clean up.
	// Catching it, unlike ignoring it, is not handed on to the program.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)

	program := &exec.Cmd{Path: args[0], Args: args, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	program.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: term.IsTerminal(syscall.Stdin)}
	if err := errors.Join(adoptOrphans(), program.Start()); err != nil {
		fmt.Fprintln(reports, err)
		return
	}
	closeAll([]*os.File{os.Stdin, os.Stdout, os.Stderr})
	fmt.Fprintln(reports, program.Process.Pid)

	childless := make(chan struct{})
	go func() {
		defer close(childless)
		reap(program.Process.Pid, reports)
	}()
	n, _ := lifeline.Read(make([]byte, len(goodbye)))
	killAll(program.Process.Pid, childless)
	if harnessDied := n == 0; harnessDied {
		_ = Remove(scratch)
	}
}

// reap collects children, adopted ones too, until there is none.
func reap(program int, reports *os.File) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		if errors.Is(err, syscall.ECHILD) {
			return
		}
		if pid == program {
			fmt.Fprintln(reports, status.ExitStatus())
		}
	}
}

// killAll goes round again for processes that were forked while it looked.
func killAll(program int, childless <-chan struct{}) {
	const patience, pause = 10 * time.Second, 20 * time.Millisecond
	for giveUp := time.After(patience); ; {
		members := descendants(os.Getpid())
		// The group has the program's id, unless that has since been given to a stranger.
		running := slices.ContainsFunc(members, func(m Member) bool { return m.PID == program })
		if running || errors.Is(syscall.Kill(program, 0), syscall.ESRCH) {
			_ = syscall.Kill(-program, syscall.SIGKILL)
		}
		members.Signal(syscall.SIGKILL)
		select {
		case <-childless:
			return
		case <-giveUp:
			return
		case <-time.After(pause):
		}
	}
}

// FreezeSignal is the signal that suspends a process, or lets it go on.
func FreezeSignal(frozen bool) os.Signal {
	if frozen {
		return syscall.SIGSTOP
	}
	return syscall.SIGCONT
}
