package sandbox

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/creack/pty"
)

const (
	keeperName = "seatcheck-keeper"
	// goodbye tells a keeper that the harness lives on, and will remove the folder itself.
	goodbye = "."
	// outputPatience bounds the wait for a program's last words, as its children can keep the pipes open.
	// It is spent only if they do, and is long enough for a busy machine.
	outputPatience = 2 * time.Second
)

// Process is a program and all that it has started.
type Process struct {
	PID int

	keeper   *exec.Cmd
	terminal *os.File
	exited   chan struct{}
	code     int
	kill     func()
}

// Start runs a program until it ends or is killed. Its keeper reports the program's pid on one line and its exit code on the next.
func Start(command Command) (_ *Process, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	p := &Process{exited: make(chan struct{})}
	p.keeper = &exec.Cmd{Path: self, Args: append([]string{keeperName, command.Scratch}, command.Args...), Dir: command.Dir}
	p.keeper.Env = append([]string{}, command.Env...) // A nil Env would hand on this process's own.

	var ends pipes
	defer func() {
		closeAll(ends.theirs)
		if err != nil {
			closeAll(ends.ours)
		}
	}()
	reports, reporting := ends.fromKeeper()
	watching, lifeline := ends.toKeeper()
	p.keeper.ExtraFiles = []*os.File{watching, reporting}
	outputs := p.connect(&ends, command)
	if ends.err != nil {
		return nil, ends.err
	}
	if err := startKeeper(p.keeper); err != nil {
		return nil, err
	}
	closeAll(ends.theirs)

	lines := bufio.NewReader(reports)
	if p.PID, err = readNumber(lines); err != nil {
		_ = p.keeper.Wait()
		return nil, fmt.Errorf("cannot run %s: %w", command.Args[0], err)
	}
	go p.await(lines, outputs)
	p.kill = sync.OnceFunc(func() {
		_, _ = io.WriteString(lifeline, goodbye)
		_ = p.keeper.Wait()
		<-p.exited
		closeAll(ends.ours)
	})
	return p, nil
}

// connect gives the program a terminal or two pipes, and returns what to read into what.
func (p *Process) connect(ends *pipes, command Command) map[*os.File]io.Writer {
	if command.Terminal {
		var device *os.File
		p.terminal, device = ends.terminal()
		p.keeper.Stdin, p.keeper.Stdout, p.keeper.Stderr = device, device, device
		return map[*os.File]io.Writer{p.terminal: command.Stdout}
	}
	var stdout, stderr *os.File
	stdout, p.keeper.Stdout = ends.fromKeeper()
	stderr, p.keeper.Stderr = ends.fromKeeper()
	return map[*os.File]io.Writer{stdout: command.Stdout, stderr: command.Stderr}
}

func (p *Process) await(reports *bufio.Reader, outputs map[*os.File]io.Writer) {
	defer close(p.exited)
	drained := make(chan struct{}, len(outputs))
	for source, output := range outputs {
		go func() {
			drain(output, source)
			drained <- struct{}{}
		}()
	}
	var err error
	if p.code, err = readNumber(reports); err != nil {
		p.code = Signalled
	}
	patience := time.After(outputPatience)
	for range outputs {
		select {
		case <-drained:
		case <-patience:
			return
		}
	}
}

// readNumber reads one of the keeper's reports. Anything but a number is its error.
func readNumber(reports *bufio.Reader) (int, error) {
	line, err := reports.ReadString('\n')
	if err != nil {
		return 0, errors.New("its keeper ended without a word")
	}
	line = strings.TrimSpace(line)
	number, err := strconv.Atoi(line)
	if err != nil {
		return 0, errors.New(line)
	}
	return number, nil
}

// Signalled is the exit code of a program that a signal ended.
const Signalled = -1

// Exited is closed when the program itself has ended. What it started may live on.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Code is the exit code, once the program has ended.
func (p *Process) Code() int {
	<-p.exited
	return p.code
}

// Signal signals the program alone, unless it has ended.
func (p *Process) Signal(signal os.Signal) {
	p.Members().Where(func(m Member) bool { return m.PID == p.PID }).Signal(signal)
}

// Type sends keys to the program's terminal.
func (p *Process) Type(keys string) error {
	_, err := io.WriteString(p.terminal, keys)
	return err
}

// Members lists the live processes: the program, and all that it has started.
func (p *Process) Members() Members { return descendants(p.keeper.Process.Pid) }

// Kill ends the program and all that it has started, and waits for them.
func (p *Process) Kill() { p.kill() }

// pipes opens the files that a keeper shares with the harness, and keeps the first error.
type pipes struct {
	ours, theirs []*os.File
	err          error
}

func (p *pipes) add(ours, theirs *os.File, err error) {
	p.ours, p.theirs, p.err = append(p.ours, ours), append(p.theirs, theirs), errors.Join(p.err, err)
}

func (p *pipes) fromKeeper() (read, write *os.File) {
	read, write, err := os.Pipe()
	p.add(read, write, err)
	return read, write
}

func (p *pipes) toKeeper() (read, write *os.File) {
	read, write, err := os.Pipe()
	p.add(write, read, err)
	return read, write
}

func (p *pipes) terminal() (ours, device *os.File) {
	ours, device, err := pty.Open()
	if err == nil {
		err = pty.Setsize(device, &pty.Winsize{Rows: 40, Cols: 120})
	}
	p.add(ours, device, err)
	return ours, device
}

func closeAll(files []*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}
