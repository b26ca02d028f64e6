package explore

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/scenarios"
	"github.com/seatcheck/seatcheck/scenarios/internal/bubble"
	"github.com/seatcheck/seatcheck/scenarios/race"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

// The test binary is its own worker, for our connector or for one with a flaw.
func TestMain(m *testing.M) {
	if len(os.Args) != 3 || os.Args[1] != "worker" {
		os.Exit(m.Run())
	}
	runner := scenarios.Virtual(bubble.T())
	runner.Subject = &flawed{Subject: runner.Subject, flaw: os.Args[2]}
	if err := Serve(runner, os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(0)
}

type flawed struct {
	rig.Subject
	flaw    string
	lastDir string
}

func (f *flawed) Start(ctx context.Context, launch rig.Launch) (rig.Process, error) {
	restarted := launch.Dir == f.lastDir
	f.lastDir = launch.Dir
	switch {
	case restarted && f.flaw == "forgets-its-name":
		launch.Environ = append(launch.Environ, "COTAL_ID=stranger")
	case restarted && f.flaw == "panics":
		go panic("cannot start twice")
	}
	return f.Subject.Start(ctx, launch)
}

func optionsFor(t *testing.T, flaw string) Options {
	if testing.Short() {
		t.Skip("explores in child processes")
	}
	self, err := os.Executable()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return Options{
		Plan: Plan{Seed: 1}, Stride: 1, Limit: 150, Worker: []string{self, "worker", flaw}, Workers: 2, Out: t.TempDir(),
		Played: func() {}, Found: func(found Finding) { t.Logf("%s\n%s", found.Shrunk.Marshal(), found.Explanation) },
	}
}

func explored(t *testing.T, options Options) Summary {
	summary, err := Run(t.Context(), options)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return summary
}

func TestAShortExplorationFindsNothingInOurConnector(t *testing.T) {
	g, summary := NewWithT(t), explored(t, optionsFor(t, "none"))
	g.Expect(summary.Races).To(BeEmpty())
	g.Expect(summary.Distinct).To(Equal(150))
	g.Expect(summary.Moves / summary.Schedules).To(BeNumerically("~", 20, 3))
}

func TestOneSeedGivesTheSameSchedulesHoweverTheyAreSharedOut(t *testing.T) {
	g, options := NewWithT(t), optionsFor(t, "none")
	options.Limit = 33
	together := explored(t, options)
	options.Workers = 1
	g.Expect(explored(t, options).Digest).To(Equal(together.Digest))
	options.Seed++
	g.Expect(explored(t, options).Digest).NotTo(Equal(together.Digest))
}

func TestAFailureIsShrunkAndSavedAndReplays(t *testing.T) {
	g, options := NewWithT(t), optionsFor(t, "forgets-its-name")
	options.MaxFindings, options.Workers = 1, 1
	summary := explored(t, options)

	g.Expect(summary.Findings).To(ConsistOf(And(HaveField("Repeats", true), HaveField("Moves", BeNumerically("<=", 4)))))
	g.Expect(race.Read(summary.Races[0])).To(HaveField("Moves", summary.Findings[0].Shrunk.Moves))
	g.Expect(strings.TrimSuffix(summary.Races[0], ".yaml") + ".html").To(BeARegularFile())

	races, err := scenarios.Races(summary.Races...)
	g.Expect(err).NotTo(HaveOccurred())
	runner := scenarios.Virtual(t)
	runner.Subject = &flawed{Subject: runner.Subject, flaw: "forgets-its-name"}
	g.Expect(runner.Run(t.Context(), races[0]).Reason).To(ContainSubstring(summary.Findings[0].Reason))
}

func TestAPanicIsAFindingToo(t *testing.T) {
	options := optionsFor(t, "panics")
	options.MaxFindings, options.Workers = 1, 1
	NewWithT(t).Expect(explored(t, options).Findings).To(ConsistOf(And(
		HaveField("Reason", HavePrefix("panic: cannot start twice")), HaveField("Moves", BeNumerically("<=", 2)),
	)))
}

func TestAnInterruptKeepsWhatWasFound(t *testing.T) {
	g, options := NewWithT(t), optionsFor(t, "forgets-its-name")
	ctx, interrupt := context.WithCancel(t.Context())
	options.Limit, options.Found = 0, func(Finding) { interrupt() }
	summary, err := Run(ctx, options)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(summary.Races).To(And(Not(BeEmpty()), HaveEach(BeARegularFile())))
}

func TestAWorkerThatCannotRunIsAnErrorAndNoFinding(t *testing.T) {
	g, options := NewWithT(t), optionsFor(t, "none")
	options.Worker = []string{options.Worker[0], "-test.run=^$"}
	summary, err := Run(t.Context(), options)
	g.Expect(err).To(MatchError(ContainSubstring("a worker ended before it began its job")))
	g.Expect(summary.Races).To(BeEmpty())
}
