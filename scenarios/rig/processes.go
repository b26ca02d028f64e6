package rig

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/seatcheck/seatcheck/internal/sandbox"
	"github.com/seatcheck/seatcheck/scenarios/history"
)

// RealProcess is a seat in the process and live tiers.
type RealProcess interface {
	Process
	// Signal signals the connector's own process, and none that it started.
	Signal(os.Signal)
	// Members lists its live processes, those that it has abandoned too.
	Members() sandbox.Members
	// Type sends keys to a seat that has a terminal.
	Type(keys string) error
}

// Real is the seat's process. Only scenarios that need processes may ask for it.
func (s *Seat) Real() RealProcess {
	process, isReal := s.Process().(RealProcess)
	if !isReal {
		check(errors.New("the seat is no real process in this tier"))
	}
	return process
}

// Signal begins a stop with a signal to the connector's own process, and does not wait.
func (s *Seat) Signal(signal os.Signal) {
	s.world.Record(history.Entry{Kind: history.StopBegan, Seat: s.Name, Detail: "signal"})
	s.Real().Signal(signal)
}

// CommandLines lists the seat's live processes.
func (s *Seat) CommandLines() []string {
	var lines []string
	for _, member := range s.Real().Members() {
		lines = append(lines, strings.Join(member.Args, " "))
	}
	return lines
}

// AgentDir is where the launch contract puts the database and the pid records of the agent of that name.
func (s *Seat) AgentDir(name string) string { return filepath.Join(s.Dir, ".cotal", "opencode", name) }

// Twin describes another launch of the same agent, from the same folder.
func (s *Seat) Twin() *Seat {
	return s.world.AddSeat(SeatSpec{Line: s.Line, Env: map[string]string{"COTAL_NAME": s.Name, "COTAL_OPENCODE_HOME": s.Dir}})
}

// Bystander runs a shell script that is no seat, until the world closes. Args are its $0, $1 and so on.
func (w *World) Bystander(script string, args ...string) *sandbox.Process {
	process := must(sandbox.Start(sandbox.Command{
		Args: slices.Concat([]string{"/bin/sh", "-c", script}, args), Env: []string{"PATH=" + os.Getenv("PATH")},
		Dir: w.Dir, Scratch: w.Dir, Stdout: io.Discard, Stderr: io.Discard,
	}))
	w.Defer(process.Kill)
	return process
}

// Attach tells the rig where the host of a seat with a TUI is, as such a seat prints no [cotal-serve] line.
func (h *Host) Attach(url, session string) { h.current.Load().setPlace(url, session) }

// KillConnector kills the connector's own process and, unlike [Seat.Crash], nothing that it started.
func (s *Seat) KillConnector() {
	s.life.over.Store(true)
	s.world.Record(history.Entry{Kind: history.SeatCrashed, Seat: s.Name})
	s.Real().Signal(os.Kill)
	<-s.life.exited
}

// Freeze suspends the connector's own process, or lets it go on.
func (s *Seat) Freeze(frozen bool) { s.Real().Signal(sandbox.FreezeSignal(frozen)) }

// FreezeHost suspends the seat's server, or lets it go on.
func (s *Seat) FreezeHost(host Call, frozen bool) {
	entry := history.Entry{Kind: history.GateOpened, Seat: s.Name, Detail: "the host's process", Withheld: history.HostCalls}
	if frozen {
		entry.Kind = history.GateHeld
	}
	s.Host.frozen.Store(frozen)
	s.world.Record(entry)
	s.Real().Members().Where(func(m sandbox.Member) bool { return m.PID == host.PID }).Signal(sandbox.FreezeSignal(frozen))
}

// FillDisk keeps the connector's own process from writing to any file, or lets it again.
func (s *Seat) FillDisk(full bool) { check(sandbox.ForbidWrites(s.Real().Members()[0].PID, full)) }
