// Command mutants shows that the suite bites. It builds seatcheck once with each
// bug in fixtures/mutants, and prints which scenarios catch it and whether the
// explorer finds it unaided. Run it at the top of the checkout.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/seatcheck/seatcheck/internal/exit"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

func main() {
	var t trial
	command := &cobra.Command{
		Use:   "mutants [NAME...]",
		Short: "Check that the scenarios and the explorer catch known bugs",
		RunE: func(command *cobra.Command, names []string) error {
			ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
			defer stop()
			t.out = command.OutOrStdout()
			return t.run(ctx, names)
		},
	}
	command.Flags().DurationVar(&t.exploreFor, "for", time.Minute, "how long the explorer may search for each; 0 leaves it out")
	command.Flags().StringVar(&t.seed, "seed", "1", "the explorer's seed")
	os.Exit(exit.Run(command, os.Args[1:]))
}

// A trial tries mutants one after another, and counts what is caught.
type trial struct {
	exploreFor time.Duration
	seed       string
	out        io.Writer

	root, scratch string
	// healthy has no mutant. A failure counts only if it does not fail too.
	healthy seatcheck

	caught, sought, found int
}

func (t *trial) run(ctx context.Context, names []string) (err error) {
	if t.root, err = os.Getwd(); err != nil {
		return exit.Usage(err)
	}
	mutants, err := chosen(t.root, names)
	if err != nil {
		return exit.Usage(err)
	}
	if t.scratch, err = os.MkdirTemp("", "seatcheck-mutants-"); err != nil {
		return exit.Usage(err)
	}
	defer func() { _ = os.RemoveAll(t.scratch) }()
	if t.healthy, err = build(ctx, t.root, t.scratch, mutant{name: "healthy"}); err != nil {
		return exit.Usage(err)
	}
	for _, m := range mutants {
		fmt.Fprintf(t.out, "%s (%s)\n", m.name, m.rule)
		if m.breaksInvariant && t.exploreFor > 0 {
			t.sought++
		}
		if err := t.try(ctx, m); ctx.Err() != nil {
			return exit.Usage(ctx.Err())
		} else if err != nil {
			t.say("error", err.Error())
		}
	}
	fmt.Fprintf(t.out, "\n%d of %d caught by a scenario of their rule; the explorer found %d of the %d that it should\n", t.caught, len(mutants), t.found, t.sought)
	if t.caught < len(mutants) || t.found < t.sought {
		return exit.With(exit.Failed, nil)
	}
	return nil
}

func chosen(root string, names []string) ([]mutant, error) {
	all, err := readMutants(root)
	if err != nil || len(names) == 0 {
		return all, err
	}
	var picked []mutant
	for _, name := range names {
		i := slices.IndexFunc(all, func(m mutant) bool { return m.name == name })
		if i < 0 {
			return nil, fmt.Errorf("there is no fixtures/mutants/%s.patch", name)
		}
		picked = append(picked, all[i])
	}
	return picked, nil
}

func (t *trial) say(label, text string) { fmt.Fprintf(t.out, "  %-10s %s\n", label, text) }

func (t *trial) try(ctx context.Context, m mutant) error {
	mutated, err := build(ctx, t.root, t.scratch, m)
	defer func() { _ = os.RemoveAll(mutated.dir) }()
	if err != nil {
		return err
	}
	return errors.Join(t.tryCatalogue(ctx, m, mutated), t.tryExplorer(ctx, m, mutated))
}

// tryCatalogue plays the whole virtual tier, and then the rule's scenarios with processes if it must.
func (t *trial) tryCatalogue(ctx context.Context, m mutant, mutated seatcheck) error {
	tier := rig.Virtual
	ofRule, others, err := t.catchers(ctx, m, mutated, tier)
	if err == nil && ofRule == nil {
		tier = rig.Processes
		ofRule, _, err = t.catchers(ctx, m, mutated, tier, m.rule)
	}
	if err != nil {
		return err
	}
	if ofRule == nil {
		t.say("MISSED", "by every scenario of its rule")
	} else {
		t.caught++
		t.say("caught by", fmt.Sprintf("%s (%s tier)", some(ofRule), tier))
	}
	if others != nil {
		t.say("also by", some(others))
	}
	return nil
}

// catchers names the scenarios that fail with the mutant and pass without it.
func (t *trial) catchers(ctx context.Context, m mutant, mutated seatcheck, tier rig.Tier, patterns ...string) (ofRule, others []string, err error) {
	failed, err := mutated.run(ctx, tier, false, patterns...)
	if err != nil || failed == nil {
		return nil, nil, err
	}
	var names []string
	for _, v := range failed {
		names = append(names, v.Name)
	}
	passed, err := t.healthy.run(ctx, tier, true, names...)
	for _, v := range passed {
		if !slices.Contains(names, v.Name) {
			continue
		}
		if slices.Contains(v.Rules, m.rule) {
			ofRule = append(ofRule, v.Name)
		} else {
			others = append(others, v.Name)
		}
	}
	return ofRule, others, err
}

func some(names []string) string {
	const most = 6
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// tryExplorer gives only a short search to a mutant that is not known to break an invariant.
func (t *trial) tryExplorer(ctx context.Context, m mutant, mutated seatcheck) error {
	if t.exploreFor == 0 {
		return nil
	}
	limit, miss := t.exploreFor/10, "nothing, as expected,"
	if m.breaksInvariant {
		limit, miss = t.exploreFor, "MISSED it"
	}
	summary, err := mutated.explore(ctx, limit, t.seed)
	if err != nil {
		return err
	}
	if len(summary.Findings) == 0 {
		t.say("explorer", fmt.Sprintf("%s in %d schedules", miss, summary.Schedules))
		return nil
	}
	found := summary.Findings[0]
	// A move that only the mutant makes possible stops the healthy replay with another code.
	output, err := t.healthy.command(ctx, "replay", found.Race).CombinedOutput()
	if ended, ok := errors.AsType[*exec.ExitError](err); ok && ended.ExitCode() == exit.Failed {
		return fmt.Errorf("the explorer found a race that fails without the mutant too:\n%s", output)
	}
	if m.breaksInvariant {
		t.found++
	}
	t.say("explorer", fmt.Sprintf("%s after %.1fs, in schedule %d, shrunk to a %d-move race", cmp.Or(found.Invariant, found.Reason), found.Seconds, found.Schedule, found.Moves))
	return nil
}
