package fidelity

import (
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"
)

func TestOnlyAListedPlaceIsExcused(t *testing.T) {
	listed := []Listed{{Cases: "v1/a*", At: []string{"event x: *"}, Reason: "why"}}
	differences := func() []Difference { return []Difference{{At: "event x: k"}, {At: "event y: k"}} }
	named, other := Result{Name: "v1/ab", Differences: differences()}, Result{Name: "v1/b", Differences: differences()}
	excuse(&named, listed)
	excuse(&other, listed)
	NewWithT(t).Expect(named.Unlisted()).To(ConsistOf(HaveField("At", "event y: k")))
	NewWithT(t).Expect(other.Unlisted()).To(HaveLen(2))
}

func TestAListedPlaceCanBeNarrowedByItsRealValue(t *testing.T) {
	result := Result{Name: "v1/a", Differences: []Difference{{At: "x", Real: `"one"`}, {At: "x", Real: `"two"`}}}
	excuse(&result, []Listed{{Cases: "*", At: []string{"x"}, Real: "*one*", Reason: "why"}})
	NewWithT(t).Expect(result.Unlisted()).To(ConsistOf(HaveField("Real", `"two"`)))
}

func TestStaleEntries(t *testing.T) {
	g := NewWithT(t)
	catalogue := []Case{{Name: "v1/a"}, {Name: "v1/b"}, {Name: "v1/slow", Slow: true}}
	listed := []Listed{{Cases: "v1/*", At: []string{"there", "gone"}}}
	a := Result{Name: "v1/a", Status: Passed, Differences: []Difference{{At: "there"}}}
	b := Result{Name: "v1/b", Status: Passed}

	g.Expect(stale(listed, catalogue, []Result{a, b})).To(ConsistOf(HaveField("At", []string{"gone"})))
	g.Expect(stale(listed, catalogue, []Result{a})).To(BeEmpty(), "v1/b might show it")
	g.Expect(stale([]Listed{{Cases: "v1/renamed", At: []string{"there"}}}, catalogue, []Result{a})).To(HaveLen(1))
}

func TestAListedDifferenceNeedsAReason(t *testing.T) {
	_, err := ReadListed(fstest.MapFS{"differences/v1.yaml": {Data: []byte("version: 1\ndifferences:\n  - cases: v1/a\n    at: [x]\n")}})
	NewWithT(t).Expect(err).To(MatchError(MatchRegexp(`^differences/v1.yaml:3:.* a reason`)))
}
