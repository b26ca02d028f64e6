package report_test

import (
	"encoding/xml"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/scenarios"
	"github.com/seatcheck/seatcheck/scenarios/internal/report"
	"github.com/seatcheck/seatcheck/scenarios/invariant"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

var catalogue = scenarios.OnEachLine(
	scenarios.Scenario{Name: "batch/long-turn", Rules: []scenarios.Rule{"batch.renew"}},
	scenarios.Scenario{Name: "batch/wake", Rules: []scenarios.Rule{"batch.wake"}},
)

func reportOf(statuses ...scenarios.Status) report.Report {
	r := report.Report{Runner: scenarios.Runner{Tier: rig.Virtual}}
	for i, status := range statuses {
		r.Results = append(r.Results, scenarios.Result{Scenario: catalogue[i], Status: status, Took: 11250 * time.Microsecond})
	}
	return r
}

func readKnown(t *testing.T, text string) (report.KnownFailing, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "known.txt")
	NewWithT(t).Expect(os.WriteFile(path, []byte(text), 0o600)).To(Succeed())
	return report.ReadKnownFailing(path, catalogue)
}

func TestAKnownFailingListExcusesOnlyFailures(t *testing.T) {
	g := NewWithT(t)
	known, err := readKnown(t, "\ufeff# gaps\r\n\r\n  V1/batch/long-turn  # no renewal\r\n")
	g.Expect(err).NotTo(HaveOccurred())
	for was, becomes := range map[scenarios.Status]scenarios.Status{
		scenarios.Failed:  scenarios.KnownFailing,
		scenarios.Passed:  scenarios.Failed,
		scenarios.Errored: scenarios.Errored,
		scenarios.Skipped: scenarios.Skipped,
	} {
		listed, other := reportOf(was).Results[0], reportOf(was, was).Results[1]
		g.Expect(known.Apply(listed).Status).To(Equal(becomes))
		g.Expect(known.Apply(other).Status).To(Equal(was))
	}
	g.Expect(known.Apply(reportOf(scenarios.Passed).Results[0]).Reason).To(ContainSubstring("known.txt:3"))
}

func TestABadKnownFailingLineIsNamed(t *testing.T) {
	g := NewWithT(t)
	g.Expect(readKnown(t, "batch.renew\nbatch/gone\n")).Error().To(MatchError(ContainSubstring(`known.txt:2: no scenario matches "batch/gone"`)))
	g.Expect(readKnown(t, "batch.renew no renewal\n")).Error().To(MatchError(ContainSubstring("known.txt:1: \"batch.renew no renewal\" is more than one pattern")))
}

func TestCouldNotRunIsNeverAPass(t *testing.T) {
	g := NewWithT(t)
	g.Expect(reportOf(scenarios.Passed, scenarios.KnownFailing, scenarios.Skipped).ExitCode()).To(Equal(0))
	g.Expect(reportOf(scenarios.Passed, scenarios.Failed).ExitCode()).To(Equal(1))
	g.Expect(reportOf(scenarios.Passed, scenarios.Errored).ExitCode()).To(Equal(2))
}

func TestJSON(t *testing.T) {
	g := NewWithT(t)
	var out strings.Builder
	g.Expect(reportOf(scenarios.Passed).WriteJSON(&out)).To(Succeed())
	g.Expect(out.String()).To(MatchJSON(`{"tier": "virtual", "rules": [{"rule": "batch.renew", "v1": "passed"}],
		"scenarios": [{"name": "v1/batch/long-turn", "rules": ["batch.renew"], "status": "passed", "ms": 11.2}]}`))
}

