package host

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/seatcheck/seatcheck/connector/internal/turn"
)

// v2Turn follows a 2.x session by the positions of its events in the session's log.
type v2Turn struct {
	// latest is the furthest position seen, and lastEnd that of the furthest end.
	latest, lastEnd int64
	// stepOutcome stands in for the turn's if its end is lost and the next turn begins.
	stepOutcome turn.Outcome
}

type v2Event struct {
	Type    string
	Created int64
	// Durable.Seq is 0 for an event without a position, and for session.created.
	Durable struct{ Seq int64 }
	Data    struct {
		v2Session
		SessionID, AssistantMessageID, Reason, RequestID, Reply string

		Error struct{ Type, Message string }
		Form  struct{ ID, SessionID string }
	}
}

func (v2) event(h *Host, raw json.RawMessage) error {
	var event v2Event
	if err := json.Unmarshal(raw, &event); err != nil {
		return err
	}
	data := event.Data
	s := h.session(cmp.Or(data.SessionID, data.Form.SessionID))
	switch event.Type {
	case "session.created":
		data.ID, data.Time.Created = s.id, event.Created
		h.created(data.session())
	case "session.deleted":
		h.deleted(s.id)
	case "permission.asked", "form.created":
		h.asked(s, cmp.Or(data.ID, data.Form.ID))
	case "permission.replied", "form.replied", "form.cancelled":
		h.answered(s, cmp.Or(data.RequestID, data.ID), data.Reply == "reject" || event.Type == "form.cancelled")
	case "session.retry.scheduled":
		h.emit(Retrying{s.id, data.Error.Message})
	case "session.execution.succeeded", "session.execution.failed", "session.execution.interrupted":
		v2End(h, s, event)
	default:
		v2Progress(h, s, event)
		if data.AssistantMessageID != "" {
			h.emit(Output{Session: s.id, Step: data.AssistantMessageID})
		}
	}
	return nil
}

func v2Progress(h *Host, s *session, event v2Event) {
	t, position := &s.v2, event.Durable.Seq
	inOrder := position == 0 || position > t.latest
	t.latest = max(t.latest, position)
	if !inOrder {
		return
	}
	switch event.Type {
	case "session.execution.started":
		if s.running && position != 0 {
			h.end(s, cmp.Or(t.stepOutcome, turn.Failed))
		}
		h.advance(s)
	case "session.inbox.delivered":
		h.advance(s)
	case "session.step.started":
		h.advance(s)
		t.stepOutcome, s.stepped, s.rejected = "", true, false
	case "session.step.ended":
		t.stepOutcome = turn.Finished
	case "session.step.failed":
		if event.Data.Error.Type == "aborted" {
			t.stepOutcome = turn.Stopped
		}
	}
}

func v2End(h *Host, s *session, event v2Event) {
	t, position := &s.v2, event.Durable.Seq
	if position != 0 && position <= t.lastEnd {
		return
	}
	h.hearEnd(s)
	t.lastEnd = max(t.lastEnd, position)
	if position <= t.latest {
		return // It has no position, or belongs to a turn before the one that runs.
	}
	t.latest = position
	if !s.running {
		h.emit(Doubt{s.id})
		return
	}
	// A plain rejection of a permission is reported with the reason "shutdown".
	byUser := event.Data.Reason == "user" || s.rejected
	h.end(s, v2Outcome(strings.TrimPrefix(event.Type, "session.execution."), byUser))
}
