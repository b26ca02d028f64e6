package host

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/seatcheck/seatcheck/connector/internal/turn"
)

// v1Turn follows a 1.x session. Its idles name no turn, and come twice after a
// failure, so an idle ends a turn only if what went before it leads to an end.
type v1Turn struct {
	// steps are those seen so far. OpenCode announces each many times.
	steps []string
	step  v1Step

	notes []v1Note
	// announced has the latest messages, in the order in which they were stored.
	announced []v1Announcement
}

// v1Step is the latest step of the running turn.
type v1Step struct {
	id        string
	completed bool
	outcome   turn.Outcome
	// failure comes from a session.error, which precedes the step's own record of it.
	failure turn.Outcome
	cause   turn.Failure
	// closing is the last busy, which follows the last step.
	closing bool
}

type v1Event struct {
	Type       string
	Properties struct {
		SessionID, ID, RequestID, Reply string
		Info                            v1Info
		Status                          struct{ Type, Message string }
		Error                           *v1Error
		Part                            v1Part
	}
}

func (v1) event(h *Host, raw json.RawMessage) error {
	var event v1Event
	if err := json.Unmarshal(raw, &event); err != nil {
		return err
	}
	p := event.Properties
	if p.SessionID == "" {
		return nil // A plugin that fails to load is announced as a session.error.
	}
	s := h.session(p.SessionID)
	switch event.Type {
	case "session.created":
		h.created(p.Info.session())
	case "session.deleted":
		h.deleted(s.id)
	case "session.status":
		// The idle status is followed by session.idle. Acting on the first would let
		// the second be taken for the end of the next prompt.
		if p.Status.Type != "idle" {
			v1Busy(h, s)
		}
		if p.Status.Type == "retry" {
			h.emit(Retrying{s.id, p.Status.Message})
		}
	case "session.idle":
		v1Idle(h, s)
	case "session.error":
		v1Failure(h, s, cmp.Or(p.Error, &v1Error{}))
	case "message.updated":
		v1Message(h, s, p.Info)
	case "message.part.updated":
		if slices.Contains(s.v1.steps, p.Part.MessageID) && p.Part.isNews() {
			h.emit(Output{Session: s.id, Step: p.Part.MessageID})
		}
	case "permission.asked", "question.asked":
		h.asked(s, p.ID)
	case "permission.replied", "question.replied", "question.rejected":
		h.answered(s, p.RequestID, p.Reply == "reject" || event.Type == "question.rejected")
	}
	return nil
}

func v1Busy(h *Host, s *session) {
	s.v1.step.closing = s.v1.step.completed
	h.advance(s)
}

func v1Message(h *Host, s *session, info v1Info) {
	t := &s.v1
	t.noteAnnounced(info, !s.running)
	if info.Role != "assistant" {
		return
	}
	if !slices.Contains(t.steps, info.ID) {
		h.advance(s)
		if t.step.id != "" && !t.step.completed {
			// The turn before has died without a word, or its events were lost. This one's end is not its end.
			h.emit(Doubt{s.id})
		}
		t.steps, t.step = remember(t.steps, info.ID), v1Step{id: info.ID}
		s.stepped, s.rejected = true, false
	}
	if info.ID == t.step.id && info.Time.Completed != 0 {
		t.step.completed, t.step.outcome = true, info.outcome()
		if info.Error == nil {
			t.step.failure = ""
		}
	}
	h.emit(Output{Session: s.id, Step: info.ID})
}

func v1Failure(h *Host, s *session, failure *v1Error) {
	if strings.Contains(failure.Data.Message, notRun) {
		return
	}
	if t := &s.v1; s.running {
		t.step.failure, t.step.cause = failure.outcome(), failure.failure()
		t.notes = remember(t.notes, v1Note{id: t.step.id, outcome: t.step.failure, failure: t.step.cause})
	}
	if failure.Name == "UnknownError" {
		h.emit(Refused{s.id})
	}
}

func v1Idle(h *Host, s *session) {
	h.hearEnd(s)
	t := &s.v1
	switch step := t.step; {
	case !s.running:
	case step.failure == turn.Failed && step.id == "":
		// The turn failed before any step, as with an unknown model, and nothing stored will say so.
		t.notes = remember(t.notes, v1Note{id: s.latest, admitted: t.note(s.latest).admitted, outcome: turn.Failed, failure: step.cause})
		h.end(s, turn.Failed)
	case step.failure != "":
		h.end(s, step.failure)
	case step.outcome == turn.Stopped, step.outcome == turn.Failed, step.outcome != "" && step.closing:
		h.end(s, step.outcome)
	case step.completed && s.rejected:
		h.end(s, turn.Stopped)
	case step.completed || step.id == "":
		h.emit(Doubt{s.id})
	}
}
