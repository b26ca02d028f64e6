package invariant

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

var runsTrue = Invariant{
	ID:     "runs-true",
	Claims: []string{"events.runs"},
	Says: "Frames are well formed and in sequence. Each turn with output has one run, which holds that output and closes as the turn ended. " +
		"Where events.durable is claimed, that holds across stops and lost links too, and a run that a crash left open is closed with an error by the next start.",
	check: func(r *record, t *tally) {
		for _, lives := range r.forRuns().bySeat() {
			if feed := readFeed(lives, t); feed != nil {
				feed.check(lives, t)
			}
		}
	},
}

// runExcuses are those that can change what a run must be like.
var runExcuses = []Excuse{HiddenEnd, HiddenStop, HiddenHost, NoPlugin}

// forRuns is the record up to the first trouble that only events.durable has frames outlast, unless that is claimed.
func (r *record) forRuns() *record {
	if r.claims("events.durable") {
		return r
	}
	joined := false
	for _, e := range r.Entries {
		joined = joined || e.Kind == history.Presence
		troubles := []history.Kind{history.StopBegan, history.SeatCrashed, history.SeatExited, history.BrokerDown, history.LinkCut}
		if joined && slices.Contains(troubles, e.Kind) || e.Withheld == history.BrokerCalls {
			before := *r.History
			before.Entries = before.Entries[:e.Step]
			return newRecord(&before, r.claims)
		}
	}
	return r
}

// owesFrames reports whether a running seat has yet to publish something that runs-true will ask for.
func (r *record) owesFrames() bool {
	return slices.ContainsFunc(r.forRuns().bySeat(), func(lives []*life) bool {
		if last := lives[len(lives)-1]; !last.mustCatchUp() || happened(last.death()) {
			return false
		}
		feed := readFeed(lives, new(tally))
		return feed != nil && feed.mismatch(lives, runExcuses) != nil
	})
}

// feed is the runs that a seat has published, in all of its lives.
type feed []run

type run struct {
	history.Run
	// first and last are the frames that hold its start and its latest event.
	first, last *history.Entry
}

// readFeed returns nil after a bad frame, as what follows one means nothing.
func readFeed(lives []*life, t *tally) feed {
	var reader history.RunReader
	runs, sent := feed{}, map[string]history.Frame{}
	for i := range lives[0].Entries {
		e := &lives[0].Entries[i]
		if e.Seat != lives[0].seat || !e.IsFrame() {
			continue
		}
		frame, err := history.ParseFrame(e.Payload)
		first, repeated := sent[frame.ID]
		switch {
		case err == nil && !repeated:
			sent[frame.ID], err = frame, reader.Read(frame)
		case err == nil && !reflect.DeepEqual(first, frame):
			err = errors.New("it has the id of another frame")
		case err == nil:
			continue
		}
		if err != nil {
			t.breaks(e, "", "a frame of %s is out of place: %v", e.Session, err)
			return nil
		}
		if len(runs) < len(reader.Runs) {
			runs = append(runs, run{first: e})
		}
		runs[len(runs)-1].Run, runs[len(runs)-1].last = reader.Runs[len(runs)-1], e
	}
	return runs
}

func (f feed) check(lives []*life, t *tally) {
	if f.mismatch(lives, nil) == nil {
		if len(f) > 0 {
			t.holds()
		}
		return
	}
	if failed := f.mismatch(lives, runExcuses); failed != nil {
		t.breaks(failed.at, "", "%s", failed.reason)
		return
	}
	// Only the excuses that the runs cannot do without are counted.
	needed := runExcuses
	for _, excuse := range runExcuses {
		without := slices.DeleteFunc(slices.Clone(needed), func(other Excuse) bool { return other == excuse })
		if !t.excuses(excuse, f.mismatch(lives, without) != nil) {
			needed = without
		}
	}
}

// mismatch pairs each session's runs with its turns, in order, and returns the earliest pairing that fails.
func (f feed) mismatch(lives []*life, allowed []Excuse) (failed *pairing) {
	var sessions []string
	due, runs, cutOff := map[string][]expectation{}, map[string][]run{}, map[string]bool{}
	for _, l := range lives {
		for _, e := range slices.Concat(l.of[history.SessionCreated], l.of[history.TurnStarted]) {
			cutOff[e.Session] = l.crashedInRealTime()
		}
		for _, t := range l.turns {
			if t.child {
				continue
			}
			x, earlier := l.expect(t, allowed), due[t.session]
			x.joinsLast = len(earlier) > 0 && earlier[len(earlier)-1].joinsNext
			due[t.session], sessions = append(earlier, x), append(sessions, t.session)
		}
	}
	for _, r := range f {
		// On real OpenCode the history lacks a turn that never reached the model.
		if lives[0].Exact || len(r.Texts)+len(r.Tools) > 0 {
			runs[r.first.Session], sessions = append(runs[r.first.Session], r), append(sessions, r.first.Session)
		}
	}
	slices.Sort(sessions)
	for _, session := range slices.Compact(sessions) {
		p := &pairing{turns: due[session], runs: runs[session], cutOff: cutOff[session], complete: lives[len(lives)-1].mustCatchUp(), tried: map[[2]int]bool{}}
		if !p.from(0, 0) && (failed == nil || p.at.Step < failed.at.Step) {
			failed = p
		}
	}
	return failed
}

// A pairing is a search, because a turn without output may or may not have a run.
type pairing struct {
	turns []expectation
	runs  []run
	// complete says that no more frames are to come.
	complete bool
	// cutOff says that the history may lack the last turns.
	cutOff bool
	tried  map[[2]int]bool

	// The failure that got furthest is the one to report.
	depth  int
	at     *history.Entry
	reason string
}

func (p *pairing) from(t, r int) bool {
	if p.tried[[2]int{t, r}] {
		return false
	}
	p.tried[[2]int{t, r}] = true
	switch {
	case r == len(p.runs) && (t == len(p.turns) || !p.complete), t == len(p.turns) && p.cutOff:
		return true
	case t == len(p.turns):
		return p.fail(r, p.runs[r].first, fmt.Sprintf("a run of %s belongs to no turn", p.runs[r].first.Session))
	}
	turn := p.turns[t]
	if r < len(p.runs) {
		flaw := turn.flawIn(p.runs[r], p.complete)
		// A seat that has left a turn, and comes back to its session, may open a second run for it.
		resumed := turn.left && r+1 < len(p.runs) && turn.flawIn(p.runs[r+1], p.complete) == ""
		if flaw == "" && (p.from(t+1, r+1) || resumed && p.from(t+1, r+2)) || turn.mayGoOnIn(p.runs[r]) && p.from(t+1, r) {
			return true
		}
		if flaw != "" {
			p.fail(r, p.runs[r].last, fmt.Sprintf("the run of %s %s", turn.name, flaw))
		}
	}
	if turn.required {
		return p.fail(r, turn.ended, fmt.Sprintf("%s had output, but has no run", turn.name))
	}
	return p.from(t+1, r)
}

func (p *pairing) fail(depth int, at *history.Entry, reason string) bool {
	if p.reason == "" || depth > p.depth {
		p.depth, p.at, p.reason = depth, at, reason
	}
	return false
}
