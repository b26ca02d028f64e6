package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/seatcheck/seatcheck/scenarios/invariant"
	"github.com/seatcheck/seatcheck/scenarios/suite"
)

// A verdict is the worst status of a rule's scenarios on one line, or the worst verdict on an invariant.
type verdict struct {
	status string
	// why says what kept a rule from being judged.
	why string
}

// A row has the verdicts on one rule or invariant, on 1.x and on 2.x.
type row struct {
	id    string
	lines [2]verdict
}

// A pass outranks "not judged": one check that could have failed is enough, and the totals count the others.
var bestFirst = []string{
	string(suite.Skipped), string(suite.NotJudged), string(suite.Passed), string(invariant.Holds),
	string(suite.KnownFailing), string(suite.Errored), string(suite.Failed), string(invariant.Broken),
}

// A table gathers rows by their ids.
type table map[string]row

func (t table) add(id string, line int, v verdict) {
	r := t[id]
	r.id = id
	if known := &r.lines[(line+1)%2]; slices.Index(bestFirst, v.status) > slices.Index(bestFirst, known.status) {
		*known = v
	} else if known.status == v.status && !slices.Contains(strings.Split(known.why, "; "), v.why) {
		known.why += "; " + v.why
	}
	t[id] = r
}

func (t table) rows() []row {
	return slices.SortedFunc(maps.Values(t), func(a, b row) int { return cmp.Compare(a.id, b.id) })
}

// rules shows a rule as skipped only if it is not asked of the connector.
func (r Report) rules() []row {
	verdicts := table{}
	for _, result := range r.Results {
		line := result.Scenario.Line
		for _, rule := range result.Scenario.Rules {
			v := verdict{status: string(result.Status)}
			asked := r.Runner.HasLine(line) && r.Runner.Claims.Asks(rule, line)
			if result.Status == suite.NotJudged || result.Status == suite.Skipped && asked {
				v = verdict{string(suite.NotJudged), result.Reason}
			}
			verdicts.add(string(rule), line, v)
		}
	}
	return verdicts.rows()
}

func (r Report) invariants() []row {
	verdicts := table{}
	for _, result := range r.Results {
		for _, j := range result.Invariants {
			v := verdict{status: string(j.Verdict)}
			if j.Verdict == invariant.Broken && result.Status == suite.KnownFailing {
				v.status = string(suite.KnownFailing)
			}
			verdicts.add(j.Invariant, result.Scenario.Line, v)
		}
	}
	return verdicts.rows()
}

// excuses counts how often each excuse was used.
func excuses(results ...suite.Result) map[invariant.Excuse]int {
	used := map[invariant.Excuse]int{}
	for _, result := range results {
		for _, j := range result.Invariants {
			for excuse, count := range j.Excused {
				used[excuse] += count
			}
		}
	}
	return used
}

// listExcuses is as in "hidden-end 1, lost-link 2".
func listExcuses(used map[invariant.Excuse]int) string {
	var counts []string
	for _, excuse := range slices.Sorted(maps.Keys(used)) {
		counts = append(counts, fmt.Sprint(excuse, " ", used[excuse]))
	}
	return strings.Join(counts, ", ")
}
