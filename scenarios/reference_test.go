package scenarios_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/seatcheck/seatcheck/internal/testtools"
	"github.com/seatcheck/seatcheck/scenarios"
	"github.com/seatcheck/seatcheck/scenarios/invariant"
)

const generatedNote = "<!-- Generated from the code by `make generate`. -->\n"

const rulesIntroduction = `# Rules

A *seat* is one connector with its OpenCode server. A *batch* is the peer messages that one prompt holds. A turn *carries* it once a model step has taken that prompt in. To *release* a batch is to stop renewing it, so that the broker redelivers it.

The part of an id before the dot is its profile. Every connector is held to mesh and batch, and claims the other profiles in its [connector file](connectors.md). Within a profile, a *core* rule is asked of every connector and an *extra* rule only of one that claims it. *core/1* is core on 1.x and extra on 2.x.

| A turn that | Its batch is | Its run closes with |
|---|---|---|
| finishes | acked | an ordinary end |
| is stopped by the user | acked | an ordinary end |
| is stopped by a plain permission reject | acked, where batch.cut-short is claimed | an ordinary end |
| is cut at the output limit on 1.x | acked, where batch.cut-short is claimed | an error |
| fails in any other way | released | an error |
`

const invariantsIntroduction = `
## Invariants

These are checked over the history of every scenario, race file and explored schedule, where one of their profiles or rules is claimed. Each *holds*, is *broken*, or is *not judged* if nothing happened that could have broken it. Delivery is at least once, so a duplicate alone breaks none. *Healing* opens the gates, mends the links, lets turns succeed and restarts a seat that has messages waiting.

| Invariant | Claims | Holds when |
|---|---|---|
`

const excusesIntroduction = `
## Excuses

A seat is excused only where a rule says so, or where two histories look the same to any seat. An excuse covers only the step that it names, and the reports count each use.

| Excuse | The seat may | If | Because |
|---|---|---|---|
`

func TestGeneratedRules(t *testing.T) {
	var page strings.Builder
	page.WriteString(generatedNote + rulesIntroduction)
	var profiles []string
	for _, rule := range scenarios.Rules() {
		if profile := rule.ID.Profile(); !slices.Contains(profiles, profile) {
			profiles = append(profiles, profile)
			fmt.Fprintf(&page, "\n## %s\n\n| Rule | Level | What it asks |\n|---|---|---|\n", profile)
		}
		fmt.Fprintf(&page, "| `%s` | %s | %s |\n", rule.ID, rule.Level, strings.ReplaceAll(rule.Says, "<", "&lt;"))
	}
	page.WriteString(invariantsIntroduction)
	for _, i := range invariant.All() {
		fmt.Fprintf(&page, "| `%s` | %s | %s |\n", i.ID, strings.Join(i.Claims, ", "), i.Says)
	}
	page.WriteString(excusesIntroduction)
	for _, e := range invariant.Excuses() {
		fmt.Fprintf(&page, "| `%s` | %s | %s | %s |\n", e.Excuse, e.May, e.If, e.Because)
	}
	testtools.Generated(t, "docs/rules.md", page.String())
}

func TestGeneratedCatalogue(t *testing.T) {
	var rows []string
	lines := map[string][]string{}
	for _, s := range scenarios.Catalogue() {
		lines[s.Name] = append(lines[s.Name], fmt.Sprintf("%d.x", s.Line))
	}
	words := func(list any) string { return strings.ReplaceAll(strings.Trim(fmt.Sprint(list), "[]"), " ", ", ") }
	for _, s := range scenarios.Catalogue() {
		rows = append(rows, fmt.Sprintf("| `%s` | %s | %s | %s |\n", s.Name, words(lines[s.Name]), words(s.Tiers()), words(s.Rules)))
	}
	slices.Sort(rows)
	testtools.Generated(t, "docs/catalogue.md", generatedNote+fmt.Sprintf(`# Catalogue

The %d scenarios make %d runs, one for each line that a scenario applies to. A run is named with its line first, as in v2/batch/long-turn. See also the [rules](rules.md), and the [kept races](races.md#kept-races).

| Scenario | Lines | Tiers | Rules |
|---|---|---|---|
`, len(lines), len(rows))+strings.Join(slices.Compact(rows), ""))
}
