package host

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/turn"
)

type v2Routes struct{ *Client }

func (v2Routes) sessionPath(id string) string { return "/api/session/" + url.PathEscape(id) }

func (v2Routes) pokePath() string { return "/api/model" }

func (r v2Routes) models(ctx context.Context) (models []Model, err error) {
	var listing struct {
		Data []struct {
			ID, ProviderID string
			Variants       []struct{ ID string }
		}
	}
	err = r.get(ctx, "/api/model", &listing)
	for _, listed := range listing.Data {
		model := Model{ID: listed.ProviderID + "/" + listed.ID}
		for _, variant := range listed.Variants {
			model.Variants = append(model.Variants, variant.ID)
		}
		models = append(models, model)
	}
	return models, err
}

type v2Model struct {
	ID         string `json:"id"`
	ProviderID string `json:"providerID"`
	Variant    string `json:"variant,omitempty"`
}

type v2Session struct {
	ID, ParentID, Title, Version string
	Location                     struct{ Directory string }
	Time                         struct{ Created int64 }
}

func (s v2Session) session() Session {
	return Session{
		ID: s.ID, Parent: s.ParentID, Title: s.Title, Directory: s.Location.Directory, Version: s.Version,
		Created: time.UnixMilli(s.Time.Created),
	}
}

func (r v2Routes) createSession(ctx context.Context, title, model, variant string) (Session, error) {
	body := struct {
		Title string   `json:"title"`
		Model *v2Model `json:"model,omitempty"`
	}{Title: title}
	if provider, id, pinned := strings.Cut(model, "/"); pinned {
		body.Model = &v2Model{ID: id, ProviderID: provider, Variant: variant}
	}
	var answer struct{ Data v2Session }
	err := r.send(ctx, http.MethodPost, "/api/session", body, &answer)
	return answer.Data.session(), err
}

func (r v2Routes) session(ctx context.Context, id string) (Session, error) {
	var answer struct{ Data v2Session }
	err := r.get(ctx, r.sessionPath(id), &answer)
	return answer.Data.session(), err
}

// submit has no use for the variant, which belongs to the session.
func (r v2Routes) submit(ctx context.Context, session, prompt, text, _ string) error {
	return r.send(ctx, http.MethodPost, r.sessionPath(session)+"/prompt", map[string]string{"id": prompt, "text": text}, nil)
}

func (r v2Routes) busy(ctx context.Context, session Session) (bool, error) {
	var active struct{ Data map[string]struct{} }
	err := r.get(ctx, "/api/session/active", &active)
	_, listed := active.Data[session.ID]
	return listed, err
}

func (r v2Routes) parked(ctx context.Context, session, prompt string) (bool, error) {
	type item struct{ ID string }
	var inbox struct{ Data []item }
	err := r.get(ctx, r.sessionPath(session)+"/inbox", &inbox)
	return slices.Contains(inbox.Data, item{prompt}), err
}

// judge can rely on the list: a prompt enters it when a turn takes it in.
func (v2Routes) judge(messages []message) fate {
	found := fate{stage: turn.Running}
	for i, m := range messages {
		switch m.kind {
		case endMessage:
			return fate{stage: turn.Ended, outcome: m.outcome}
		case stepMessage:
			outcome, ends := v2TurnEnd(m, messages[i+1:])
			if ends {
				return fate{stage: turn.Ended, outcome: outcome}
			}
			found.outcome = outcome
		}
	}
	return found
}

// idle stages a revert to a message that does not exist. A session that runs a turn refuses before it looks.
func (r v2Routes) idle(ctx context.Context, session string) bool {
	answer, answered := errors.AsType[*StatusError](r.stageRevert(ctx, session, noMessage))
	return answered && strings.Contains(answer.Body, "MessageNotFoundError")
}

func (r v2Routes) stageRevert(ctx context.Context, session, from string) error {
	return r.send(ctx, http.MethodPost, r.sessionPath(session)+"/revert/stage", map[string]any{"messageID": from, "files": false}, nil)
}

func (r v2Routes) cut(ctx context.Context, session string, messages []message) error {
	if err := r.stageRevert(ctx, session, messages[len(messages)-1].id); err != nil {
		return err
	}
	return r.send(ctx, http.MethodPost, r.sessionPath(session)+"/revert/commit", nil, nil)
}

func (r v2Routes) unpark(ctx context.Context, session, prompt string) error {
	return r.send(ctx, http.MethodDelete, r.sessionPath(session)+"/inbox/"+url.PathEscape(prompt), nil, nil)
}

func (r v2Routes) putEnvironment(ctx context.Context, session string, variables map[string]string) error {
	body := map[string]map[string]string{"variables": variables}
	return r.send(ctx, http.MethodPut, r.sessionPath(session)+"/environment", body, nil)
}

func (v2Routes) show(context.Context, string) error { return nil }

func (v2Routes) toast(context.Context, string, string, string) error { return nil }
