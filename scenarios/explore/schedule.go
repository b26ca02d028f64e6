package explore

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/scenarios/race"
)

// Plan is all that decides, with its number, what a schedule is.
type Plan struct {
	Seed uint64 `json:"seed"`
	// Line is the only OpenCode line to explore, or 0 for both.
	Line int `json:"line,omitempty"`
	// Faults are those that the host may have beyond what it is known to do.
	Faults []control.FaultName `json:"faults,omitempty"`
}

// Of each round of schedules, the last two are short ones. The round is a prime,
// so that shards get their share of both kinds.
const (
	round        = 11
	shortInRound = 2
)

// The lengths of a random schedule.
const (
	fewestMoves = 12
	mostMoves   = 36
)

// A schedule makes up a race while it is played, since only then is it known which moves are possible.
type schedule struct {
	line int
	seat []race.Trait
	// next picks a move for which possible holds, or reports that the schedule is over.
	next func(possible func(race.Move) bool) (race.Move, bool)
}

func (p Plan) schedule(n int) schedule {
	slot := n%round - (round - shortInRound)
	switch {
	case slot < 0:
		return p.random(n)
	case p.Line == 0:
		return schedule{line: slot + 1, next: short(shortMoves, n/round+1)}
	default:
		return schedule{line: p.Line, next: short(shortMoves, n/round*shortInRound+slot+1)}
	}
}

// short reads index as a numeral with no zero, whose base at each digit is the
// number of possible moves. Each index gives another order, and each order has
// an index: those of up to d moves, with at most b possible at a time, are all
// among the first b + b² + … + bᵈ.
func short(moves []race.Move, index int) func(func(race.Move) bool) (race.Move, bool) {
	return func(possible func(race.Move) bool) (race.Move, bool) {
		if index == 0 {
			return race.Move{}, false
		}
		open := slices.DeleteFunc(slices.Clone(moves), func(m race.Move) bool { return !possible(m) })
		picked := open[(index-1)%len(open)]
		index = (index - 1) / len(open)
		return picked, true
	}
}

// random gives each schedule its own mix of moves. With all moves in every
// schedule, a crash or a long wait would nearly always cut a subtle order short.
func (p Plan) random(n int) schedule {
	rng := rand.New(rand.NewPCG(p.Seed, uint64(n)))
	s := schedule{line: cmp.Or(p.Line, 1+rng.IntN(2)), seat: randomTraits(rng)}
	mix := randomMix(rng, append(slices.Clip(families), faultFamily(p.Faults)))
	left := fewestMoves + rng.IntN(mostMoves-fewestMoves+1)
	var scratch []choice
	s.next = func(possible func(race.Move) bool) (race.Move, bool) {
		if left--; left < 0 {
			return race.Move{}, false
		}
		scratch = append(scratch[:0], mix...)
		return pick(rng, scratch, possible)
	}
	return s
}

func randomTraits(rng *rand.Rand) []race.Trait {
	traits := slices.DeleteFunc(race.Traits(), func(t race.Trait) bool { return rng.Float64() >= traitShares[t] })
	if slices.Contains(traits, race.Focus) {
		// Focus shows only in a channel, and takes a running seat.
		traits = slices.DeleteFunc(traits, func(t race.Trait) bool { return t == race.Channels || t == race.NotStarted })
		traits = append(traits, race.Channels)
	}
	return traits
}

func randomMix(rng *rand.Rand, from []family) []choice {
	var mix []choice
	for _, f := range from {
		if rng.Float64() >= f.share {
			continue
		}
		emphasis := 0.3 + rng.ExpFloat64()
		for _, c := range f.choices {
			mix = append(mix, choice{c.Move, c.weight * emphasis * (0.1 + rng.ExpFloat64())})
		}
	}
	return mix
}

// pick draws by weight until it has a possible move. It overwrites the choices.
func pick(rng *rand.Rand, left []choice, possible func(race.Move) bool) (race.Move, bool) {
	for len(left) > 0 {
		var total float64
		for _, c := range left {
			total += c.weight
		}
		i := 0
		for point := rng.Float64() * total; i < len(left)-1 && point >= left[i].weight; i++ {
			point -= left[i].weight
		}
		if possible(left[i].Move) {
			return left[i].Move, true
		}
		left = slices.Delete(left, i, i+1)
	}
	return race.Move{}, false
}

// following plays a race, less the moves that are not possible at their point.
// Shrinking needs that: taking one move out often makes later ones pointless.
func following(r race.Race) schedule {
	left := r.Moves
	return schedule{line: r.Line, seat: r.Seat, next: func(possible func(race.Move) bool) (race.Move, bool) {
		i := slices.IndexFunc(left, possible)
		if i < 0 {
			return race.Move{}, false
		}
		picked := left[i]
		left = left[i+1:]
		return picked, true
	}}
}
