package host

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/turn"
)

type v1Routes struct{ *Client }

func (v1Routes) sessionPath(id string) string { return "/session/" + url.PathEscape(id) }

func (v1Routes) pokePath() string { return "/session?limit=1" }

func (r v1Routes) models(ctx context.Context) (models []Model, err error) {
	var listing struct {
		All []struct {
			ID     string
			Models map[string]struct{ Variants map[string]struct{} }
		}
	}
	err = r.get(ctx, "/provider", &listing)
	for _, provider := range listing.All {
		for _, id := range slices.Sorted(maps.Keys(provider.Models)) {
			models = append(models, Model{provider.ID + "/" + id, slices.Sorted(maps.Keys(provider.Models[id].Variants))})
		}
	}
	return models, err
}

// v1Info is a session or a message. Events carry both under one name.
type v1Info struct {
	ID, ParentID string
	Time         struct{ Created, Completed int64 }

	Title, Directory, Version string

	Role, Finish string
	Error        *v1Error
	// Summary is true for a compaction. A prompt gets an object once a step has answered it.
	Summary json.RawMessage
}

type v1Error struct {
	Name string
	Data struct {
		Message    string
		StatusCode int
	}
}

func (e *v1Error) outcome() turn.Outcome {
	if e.Name == "MessageAbortedError" {
		return turn.Stopped
	}
	return turn.Failed
}

// failure takes a nil error, which is what most steps have.
func (e *v1Error) failure() turn.Failure {
	switch {
	case e == nil:
		return turn.Failure{}
	case e.Name == "ContextOverflowError":
		return turn.Failure{Status: http.StatusRequestEntityTooLarge, Message: e.Data.Message}
	}
	return turn.Failure{Status: e.Data.StatusCode, Message: e.Data.Message}
}

func (i v1Info) session() Session {
	return Session{
		ID: i.ID, Parent: i.ParentID, Title: i.Title, Directory: i.Directory, Version: i.Version,
		Created: time.UnixMilli(i.Time.Created),
	}
}

// outcome is how the turn ends if this assistant message is its last.
func (i v1Info) outcome() turn.Outcome {
	switch {
	case i.Error != nil:
		return i.Error.outcome()
	case i.Time.Completed == 0, i.Finish == "tool-calls":
		return ""
	case i.Finish == "":
		return turn.Stopped // An abort during the wait for a retry leaves no other trace.
	case i.Finish == "length":
		return turn.CutByLength
	}
	return turn.Finished
}

// createSession leaves the model to the config's default agent.
func (r v1Routes) createSession(ctx context.Context, title, _, _ string) (Session, error) {
	var info v1Info
	err := r.send(ctx, http.MethodPost, "/session", map[string]string{"title": title}, &info)
	return info.session(), err
}

func (r v1Routes) session(ctx context.Context, id string) (Session, error) {
	var info v1Info
	err := r.get(ctx, r.sessionPath(id), &info)
	return info.session(), err
}

// submit names the variant each time: a session keeps its model, but not that.
func (r v1Routes) submit(ctx context.Context, session, prompt, text, variant string) error {
	body := struct {
		MessageID string     `json:"messageID"`
		Parts     []textPart `json:"parts"`
		Variant   string     `json:"variant,omitempty"`
	}{prompt, []textPart{{Type: "text", Text: text}}, variant}
	return r.send(ctx, http.MethodPost, r.sessionPath(session)+"/prompt_async", body, nil)
}

func (r v1Routes) busy(ctx context.Context, session Session) (bool, error) {
	var statuses map[string]struct{ Type string }
	err := r.get(ctx, "/session/status?"+url.Values{"directory": {session.Directory}}.Encode(), &statuses)
	status, listed := statuses[session.ID]
	return listed && status.Type != "idle", err
}

// idle deletes a message that does not exist, which only a session that runs no turn allows.
func (r v1Routes) idle(ctx context.Context, session string) bool {
	return r.cut(ctx, session, []message{{id: noMessage}}) == nil
}

func (r v1Routes) cut(ctx context.Context, session string, messages []message) error {
	for _, m := range messages {
		if err := r.send(ctx, http.MethodDelete, r.sessionPath(session)+"/message/"+url.PathEscape(m.id), nil, nil); err != nil {
			return err
		}
	}
	return nil
}

func (v1Routes) unpark(context.Context, string, string) error { return nil }

func (v1Routes) parked(context.Context, string, string) (bool, error) { return false, nil }

// judge takes for proof that the model was shown a prompt only a step that answers it, or that begins a turn
// for one that was stored after it. Any other may have passed over this one, or may have failed on it.
func (v1Routes) judge(messages []message) fate {
	prompt := messages[0]
	first := slices.IndexFunc(messages, func(m message) bool { return m.parent == prompt.id })
	for i := 0; first < 0; i++ {
		if i == len(messages) {
			return fate{stage: turn.Waiting}
		}
		m := messages[i]
		answeredAgain := func(later message) bool { return later.parent == m.parent }
		switch {
		case m.parentBegan && 0 < prompt.place && prompt.place < m.parentPlace:
			first = i
		case m.isStep() && m.created < prompt.admitted, 0 < m.place && m.place < prompt.place: // It began before the prompt was stored.
		case m.isStep() && slices.ContainsFunc(messages[i+1:], answeredAgain): // The prompt's storing had the host answer the same parent again.
		case m.outcome == turn.Failed, m.isStep() && m.outcome == "" && v1EndsTurn(messages, i):
			return fate{stage: turn.Running, outcome: turn.Failed, early: m.isStep() && prompt.admitted != 0 && prompt.place == 0}
		}
	}
	found := fate{stage: turn.Running}
	for i := first; i < len(messages); i++ {
		if !messages[i].isStep() {
			continue
		}
		found.outcome = messages[i].outcome
		// Nothing marks the end of the latest turn, so only the session's status can say that it came.
		if v1EndsTurn(messages, i) && slices.ContainsFunc(messages[i+1:], message.isStep) {
			return fate{stage: turn.Ended, outcome: cmp.Or(found.outcome, turn.Failed)}
		}
	}
	return found
}

func (r v1Routes) show(ctx context.Context, session string) error {
	return r.send(ctx, http.MethodPost, "/tui/select-session", map[string]string{"sessionID": session}, nil)
}

func (r v1Routes) toast(ctx context.Context, title, message, variant string) error {
	body := map[string]string{"title": title, "message": message, "variant": variant}
	return r.send(ctx, http.MethodPost, "/tui/show-toast", body, nil)
}
