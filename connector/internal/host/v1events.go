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
	// prompts and steps are the messages seen so far. OpenCode announces each many times.
	prompts, steps []string
	// waiting are the stored prompts that no step has taken in.
	waiting []string
	step    v1Step
}

// v1Step is the latest step of the running turn.
type v1Step struct {
	id        string
	completed bool
	outcome   turn.Outcome
	// failure comes from a session.error, which precedes the step's own record of it.
	failure turn.Outcome
	// closing is the last busy, which follows the last step.
	closing bool
}

type v1Event struct {
	Type       string
	Properties struct {
		SessionID, ID, RequestID string
		Info                     v1Info
		Status                   struct{ Type string }
		Error                    *v1Error
		Part                     struct{ MessageID, Type string }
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
			s.v1.step.closing = s.v1.step.completed
			h.advance(s)
		}
	case "session.idle":
		v1Idle(h, s)
	case "session.error":
		v1Failure(h, s, cmp.Or(p.Error, &v1Error{}))
	case "message.updated":
		v1Message(h, s, p.Info)
	case "message.part.updated":
		if slices.Contains(s.v1.steps, p.Part.MessageID) && !strings.HasPrefix(p.Part.Type, "step-") {
			h.emit(Output{Session: s.id, Step: p.Part.MessageID})
		}
	case "permission.asked":
		h.permission(s, p.ID, true)
	case "permission.replied":
		h.permission(s, p.RequestID, false)
	}
	return nil
}

func v1Message(h *Host, s *session, info v1Info) {
	t := &s.v1
	if info.Role != "assistant" {
		t.notePrompt(info.ID)
		return
	}
	if !slices.Contains(t.steps, info.ID) {
		t.steps, t.step = remember(t.steps, info.ID), v1Step{id: info.ID}
		h.advance(s)
		// A step takes in all prompts that wait, and names the last as its parent.
		t.notePrompt(info.ParentID)
		taken := slices.Index(t.waiting, info.ParentID) + 1
		s.take(t.waiting[:taken]...)
		t.waiting = t.waiting[taken:]
	}
	if info.ID == t.step.id && info.Time.Completed != 0 {
		t.step.completed, t.step.outcome = true, info.outcome()
		if info.Error == nil {
			t.step.failure = ""
		}
	}
	h.emit(Output{Session: s.id, Step: info.ID})
}

func (t *v1Turn) notePrompt(id string) {
	if !slices.Contains(t.prompts, id) {
		t.prompts, t.waiting = remember(t.prompts, id), remember(t.waiting, id)
	}
}

func v1Failure(h *Host, s *session, failure *v1Error) {
	if strings.Contains(failure.Data.Message, notRun) {
		return
	}
	if s.running {
		s.v1.step.failure = failure.outcome()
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
		// The turn failed on these prompts, as with an unknown model, before any step.
		s.take(t.waiting...)
		t.waiting = nil
		h.end(s, turn.Failed, s.carried)
	case step.failure != "":
		h.end(s, step.failure, s.carried)
	case step.closing && step.outcome != "" && len(t.waiting) == 0:
		h.end(s, step.outcome, s.carried)
	case step.completed || step.id == "":
		h.emit(Doubt{s.id})
	}
}
