package explore

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	_ "github.com/seatcheck/seatcheck/internal/seeded"
	"github.com/seatcheck/seatcheck/scenarios/race"
)

var cut, mend, dm = move(race.Cut, ""), move(race.Mend, ""), move(race.Send, "dm")

// onPaper plays a schedule in a world with one rule: the link is cut and mended in turns.
func onPaper(s schedule) race.Race {
	r, isCut := race.Race{Line: s.line, Seat: s.seat}, false
	possible := func(m race.Move) bool { return (m != cut || !isCut) && (m != mend || isCut) }
	for m, more := s.next(possible); more; m, more = s.next(possible) {
		isCut = m == cut || isCut && m != mend
		r.Moves = append(r.Moves, m)
	}
	return r
}

func TestShortSchedulesAreEveryShortOrderOnce(t *testing.T) {
	const branches = 23 // all short moves but one of cut and mend
	const upToThree = branches + branches*branches + branches*branches*branches
	for _, plan := range []Plan{{}, {Line: 2}} {
		seen, lengths := map[string]bool{}, map[int]int{}
		for n := 0; len(seen) < upToThree; n++ {
			if n%round < round-shortInRound {
				continue
			}
			if r := onPaper(plan.schedule(n)); r.Line == 2 {
				if seen[string(r.Marshal())] {
					t.Fatalf("schedule %d repeats an earlier one", n)
				}
				seen[string(r.Marshal())] = true
				lengths[len(r.Moves)]++
			}
		}
		NewWithT(t).Expect(lengths).To(Equal(map[int]int{1: branches, 2: branches * branches, 3: branches * branches * branches}))
	}
}

func TestAScheduleFollowsFromTheSeedAndItsNumber(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		seed, n := rapid.Uint64().Draw(t, "seed"), round*rapid.IntRange(0, 1e6).Draw(t, "round")
		r := onPaper(Plan{Seed: seed}.schedule(n))

		g.Expect(onPaper(Plan{Seed: seed}.schedule(n))).To(Equal(r))
		g.Expect(onPaper(Plan{Seed: seed + 1}.schedule(n))).NotTo(Equal(r))
		g.Expect(onPaper(Plan{Seed: seed}.schedule(n + 1))).NotTo(Equal(r))
		g.Expect(race.Parse("drawn.yaml", r.Marshal())).To(HaveField("Moves", r.Moves))
	})
}

func TestFaultsAreOptIn(t *testing.T) {
	faultsIn := func(plan Plan) (names []string) {
		for n := range 200 {
			for _, m := range onPaper(plan.schedule(n)).Moves {
				if m.Verb == race.Fault && !slices.Contains(names, m.What) {
					names = append(names, m.What)
				}
			}
		}
		return names
	}
	g := NewWithT(t)
	g.Expect(faultsIn(Plan{})).To(BeEmpty())
	g.Expect(faultsIn(Plan{Faults: []control.FaultName{control.StreamGap}})).To(ConsistOf("stream-gap"))
}

func TestShrinkKeepsOnlyWhatTheFailureNeeds(t *testing.T) {
	// The failure: a message is sent after a mend, to a seat with a manager.
	fails := func(candidate race.Race) (race.Race, bool) {
		r := onPaper(following(candidate))
		mended := slices.Index(r.Moves, mend)
		isSend := func(m race.Move) bool { return m.Verb == race.Send }
		return r, r.Has(race.Manager) && mended >= 0 && slices.ContainsFunc(r.Moves[mended:], isSend)
	}
	noise := rapid.SliceOfN(rapid.SampledFrom(shortMoves), 0, 10)
	rapid.Check(t, func(t *rapid.T) {
		long := race.Race{Line: 1, Seat: []race.Trait{race.Channels, race.Manager}}
		for _, needed := range []race.Move{cut, mend, moveAs(race.Send, "role", "empty-id")} {
			long.Moves = append(append(long.Moves, noise.Draw(t, "noise")...), needed)
		}
		long, _ = fails(long)
		NewWithT(t).Expect(shrink(long, fails)).To(Equal(race.Race{Line: 1, Seat: []race.Trait{race.Manager}, Moves: []race.Move{cut, mend, dm}}))
	})
}

func TestFailuresThatDifferInParticularsAreOfOneKind(t *testing.T) {
	g := NewWithT(t)
	kind := func(reason string) string { return failure{Invariant: "no-steal", Reason: reason}.kind() }
	g.Expect(kind(`m1 went to rival1 after 1m30s with "a \" b"`)).To(Equal(kind(`m12 went to rival2 after 45.5s with "c"` + "\nits output")))
	g.Expect(kind("m1 was acked, but its turn t1 had failed")).NotTo(Equal(kind("m1 was acked, but its turn t1 was still open")))
}
