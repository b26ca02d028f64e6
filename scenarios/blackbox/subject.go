// Package blackbox runs any connector as a process, for the process and live
// tiers. It knows the connector only by Cotal's launch contract and a [Connector] file.
//
// Each seat gets a scratch HOME, and an `opencode` on its PATH: the fake, or real
// OpenCode with the rig as its model. The fake is this very executable, started
// again, so a test binary that imports the package needs nothing built.
package blackbox

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/seatcheck/seatcheck/internal/realopencode"
	"github.com/seatcheck/seatcheck/internal/sandbox"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

// scratchVariables keep a seat inside its folder, and on the tier's OpenCode.
var scratchVariables = []string{"HOME", "PATH", "TMPDIR"}

// subject starts a connector's seats as processes.
type subject struct {
	connector *Connector
	lines     []int
	// real holds real OpenCode by line. It is nil in the process tier.
	real map[int]string
}

// Start starts one seat.
func (s *subject) Start(_ context.Context, launch rig.Launch) (rig.Process, error) {
	if !slices.Contains(s.lines, launch.Line) {
		return nil, unsupported(fmt.Sprintf("needs OpenCode %d.x", launch.Line))
	}
	args, flagEnv, err := s.connector.invocation(launch)
	if err != nil {
		return nil, err
	}
	folders, err := makeFolders(launch.Dir)
	if err != nil {
		return nil, err
	}
	if s.connector.builtIn {
		if args[0], err = folders.link("seat", args[0]); err != nil {
			return nil, err
		}
	}
	closeHost, err := s.prepareHost(launch, folders)
	if err != nil {
		return nil, err
	}
	process, err := sandbox.Start(sandbox.Command{
		Args: args, Env: slices.Concat(s.environment(folders), launch.Environ, flagEnv),
		Dir: folders.project, Scratch: launch.Scratch,
		Stdout: launch.Stdout, Stderr: launch.Stderr, Terminal: launch.Terminal,
	})
	if err != nil {
		closeHost()
		return nil, err
	}
	return &seat{Process: process, closeHost: closeHost}, nil
}

// environment has none of this process's variables but PATH: no provider's key reaches a seat.
func (s *subject) environment(in folders) []string {
	env := append(realopencode.Environment(in.home),
		"PATH="+in.bin+string(os.PathListSeparator)+os.Getenv("PATH"), "TMPDIR="+in.temp, "TERM=xterm-256color")
	for _, name := range slices.Sorted(maps.Keys(s.connector.Env)) {
		env = append(env, name+"="+s.connector.Env[name])
	}
	return env
}

// folders are the parts of a seat's scratch folder.
type folders struct{ bin, home, project, temp string }

func makeFolders(dir string) (folders, error) {
	var problems []error
	create := func(name string) string {
		path := filepath.Join(dir, name)
		problems = append(problems, os.MkdirAll(path, 0o700))
		return path
	}
	made := folders{bin: create(rig.BinFolder), home: create(rig.HomeFolder), project: create(rig.ProjectFolder), temp: create("tmp")}
	return made, errors.Join(problems...)
}

// link puts an executable on the seat's PATH under a name.
func (f folders) link(name, executable string) (string, error) {
	path := filepath.Join(f.bin, name)
	if err := os.Symlink(executable, path); err != nil && !errors.Is(err, os.ErrExist) {
		return "", err
	}
	return path, nil
}

// seat is a running connector.
type seat struct {
	*sandbox.Process
	closeHost func()
}

func (s *seat) Terminate() { s.Signal(syscall.SIGTERM) }

func (s *seat) Wait() int { return s.Code() }

func (s *seat) Kill() {
	s.Process.Kill()
	s.closeHost()
}
