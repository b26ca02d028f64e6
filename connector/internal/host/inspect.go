package host

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/turn"
)

const (
	pageSize = 20
	// clockSlack covers a prompt that was dated a little before the seat heard of it.
	clockSlack = time.Minute
)

// A message is a stored message, as far as it tells of turns.
type message struct {
	id, parent string
	kind       messageKind
	// created and completed are epoch milliseconds.
	created, completed int64
	// outcome is how the turn ended if this was its last message. It is empty for one
	// that cannot be the last of a turn that ended well or was stopped.
	outcome turn.Outcome
	records []Record

	// On 1.x, lastPart is an id that sorts by time, and parentAdmitted is when the
	// parent passed the seat's hook, or 0.
	lastPart       string
	parentAdmitted int64
	// compacts marks a 1.x prompt with which OpenCode starts a compaction in the middle
	// of a turn, and summary the step of any compaction.
	compacts, summary bool
}

func (m message) isStep() bool { return m.kind == stepMessage }

func (m message) partOfATurn() bool { return m.kind != otherMessage && m.kind != promptMessage }

// newest finds the first match among messages that are newest first. It is zero if there is none.
func newest(messages []message, match func(message) bool) message {
	if i := slices.IndexFunc(messages, match); i >= 0 {
		return messages[i]
	}
	return message{}
}

type messageKind int

const (
	otherMessage messageKind = iota
	promptMessage
	// takenMessage is a 2.x prompt. It is listed as a step takes it in, which may be
	// long before that step's own message.
	takenMessage
	stepMessage
	// endMessage is the mark with which 2.x closes a turn.
	endMessage
)

// A fate is what the messages say of a prompt. If its stage is Running, the outcome
// is the one that holds should the session be idle.
type fate struct {
	stage   turn.Stage
	outcome turn.Outcome
}

// A Query asks about a session and, unless Prompt is empty, one of its prompts.
type Query struct {
	Session, Prompt string
	// Since is a time at or before the prompt's sending. Older messages are not read.
	Since time.Time
	// Routine says that whatever was under way has had time to show in the messages.
	Routine bool
}

// Busy asks the server whether a session is running a turn.
func (h *Host) Busy(ctx context.Context, session string) (bool, error) {
	info, err := h.Session(ctx, session)
	if err != nil {
		return false, err
	}
	return h.client.routes.busy(ctx, info)
}

// Withdraw takes back a 2.x prompt that waits. It does nothing to one that has run.
func (h *Host) Withdraw(ctx context.Context, session, prompt string) error {
	return v2Routes{h.client}.withdraw(ctx, session, prompt)
}

// Inspect reads the server's own state, which holds when events are lost or late.
// If it shows that a turn is over, observers get that turn's [TurnEnded] first.
func (h *Host) Inspect(ctx context.Context, query Query) (turn.Report, error) {
	h.mu.Lock()
	s := h.session(query.Session)
	moves, running, endHeard, carrying := s.moves, s.running, s.endHeard, len(s.carried) > 0
	taken := slices.Contains(s.taken, query.Prompt)
	h.mu.Unlock()

	began := time.Now().UnixMilli()
	busy, err := h.Busy(ctx, query.Session)
	if err != nil {
		return turn.Report{}, err
	}
	found, messages, err := h.read(ctx, query, taken, busy && running && taken && !endHeard)
	if err == nil && !busy {
		// A turn may have begun while the messages were read.
		busy, err = h.Busy(ctx, query.Session)
	}
	if err != nil {
		return turn.Report{}, err
	}
	latest := newest(messages, message.partOfATurn)
	stepOpen := latest.id != "" && latest.outcome == ""
	// The status can stay busy after a turn. It is overruled only by events and messages together.
	eventsSayIdle := endHeard || !running && found.stage != turn.Running
	// 2.x lists the prompts of the running turn, so a mark that comes after them is that turn's end.
	markedOver := carrying && latest.kind == endMessage
	if query.Routine && (eventsSayIdle && !stepOpen || markedOver) {
		busy = false
	}

	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case s.moves != moves, stepOpen && latest.created > began:
		busy = true // What was read may be out of date.
	case !busy && s.running:
		if step := newest(messages, message.isStep); step.id != "" {
			h.emit(Output{Session: s.id, Step: step.id}) // Its own events may be missing too.
		}
		h.end(s, cmp.Or(latest.outcome, turn.Failed), nil)
	}
	if found.stage == turn.Running && !busy {
		found.stage = turn.Ended
	}
	report := turn.Report{Busy: busy, Stage: found.stage}
	if found.stage == turn.Ended {
		report.Outcome = cmp.Or(found.outcome, turn.Failed)
	}
	return report, nil
}

func (h *Host) takenBy(query Query) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.session(query.Session).v1.takenBy(query.Prompt)
}

// read finds the prompt's fate, and returns the messages that it has read, newest first. If
// all else says that the prompt's turn is running, one page is enough, however long it is.
func (h *Host) read(ctx context.Context, query Query, taken, running bool) (found fate, messages []message, err error) {
	routes := h.client.routes
	// A prompt moves from parked to listed, so looking in that order cannot miss it.
	if query.Prompt != "" && !taken {
		parked, err := routes.parked(ctx, query.Session, query.Prompt)
		if err != nil {
			return fate{}, nil, err
		}
		if parked {
			found.stage = turn.Waiting
		}
	}
	tooOld := func(m message) bool {
		return m.kind == stepMessage && m.created < query.Since.Add(-clockSlack).UnixMilli()
	}
	for cursor := ""; ; {
		page, older, err := h.page(ctx, query.Session, cursor, pageSize)
		if err != nil {
			return fate{}, nil, err
		}
		messages = append(messages, page...)
		if i := slices.IndexFunc(page, func(m message) bool { return m.id == query.Prompt }); i >= 0 {
			since := slices.Clone(messages[:len(messages)-len(page)+i+1])
			slices.Reverse(since)
			return routes.judge(since, h.takenBy(query)), messages, nil
		}
		if running && newest(messages, message.partOfATurn).kind != endMessage {
			return fate{stage: turn.Running}, messages, nil
		}
		if cursor = older; found.stage == turn.Waiting || query.Prompt == "" || older == "" || len(page) == 0 || slices.ContainsFunc(page, tooOld) {
			return found, messages, nil
		}
	}
}
