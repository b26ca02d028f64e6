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
	prompts []*v1Prompt
	steps   []string
	step    v1Step
	// aborted are the steps whose abort was announced, which comes before its record.
	aborted []string

	admissions []*v1Admission
	// witnessed is the latest step that [v1Witness] has looked at.
	witnessed string
}

type v1Prompt struct {
	id      string
	created int64
	taken   bool
	// takenBy is the step that took it in. A turn can also fail on it before any step.
	takenBy string
	// readable says that it was stored before the latest busy, after which a step reads the messages.
	readable bool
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
		SessionID, ID, RequestID, Reply string
		Info                            v1Info
		Status                          struct{ Type string }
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
	case "permission.asked":
		h.permissionAsked(s, p.ID)
	case "permission.replied":
		h.permissionAnswered(s, p.RequestID, p.Reply)
	}
	return nil
}

func v1Busy(h *Host, s *session) {
	s.v1.step.closing = s.v1.step.completed
	for _, prompt := range s.v1.prompts {
		prompt.readable = true
	}
	h.advance(s)
}

func v1Message(h *Host, s *session, info v1Info) {
	t := &s.v1
	if info.Role != "assistant" {
		t.note(info.ID, info.Time.Created)
		return
	}
	if !slices.Contains(t.steps, info.ID) {
		h.advance(s)
		if t.step.id != "" && !t.step.completed {
			// The turn before has died without a word, or its events were lost. This one's end is not its end.
			s.carried = nil
			h.emit(Doubt{s.id})
		}
		v1Take(h, s, t.note(info.ParentID, 0), info.ID)
		t.steps, t.step, s.rejected = remember(t.steps, info.ID), v1Step{id: info.ID}, false
	}
	if info.ID == t.step.id && info.Time.Completed != 0 {
		t.step.completed, t.step.outcome = true, info.outcome()
		if info.Error == nil {
			t.step.failure = ""
		}
	}
	h.emit(Output{Session: s.id, Step: info.ID})
}

// place is that of a prompt among those seen, or -1.
func (t *v1Turn) place(id string) int {
	return slices.IndexFunc(t.prompts, func(p *v1Prompt) bool { return p.id == id })
}

// note returns the place of a prompt, and adds it if it is new.
func (t *v1Turn) note(id string, created int64) int {
	if i := t.place(id); i >= 0 {
		return i
	}
	t.prompts = remember(t.prompts, &v1Prompt{id: id, created: created})
	return len(t.prompts) - 1
}

// v1Take notes what a new step takes in: its parent, all that was stored before that,
// and any prompt that a hook held up, which is stored after the parent but filed before it.
func v1Take(h *Host, s *session, parent int, step string) {
	t := &s.v1
	for i, p := range t.prompts {
		filedBefore := t.step.id == "" || p.created < t.prompts[parent].created
		if !p.taken && (i <= parent || p.readable && filedBefore) {
			p.taken, p.takenBy = true, step
			h.take(s, p.id)
		}
	}
}

func v1Failure(h *Host, s *session, failure *v1Error) {
	if strings.Contains(failure.Data.Message, notRun) {
		return
	}
	if t := &s.v1; s.running {
		if t.step.failure = failure.outcome(); t.step.failure == turn.Stopped {
			t.aborted = remember(t.aborted, t.step.id)
		}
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
		v1Take(h, s, len(t.prompts)-1, "")
		h.end(s, turn.Failed, s.carried)
	case step.failure != "":
		h.end(s, step.failure, s.carried)
	case step.outcome == turn.Stopped, step.outcome == turn.Failed, step.outcome != "" && step.closing:
		h.end(s, step.outcome, s.carried)
	case step.completed && s.rejected:
		h.end(s, turn.Stopped, s.carried)
	case step.completed || step.id == "":
		h.emit(Doubt{s.id})
	}
}
