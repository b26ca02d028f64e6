package explore

import (
	"iter"
	"slices"

	"github.com/seatcheck/seatcheck/scenarios/race"
)

// shrink returns a race that still fails and that no single step makes simpler.
// Fails plays a candidate, and returns the moves of it that were possible.
func shrink(r race.Race, fails func(race.Race) (race.Race, bool)) race.Race {
	tried := map[string]bool{}
	for simpler := true; simpler; {
		simpler = false
		for candidate := range simplifications(r) {
			key := string(candidate.Marshal())
			if tried[key] {
				continue
			}
			tried[key] = true
			if played, failed := fails(candidate); failed {
				r, simpler = played, true
				break
			}
		}
	}
	return r
}

// simplifications lists races that are one step simpler than r, the boldest first.
func simplifications(r race.Race) iter.Seq[race.Race] {
	return func(yield func(race.Race) bool) {
		for _, steps := range []func(race.Race) []race.Race{withoutRuns, withoutTraits, withPlainerMoves, withoutPairs} {
			for _, candidate := range steps(r) {
				if !yield(candidate) {
					return
				}
			}
		}
	}
}

// replaced is r with other moves in place of those from one index up to another.
func replaced(r race.Race, from, to int, moves ...race.Move) race.Race {
	r.Moves = slices.Concat(r.Moves[:from], moves, r.Moves[to:])
	return r
}

// withoutRuns leaves out all moves, then halves, quarters and so on, from the end.
func withoutRuns(r race.Race) (simpler []race.Race) {
	for size := len(r.Moves); size > 0; size /= 2 {
		for to := len(r.Moves); to > 0; to -= size {
			simpler = append(simpler, replaced(r, max(to-size, 0), to))
		}
	}
	return simpler
}

// withoutPairs leaves out two moves that undo each other, such as a message and the end of its turn.
func withoutPairs(r race.Race) (simpler []race.Race) {
	for second := range r.Moves {
		for first := range second {
			simpler = append(simpler, replaced(replaced(r, second, second+1), first, first+1))
		}
	}
	return simpler
}

func withoutTraits(r race.Race) (simpler []race.Race) {
	for i := range r.Seat {
		candidate := r
		candidate.Seat = slices.Concat(r.Seat[:i], r.Seat[i+1:])
		simpler = append(simpler, candidate)
	}
	return simpler
}

// withPlainerMoves joins two waits, drops a move's options, or makes a message a DM or a turn's end a finish.
func withPlainerMoves(r race.Race) (simpler []race.Race) {
	plainest := map[race.Verb]race.Move{race.Send: move(race.Send, "dm"), race.End: move(race.End, "finish")}
	for i, m := range r.Moves {
		if i > 0 && m.Verb == race.Pass && r.Moves[i-1].Verb == race.Pass {
			simpler = append(simpler, replaced(r, i-1, i+1, race.Passing(r.Moves[i-1].Duration()+m.Duration())))
		}
		if plain, ok := plainest[m.Verb]; ok && plain != m {
			simpler = append(simpler, replaced(r, i, i+1, plain))
		}
		// A fault with no options would strike for ever, which is not plainer.
		if bare := move(m.Verb, m.What); bare != m && m.Verb != race.Fault {
			simpler = append(simpler, replaced(r, i, i+1, bare))
		}
	}
	return simpler
}
