package host

import (
	"context"
	"iter"
	"net/http"
	"slices"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/turn"
)

// The first page holds a plain turn and the step before it, so its cost does not grow with the session.
const (
	firstPage   = 5
	largestPage = 50
)

// A RecordKind is a kind of thing that a model produces.
type RecordKind int

// The kinds of record.
const (
	TextRecord RecordKind = iota
	ReasoningRecord
	ToolRecord
)

// A Record is one thing that the model produced, in the same form on both lines. It
// has no place for a tool's arguments or result, or for anything that a user wrote.
type Record struct {
	Kind RecordKind
	// ID is unique in the session.
	ID           string
	Text         string
	Tool, CallID string
	// Settled says that a text is whole, or that a tool call is over.
	Settled bool
	// Began and Ended are zero where OpenCode keeps no time.
	Began, Ended time.Time
}

// A Step is one model call, as it is stored.
type Step struct {
	ID      string
	Created time.Time
	Records []Record
	Done    bool
	// Prompted says that the step took in a new prompt, and may have begun a turn with it.
	Prompted bool
	// Outcome is how the turn ended if this was its last step. It may be unknown.
	Outcome turn.Outcome
	// EndsTurn says that the messages alone show it to have been the last.
	EndsTurn bool
}

// Steps reads a session's steps, oldest first, from the one with the given id on. It
// leaves out those created before since. A session that is gone has none.
func (h *Host) Steps(ctx context.Context, session, from string, since time.Time) ([]Step, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*lookupTimeout)
	defer cancel()
	messages, err := h.messagesFrom(ctx, session, from, since.UnixMilli())
	if hasStatus(err, http.StatusNotFound) {
		return nil, nil
	}
	slices.Reverse(messages)
	return stepsOf(messages, h.Line()), err
}

// backwards yields a session's stored messages, newest first, with what else the Host knows of them.
func (h *Host) backwards(ctx context.Context, session string, first int) iter.Seq2[message, error] {
	return func(yield func(message, error) bool) {
		for cursor, limit := "", first; ; limit = min(4*limit, largestPage) {
			page, older, err := h.client.routes.page(ctx, session, cursor, limit)
			if err != nil {
				yield(message{}, err)
				return
			}
			h.mu.Lock()
			if s := h.sessions[session]; s != nil {
				s.v1.annotate(page)
			}
			h.mu.Unlock()
			for _, m := range page {
				if !yield(m, nil) {
					return
				}
			}
			if cursor = older; older == "" || len(page) < limit {
				return
			}
		}
	}
}

// messagesFrom reads back from the newest message.
func (h *Host) messagesFrom(ctx context.Context, session, from string, since int64) (messages []message, err error) {
	for m, err := range h.withRetracted(session, h.backwards(ctx, session, firstPage)) {
		if err != nil {
			return nil, err
		}
		// On 2.x a prompt is dated when it was sent, not where it stands, so only a step ends the search.
		if m.isStep() && m.created < since {
			break
		}
		if messages = append(messages, m); m.id == from {
			break
		}
	}
	return messages, nil
}

func stepsOf(messages []message, line int) (steps []Step) {
	prompted, parent := false, ""
	for i, m := range messages {
		if m.kind != stepMessage {
			prompted = prompted || m.kind == takenMessage
			continue
		}
		step := Step{ID: m.id, Created: time.UnixMilli(m.created), Records: m.records, Done: m.completed != 0, Prompted: prompted}
		if line == 1 {
			// A prompt that a hook has held up is filed before steps that never saw it.
			step.Prompted, parent = m.parent != parent, m.parent
			step.Outcome, step.EndsTurn = m.outcome, v1EndsTurn(messages, i)
		} else {
			step.Outcome, step.EndsTurn = v2TurnEnd(m, messages[i+1:])
			// A complete step with no mark after it is followed by one of the same turn.
			if last := len(steps) - 1; last >= 0 && steps[last].Done && !steps[last].EndsTurn {
				step.Prompted = false
			}
		}
		steps, prompted = append(steps, step), false
	}
	return steps
}

// optionalTime reads epoch milliseconds, of which 0 is none.
func optionalTime(milliseconds int64) time.Time {
	if milliseconds == 0 {
		return time.Time{}
	}
	return time.UnixMilli(milliseconds)
}