func TestJUnitKeepsAReasonAsText(t *testing.T) {
	g := NewWithT(t)
	r := reportOf(scenarios.Failed, scenarios.Errored, scenarios.Passed)
	r.Results[0].Reason, r.Results[0].Timeline = "</failure> & more", "out/timeline.html"
	var out strings.Builder
	g.Expect(r.WriteJUnit(&out)).To(Succeed())

	var parsed struct {
		Failures []string `xml:"testsuite>testcase>failure"`
		Errors   []string `xml:"testsuite>testcase>error"`
	}
	g.Expect(xml.Unmarshal([]byte(out.String()), &parsed)).To(Succeed())
	g.Expect(parsed.Failures).To(ConsistOf(And(ContainSubstring("</failure> & more"), ContainSubstring("out/timeline.html"))))
	g.Expect(parsed.Errors).To(HaveLen(1))
}

func TestTheTableHasEachRuleOnEachLine(t *testing.T) {
	var out strings.Builder
	reportOf(scenarios.Failed, scenarios.Passed, scenarios.Passed, scenarios.Errored).WriteSummary(&out, time.Second)
	NewWithT(t).Expect(out.String()).To(And(
		MatchRegexp(`batch.renew +failed +passed`),
		MatchRegexp(`batch.wake +passed +error`),
		ContainSubstring("2 passed, 1 failed, 0 skipped, 1 could not run"),
	))
}

func FuzzKnownFailing(f *testing.F) {
	f.Add("# gaps\nv?/batch/long-*  # no renewal\r\nbatch.wake\n")
	f.Fuzz(func(t *testing.T, text string) {
		g := NewWithT(t)
		known, err := readKnown(t, text)
		if err != nil {
			g.Expect(err).To(MatchError(ContainSubstring("known.txt:")))
			return
		}
		excused := func(scenario scenarios.Scenario) bool {
			return known.Apply(scenarios.Result{Scenario: scenario, Status: scenarios.Failed}).Status == scenarios.KnownFailing
		}
		if len(known) > 0 && !strings.Contains(strings.ToLower(text), "race/") {
			g.Expect(catalogue).To(ContainElement(Satisfy(excused)))
		}
	})
}

func TestARuleIsPassedOnlyIfACheckOfItRan(t *testing.T) {
	r := reportOf(scenarios.Skipped, scenarios.NotJudged, scenarios.Passed, scenarios.Passed)
	r.Results[0].Reason, r.Results[1].Reason = "needs the process tier", "the seat showed no session"
	r.Results[3].Invariants = []invariant.Judgement{
		{Invariant: "no-loss", Verdict: invariant.Holds},
		{Invariant: "no-steal", Verdict: invariant.NotJudged, Excused: map[invariant.Excuse]int{invariant.LostLink: 2}},
	}
	var terminal, data, junit strings.Builder
	r.WriteSummary(&terminal, time.Second)
	g := NewWithT(t)
	g.Expect(errors.Join(r.WriteJSON(&data), r.WriteJUnit(&junit))).To(Succeed())
	g.Expect(terminal.String()).To(And(
		MatchRegexp(`batch.renew +not-judged +passed +needs the process tier`),
		MatchRegexp(`batch.wake +not-judged +passed +the seat showed no session`),
		MatchRegexp(`no-loss +- +holds`), MatchRegexp(`no-steal +- +not-judged`),
		ContainSubstring("excuses used: lost-link 2"), ContainSubstring("1 not judged"),
	))
	g.Expect(data.String()).To(And(ContainSubstring(`"v1Reason": "needs the process tier"`), ContainSubstring(`"lost-link": 2`)))
	g.Expect(junit.String()).To(And(ContainSubstring(`skipped="2"`), ContainSubstring("excuses: lost-link 2")))
}

func TestEachCauseIsExplainedOnce(t *testing.T) {
	var out strings.Builder
	failures := report.Failures{Out: &out}
	for _, result := range reportOf(scenarios.Failed, scenarios.Failed).Results {
		result.Reason = "the same cause"
		failures.Write(result)
	}
	NewWithT(t).Expect(strings.Count(out.String(), "the same cause")).To(Equal(1))
	NewWithT(t).Expect(out.String()).To(ContainSubstring("v1/batch/wake, as v1/batch/long-turn did"))
}
