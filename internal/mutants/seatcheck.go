package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/seatcheck/seatcheck/scenarios/explore"
	"github.com/seatcheck/seatcheck/scenarios/rig"
	"github.com/seatcheck/seatcheck/scenarios/suite"
)

// runLimit ends a run that a mutant has hung.
const runLimit = 10 * time.Minute

// seatcheck is one build of the command, in a folder of its own. It carries its own connector.
type seatcheck struct{ dir string }

// build compiles seatcheck with the mutant in it, into a new folder under scratch.
func build(ctx context.Context, root, scratch string, m mutant) (seatcheck, error) {
	s := seatcheck{filepath.Join(scratch, m.name)}
	if err := os.Mkdir(s.dir, 0o700); err != nil {
		return s, err
	}
	overlay, err := m.writeOverlay(root, s.dir)
	if err != nil {
		return s, err
	}
	command := exec.CommandContext(ctx, "go", "build", "-overlay", overlay, "-buildvcs=false", "-ldflags=-s -w", "-o", s.dir, "./cmd/seatcheck")
	command.Dir = root
	if output, err := command.CombinedOutput(); err != nil {
		return s, fmt.Errorf("go build: %w\n%s", err, output)
	}
	return s, nil
}

func (s seatcheck) command(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, filepath.Join(s.dir, "seatcheck"), args...)
	command.Dir = s.dir
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) } // so that it ends its own children
	command.WaitDelay = 10 * time.Second
	return command
}

// report runs a subcommand and reads its JSON report, which says more than its exit code.
func (s seatcheck) report(ctx context.Context, into any, args ...string) error {
	limited, cancel := context.WithTimeout(ctx, runLimit)
	defer cancel()
	path := filepath.Join(s.dir, "report.json")
	defer func() { _ = os.Remove(path) }()
	output, ended := s.command(limited, append(args, "--json", path)...).CombinedOutput()
	report, err := os.ReadFile(path)
	if err != nil {
		return fmt.Errorf("seatcheck %v left no report: %w\n%s", args, errors.Join(ended, err), output)
	}
	return errors.Join(ctx.Err(), json.Unmarshal(report, into))
}

type verdict struct {
	Name   string
	Rules  []string
	Status suite.Status
}

// run plays the scenarios that match the patterns, and returns those that pass, or those that do not.
// A seat that never joins gives an error and not a failure, and that catches a mutant too.
func (s seatcheck) run(ctx context.Context, tier rig.Tier, passing bool, patterns ...string) ([]verdict, error) {
	var report struct{ Scenarios []verdict }
	err := s.report(ctx, &report, append([]string{"run", "--tier", string(tier)}, patterns...)...)
	var matching []verdict
	for _, v := range report.Scenarios {
		if v.Status != suite.Skipped && v.Status != suite.NotJudged && passing == (v.Status == suite.Passed) {
			matching = append(matching, v)
		}
	}
	return matching, err
}

// explore searches from nothing until the first finding.
func (s seatcheck) explore(ctx context.Context, limit time.Duration, seed string) (explore.Summary, error) {
	var summary explore.Summary
	err := s.report(ctx, &summary, "explore", "--for", limit.String(), "--seed", seed, "--max-races", "1", "--out", s.dir)
	return summary, err
}
