package host

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/turn"
)

// clockSlack covers a prompt that was dated a little before the seat heard of it.
const clockSlack = time.Minute

// A Query asks about a session and, unless Prompt is empty, one of its prompts.
type Query struct {
	Session, Prompt string
	// Nudged is the earlier prompt that Prompt asks the model to take up, if it does.
	Nudged string
	// Since is a time at or before the prompt's sending. Older messages are not read.
	Since time.Time
	// Routine says that the clock has prompted the query, and no event.
	Routine bool

	// afterEnd says that a turn's closing event has prompted the query, so events are arriving.
	afterEnd bool
}

// Busy asks the server whether a session is running a turn.
func (h *Host) Busy(ctx context.Context, session string) (bool, error) {
	info, err := h.Session(ctx, session)
	if err != nil {
		return false, err
	}
	listed, err := h.client.routes.busy(ctx, info)
	return listed && !h.client.routes.idle(ctx, session), err
}

// A reading is a session's newest messages, newest first, back to a prompt if that was found.
type reading struct {
	fate
	messages []message
}

// Inspect reads the server's own state, which alone decides what has become of a prompt.
// If it shows that a turn is over, observers get that turn's [TurnEnded] first.
// If the session is gone, they get [Deleted].
func (h *Host) Inspect(ctx context.Context, query Query) (turn.Report, error) {
	report, err := h.inspect(ctx, query)
	if err == nil && h.Line() == 1 && query.Nudged != "" && report.Stage == turn.Ended {
		report.Outcome, err = h.outcomeOfNudged(ctx, query, report.Outcome)
	}
	if hasStatus(err, http.StatusNotFound) {
		if _, err := h.client.routes.session(ctx, query.Session); hasStatus(err, http.StatusNotFound) {
			h.mu.Lock()
			defer h.mu.Unlock()
			h.deleted(query.Session)
			return turn.Report{}, nil
		}
	}
	return report, err
}

// outcomeOfNudged is a failure if, while a nudge was on its way, another's turn may have failed on the prompt itself.
func (h *Host) outcomeOfNudged(ctx context.Context, query Query, outcome turn.Outcome) (turn.Outcome, error) {
	read, err := h.readListed(ctx, Query{Session: query.Session, Prompt: query.Nudged, Since: query.Since}, false)
	slices.Reverse(read.messages)
	answer := slices.IndexFunc(read.messages, func(m message) bool { return m.parent == query.Prompt })
	if read.stage != turn.Missing && answer >= 0 && h.client.routes.judge(read.messages[:answer+1]).outcome == turn.Failed {
		return turn.Failed, err
	}
	return outcome, err
}

func (h *Host) inspect(ctx context.Context, query Query) (turn.Report, error) {
	h.mu.Lock()
	s := h.session(query.Session)
	heardStep := s.v1.step.id
	query.afterEnd = s.endHeard && !query.Routine
	moves, justEnded, stillRuns := s.moves, query.afterEnd && !s.running, s.runs == query.Prompt
	h.mu.Unlock()

	// Most turns end plainly. One read then bears out their closing event: by a mark on 2.x, by the last step on 1.x.
	if justEnded && query.Prompt != "" {
		read, err := h.read(ctx, query, false)
		if err != nil {
			return turn.Report{}, err
		}
		h.mu.Lock()
		plain := read.stage == turn.Ended || h.Line() == 1 && read.stage == turn.Running && read.outcome != "" && s.moves == moves
		h.mu.Unlock()
		if plain {
			return read.report(false), nil
		}
	}

	began := time.Now().UnixMilli()
	busy, err := h.Busy(ctx, query.Session)
	if err != nil {
		return turn.Report{}, err
	}
	read, err := h.read(ctx, query, busy && stillRuns)
	if busy && err != nil {
		return turn.Report{Busy: true, Stage: turn.Unread}, nil
	}
	newer := read.messages
	if err == nil && !busy && heardStep != "" && !slices.ContainsFunc(newer, message.isStep) {
		newer, err = h.messagesFrom(ctx, query.Session, heardStep, 0) // Prompts that the turn never took are listed after its last step.
	}
	if err == nil && !busy {
		busy, err = h.Busy(ctx, query.Session) // A turn may have begun while the messages were read.
	}
	if err != nil {
		return turn.Report{}, err
	}

	h.mu.Lock()
	defer h.mu.Unlock()
	switch latest := newest(newer, message.partOfATurn); {
	case s.moves != moves, latest.id != "" && latest.outcome == "" && latest.created > began:
		return read.report(true), nil // What was read may be out of date.
	case busy && read.stage == turn.Running:
		s.runs = query.Prompt
	case !busy && s.running:
		if step := newest(newer, message.isStep); step.id != "" {
			h.emit(Output{Session: s.id, Step: step.id}) // Its own events may be missing too.
		}
		h.dropAsksBelow(s.id)
		h.end(s, cmp.Or(latest.outcome, turn.Failed))
	}
	return read.report(busy), nil
}

func (r reading) report(busy bool) turn.Report {
	if r.stage != turn.Ended && (r.stage != turn.Running || busy) {
		return turn.Report{Busy: busy, Stage: r.stage}
	}
	return turn.Report{
		Busy: busy, Stage: turn.Ended, Outcome: cmp.Or(r.outcome, turn.Failed),
		Failure: newest(r.messages, message.hasFailure).failure, Worked: slices.ContainsFunc(r.messages, message.callsATool),
	}
}

// read finds the prompt's fate. If its turn was running at the last look, and nothing
// says that it has ended since, one page is enough, however long the turn is.
func (h *Host) read(ctx context.Context, query Query, stillRuns bool) (reading, error) {
	began := time.Now().UnixMilli()
	read, err := h.readListed(ctx, query, stillRuns)
	if err != nil || read.stage != turn.Missing || query.Prompt == "" {
		return read, err
	}
	if h.Line() == 1 {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.session(query.Session).v1.noteUnstored(query.Prompt, began)
		return read, nil
	}
	if parked, err := h.client.routes.parked(ctx, query.Session, query.Prompt); parked || err != nil {
		return reading{fate{stage: turn.Waiting}, read.messages}, err
	}
	return h.readListed(ctx, query, false) // It may have moved from parked to listed meanwhile.
}

func (h *Host) readListed(ctx context.Context, query Query, stillRuns bool) (read reading, err error) {
	oldest := query.Since.Add(-clockSlack).UnixMilli()
	plainTurn := 2 // a prompt and a step
	if h.Line() == 2 {
		plainTurn++ // and the mark of its end
	}
	for m, err := range h.backwards(ctx, query.Session, plainTurn) {
		if err != nil {
			return reading{}, err
		}
		read.messages = append(read.messages, m)
		switch enough := len(read.messages) >= plainTurn; {
		case m.id == query.Prompt:
			since := slices.Clone(read.messages)
			slices.Reverse(since)
			if read.fate = h.client.routes.judge(since); read.early && query.afterEnd {
				read.fate = fate{stage: turn.Unread} // The end of the turn that it starts brings another look.
			}
			return read, nil
		case query.Prompt == "" && enough, m.isStep() && m.created < oldest:
			return read, nil
		case stillRuns && enough && newest(read.messages, message.partOfATurn).kind != endMessage:
			read.stage = turn.Running
			return read, nil
		}
	}
	return read, nil
}
