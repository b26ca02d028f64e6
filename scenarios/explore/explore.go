// Package explore searches for orders of events that break an invariant. It
// plays every short order and random long ones in worker processes, and shrinks
// each kind of failure to a short race file.
package explore

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/seatcheck/seatcheck/scenarios/internal/pool"
	"github.com/seatcheck/seatcheck/scenarios/race"
)

// Options say what to explore, and for how long.
type Options struct {
	Plan
	// The schedules are those numbered First, First+Stride and so on, up to and not including Limit.
	First, Stride, Limit int
	// For ends the search after so long, and MaxFindings at so many findings. Zero is no limit.
	For         time.Duration
	MaxFindings int

	// Worker is a command that calls [Serve], and Workers how many of it run.
	Worker  []string
	Workers int
	// Out is the folder for race files and their timelines.
	Out string
	// Played is called after each schedule and Found with each finding, one call at a time. Either may be nil.
	Played func()
	Found  func(Finding)
}

// Finding is one kind of failure, with the shortest race that was found for it.
type Finding struct {
	// Race is the path of the race file.
	Race      string `json:"race"`
	Invariant string `json:"invariant"`
	Reason    string `json:"reason"`
	Moves     int    `json:"moves"`
	// Schedule is the number of the one that failed, so many Seconds into the search.
	Schedule int     `json:"schedule"`
	Seconds  float64 `json:"seconds"`
	// Repeats is false if the race passed when it was played once more.
	Repeats bool `json:"repeats"`

	Shrunk      race.Race `json:"-"`
	Explanation string    `json:"-"`
}

// Summary is what came of an exploration.
type Summary struct {
	Seed      uint64 `json:"seed"`
	Schedules int    `json:"schedules"`
	// Distinct counts the schedules that differ, and Failed those that broke something.
	Distinct int     `json:"distinct"`
	Failed   int     `json:"failed"`
	Moves    int     `json:"moves"`
	Seconds  float64 `json:"seconds"`
	// Digest is the same for two explorations that played the same schedules, in whatever order.
	Digest   string    `json:"digest"`
	Races    []string  `json:"races"`
	Findings []Finding `json:"findings"`
}

// A search is the state that an exploration's workers share.
type search struct {
	Options
	began time.Time

	mu      sync.Mutex
	seen    map[uint64]struct{}
	digest  uint64
	kinds   map[string]bool
	summary Summary
}

// Run explores until a limit is reached or ctx ends. A failure that is being
// shrunk when ctx ends is kept as it then is.
func Run(ctx context.Context, options Options) (Summary, error) {
	s := &search{
		Options: options, began: time.Now(), seen: map[uint64]struct{}{}, kinds: map[string]bool{},
		summary: Summary{Seed: options.Seed, Races: []string{}, Findings: []Finding{}},
	}
	ctx, abort := context.WithCancel(ctx)
	defer abort()
	players := pool.NewProcesses[job, news](options.Workers, options.Worker)
	defer players.Stop()
	var err error
	pool.Run(len(players), s.numbers(ctx), func(slot, n int) error { return s.try(ctx, &players[slot], n) }, func(failed error) {
		if err == nil && failed != nil {
			err = failed
			abort()
		}
	})
	s.summary.Distinct, s.summary.Digest = len(s.seen), fmt.Sprintf("%016x", s.digest)
	s.summary.Seconds = time.Since(s.began).Seconds()
	return s.summary, err
}

// try plays one schedule, and keeps it if it fails in a new way.
func (s *search) try(ctx context.Context, w *player, n int) error {
	played, err := playOn(w, job{Plan: s.Plan, Number: n})
	if ctx.Err() != nil && (err != nil || !w.Running()) {
		return nil // the interrupt reached a worker that was just starting
	}
	if err == nil && s.count(played) {
		return s.keep(ctx, w, n, played)
	}
	return err
}

// numbers lists the schedules to play, until the search is over.
func (s *search) numbers(ctx context.Context) iter.Seq[int] {
	wanted := func(n int) bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return ctx.Err() == nil && (s.Limit == 0 || n < s.Limit) && (s.For == 0 || time.Since(s.began) < s.For) && !s.satisfied()
	}
	return func(yield func(int) bool) {
		for n := s.First; wanted(n) && yield(n); {
			n += max(s.Stride, 1)
		}
	}
}

func (s *search) satisfied() bool { return s.MaxFindings > 0 && len(s.kinds) >= s.MaxFindings }

// count adds a run to the summary, and reports whether its first failure is of a new kind.
// Its later failures are likely to follow from that one.
func (s *search) count(played run) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := fingerprint(played.race)
	s.seen[id], s.digest = struct{}{}, s.digest+id
	s.summary.Schedules++
	s.summary.Moves += len(played.race.Moves)
	if s.Played != nil {
		s.Played()
	}
	if played.Failures == nil {
		return false
	}
	s.summary.Failed++
	kind := played.Failures[0].kind()
	if s.kinds[kind] || s.satisfied() {
		return false
	}
	s.kinds[kind] = true
	return true
}

func fingerprint(r race.Race) uint64 {
	sum := sha256.Sum256(r.Marshal())
	return binary.BigEndian.Uint64(sum[:])
}

// keep shrinks a failed run, and saves it as a race file with its timeline.
func (s *search) keep(ctx context.Context, w *player, n int, failed run) error {
	found := Finding{Schedule: n, Seconds: time.Since(s.began).Seconds()}
	kind := failed.Failures[0].kind()
	shrink(failed.race, func(candidate race.Race) (race.Race, bool) {
		if ctx.Err() != nil {
			return candidate, false
		}
		played, err := playOn(w, job{Race: &candidate})
		if _, again := played.failure(kind); err != nil || !again {
			return candidate, false
		}
		failed = played
		return played.race, true
	})

	cause, _ := failed.failure(kind)
	name := fmt.Sprintf("%s-%08x", cause.name(), fingerprint(failed.race)>>32)
	found.Invariant, found.Reason, found.Race = cause.Invariant, cause.summary(), filepath.Join(s.Out, name+".yaml")
	found.Shrunk, found.Moves = failed.race, len(failed.race.Moves)
	found.Shrunk.About = cause.name() + ": " + cause.summary()
	if err := os.MkdirAll(s.Out, 0o750); err != nil {
		return err
	}
	if err := os.WriteFile(found.Race, found.Shrunk.Marshal(), 0o600); err != nil {
		return err
	}

	again, err := playOn(w, job{Race: &failed.race, Name: "race/" + name, Timeline: filepath.Join(s.Out, name+".html")})
	if _, found.Repeats = again.failure(kind); found.Repeats {
		failed = again
	}
	found.Explanation = failed.Explanation
	s.add(found)
	return err
}

func (s *search) add(found Finding) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.summary.Races, s.summary.Findings = append(s.summary.Races, found.Race), append(s.summary.Findings, found)
	if s.Found != nil {
		s.Found(found)
	}
}
