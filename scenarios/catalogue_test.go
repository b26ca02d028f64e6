package scenarios_test

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/scenarios"
)

// oneLine lists the rules that speak of one line alone.
var oneLine = map[scenarios.Rule]int{"setup.refused": 2, "tools.listed": 2, "env.once": 2, "env.before-first-command": 2, "env.one-writer": 2, "env.degrade": 2}

func TestEveryRuleHasAScenarioOnEachOfItsLines(t *testing.T) {
	for _, rule := range scenarios.Rules() {
		for _, line := range []int{1, 2} {
			checks := func(s scenarios.Scenario) bool { return s.Line == line && slices.Contains(s.Rules, rule.ID) }
			if only, limited := oneLine[rule.ID]; (!limited || only == line) && !slices.ContainsFunc(scenarios.Catalogue(), checks) {
				t.Errorf("%s has no scenario on %d.x", rule.ID, line)
			}
		}
	}
}

func TestEveryScenarioIsWellDeclared(t *testing.T) {
	g := NewWithT(t)
	seen := map[string]bool{}
	for _, s := range scenarios.Catalogue() {
		g.Expect(s.Name).To(MatchRegexp(`^[a-z]+/[a-z0-9-]+$`))
		g.Expect(seen[s.FullName()]).To(BeFalse(), "%s is declared twice", s.FullName())
		seen[s.FullName()] = true
		g.Expect(s.Tiers()).NotTo(BeEmpty(), "no tier can run %s", s.FullName())
		g.Expect(s.Rules).To(HaveEach(WithTransform(scenarios.Rule.Definition, HaveField("Says", Not(BeEmpty())))), "the rules of %s", s.FullName())
	}
}

func TestPatterns(t *testing.T) {
	s := scenarios.Scenario{Name: "batch/long-turn", Line: 2, Rules: []scenarios.Rule{"batch.renew"}}
	for pattern, want := range map[string]bool{
		"v2/batch/long-turn": true, "batch/long-turn": true, "batch": true, "v2/": true, "*/long-*": true, "batch.renew": true, "Batch.*": true,
		"v1/batch/long-turn": false, "long": false, "v2/long-turn": false, "batch.wake": false, "[": false,
	} {
		if got := s.Matches(pattern); got != want {
			t.Errorf("%q matches: %v, want %v", pattern, got, want)
		}
	}
}

func TestClaims(t *testing.T) {
	g := NewWithT(t)
	claims := &scenarios.Claims{Profiles: []string{"stop"}, Extras: []scenarios.Rule{"batch.retry"}}
	g.Expect(claims.Asks("batch.renew", 2)).To(BeTrue(), "every connector is held to batch")
	g.Expect(claims.Asks("once.confirmed", 1)).To(BeFalse(), "once is not claimed")
	g.Expect(claims.Asks("batch.retry", 2)).To(BeTrue(), "this extra is claimed")
	g.Expect(claims.Asks("batch.persona", 2)).To(BeFalse(), "this extra is not")
	g.Expect(claims.Asks("stop.control", 1)).To(BeTrue(), "core on 1.x")
	g.Expect(claims.Asks("stop.control", 2)).To(BeFalse(), "extra on 2.x")
}
