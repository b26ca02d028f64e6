package invariant

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

var invariantRunsTrue = Invariant{
	ID:       "runs-true",
	Profiles: []string{"events.runs"},
	Holds: "Frames are well formed and in sequence. Each turn with output has one run, which holds that output " +
		"and closes as the turn ended. A run that a crash left open is closed with an error by the next start.",
	checkSeat: func(lives []*life, broken report) {
		if feed := readFeed(lives, broken); feed != nil {
			feed.matchTurns(lives, broken)
		}
	},
}

// FramesOwed reports whether a seat has yet to publish something that runs-true will ask for.
func FramesOwed(h *history.History) (owed bool) {
	for _, lives := range bySeat(livesOf(h)) {
		feed := readFeed(lives, func(history.Entry, string, ...any) {})
		if feed != nil && lives[len(lives)-1].mustCatchUp() && !happened(lives[len(lives)-1].death()) {
			feed.matchTurns(lives, func(history.Entry, string, ...any) { owed = true })
		}
	}
	return owed
}

// feed is the runs that a seat has published, in all of its lives.
type feed []run

type run struct {
	history.Run
	// first and last are the frames that hold its start and its latest event.
	first, last history.Entry
}

// readFeed returns nil after a bad frame, as what follows one means nothing.
func readFeed(lives []*life, broken report) feed {
	var reader history.RunReader
	runs, sent := feed{}, map[string]history.Frame{}
	for _, e := range lives[0].Entries {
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
			broken(e, "a frame of %s is out of place: %v", e.Session, err)
			return nil
		}
		if len(runs) < len(reader.Runs) {
			runs = append(runs, run{first: e})
		}
		runs[len(runs)-1].Run, runs[len(runs)-1].last = reader.Runs[len(runs)-1], e
	}
	return runs
}

// matchTurns pairs each session's runs with its turns, in order.
func (f feed) matchTurns(lives []*life, broken report) {
	var sessions []string
	due, runs, cutOff := map[string][]expectation{}, map[string][]run{}, map[string]bool{}
	for _, l := range lives {
		for _, e := range l.entries {
			if e.Kind == history.SessionCreated || e.Kind == history.TurnStarted {
				cutOff[e.Session] = l.crashedInRealTime()
			}
		}
		for _, t := range l.turns {
			if t.child {
				continue
			}
			x, earlier := l.expect(t), due[t.session]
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
		p := pairing{turns: due[session], runs: runs[session], cutOff: cutOff[session], complete: lives[len(lives)-1].mustCatchUp(), tried: map[[2]int]bool{}}
		if !p.from(0, 0) {
			broken(p.at, "%s", p.reason)
		}
	}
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
	at     history.Entry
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
		if flaw == "" && p.from(t+1, r+1) || turn.mayGoOnIn(p.runs[r]) && p.from(t+1, r) {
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

func (p *pairing) fail(depth int, at history.Entry, reason string) bool {
	if p.reason == "" || depth > p.depth {
		p.depth, p.at, p.reason = depth, at, reason
	}
	return false
}
