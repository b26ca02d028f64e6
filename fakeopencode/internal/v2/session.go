package v2

import (
	"cmp"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
)

// sessionState is what only this line knows of a session.
type sessionState struct {
	nextSeq    int
	outcome    string
	busy, idle time.Time
	lastEnd    *engine.Event
	instructed bool
}

func stateOf(s *engine.Session) *sessionState { return engine.DetailOf[sessionState](&s.Detail) }

type sessionInfo struct {
	ID          string        `json:"id"`
	ParentID    string        `json:"parentID,omitempty"`
	ProjectID   string        `json:"projectID"`
	Agent       string        `json:"agent,omitempty"`
	Model       *api.ModelRef `json:"model,omitempty"`
	Cost        int           `json:"cost"`
	Tokens      api.Tokens    `json:"tokens"`
	Outcome     string        `json:"outcome,omitempty"`
	Time        sessionTime   `json:"time"`
	Title       string        `json:"title,omitempty"`
	Metadata    shape.Object  `json:"metadata,omitzero"`
	Permissions []rule        `json:"permissions,omitzero"`
	Location    locationRef   `json:"location"`
}

type sessionTime struct {
	Created  int64 `json:"created"`
	Updated  int64 `json:"updated"`
	Busy     int64 `json:"busy,omitempty"`
	Idle     int64 `json:"idle,omitempty"`
	Archived int64 `json:"archived,omitempty"`
}

type rule struct {
	Action   string `json:"action"`
	Resource string `json:"resource"`
	Effect   string `json:"effect" shape:"enum=allow|deny|ask,as=Permission.Effect"`
}

func rulesOf(rules []config.Rule) []rule {
	return api.Map(rules, func(r config.Rule) rule { return rule(r) })
}

func fromWire(rules []rule) []config.Rule {
	return api.Map(rules, func(r rule) config.Rule { return config.Rule(r) })
}

func describeSession(s *engine.Session) sessionInfo {
	state := stateOf(s)
	info := sessionInfo{
		ID: s.ID, ParentID: s.ParentID, ProjectID: projectID(s.Directory), Agent: s.Agent, Model: api.RefOf(s.Model),
		Tokens: api.TokensOf(s.Tokens), Outcome: state.outcome, Title: s.Title, Metadata: s.Metadata,
		Permissions: rulesOf(s.Rules), Location: locationRef{s.Directory},
		Time: sessionTime{
			Created: s.Created.UnixMilli(), Updated: s.Updated.UnixMilli(), Archived: engine.Millis(s.Archived),
			Busy: engine.Millis(state.busy), Idle: engine.Millis(state.idle),
		},
	}
	if info.Model != nil {
		info.Model.Variant = cmp.Or(info.Model.Variant, "default")
	}
	return info
}

type createBody struct {
	ID          string        `json:"id,omitempty" shape:"prefix=ses"`
	ParentID    string        `json:"parentID,omitempty" shape:"prefix=ses"`
	Title       string        `json:"title,omitempty"`
	Agent       string        `json:"agent,omitempty"`
	Model       *api.ModelRef `json:"model,omitempty"`
	Location    *locationRef  `json:"location,omitempty"`
	Metadata    shape.Object  `json:"metadata,omitempty"`
	Permissions []rule        `json:"permissions,omitempty"`
}

// createSession returns the existing session for an id that is taken.
func (d *Dialect) createSession(call *api.Call) (any, error) {
	sent, err := body[createBody](call)
	if err != nil {
		return nil, err
	}
	if s := d.Session(sent.ID); s != nil {
		return data{Data: describeSession(s)}, nil
	}
	s := &engine.Session{
		ID: sent.ID, ParentID: sent.ParentID, Title: sent.Title, Agent: sent.Agent, Model: sent.Model.Config(),
		Metadata: sent.Metadata, Rules: fromWire(sent.Permissions), Directory: d.Source.Directory,
	}
	if sent.Location != nil {
		s.Directory = sent.Location.Directory
	}
	if sent.ParentID != "" {
		parent := d.Session(sent.ParentID)
		if parent == nil {
			return nil, sessionNotFound(sent.ParentID)
		}
		inherit(s, parent)
	}
	d.addSession(s)
	return data{Data: describeSession(s)}, nil
}

// inherit gives a child what it takes from its parent. The environment is not among it.
func inherit(child, parent *engine.Session) {
	child.ParentID, child.Directory = parent.ID, parent.Directory
	if child.Metadata == nil {
		child.Metadata = parent.Metadata
	}
	if child.Rules == nil {
		child.Rules = parent.Rules
	}
}

func (d *Dialect) addSession(s *engine.Session) {
	project := d.project(s.Directory)
	d.AddSession(s)
	d.emit(s, "session.created", struct {
		about
		Slug        string        `json:"slug"`
		Version     string        `json:"version"`
		ProjectID   string        `json:"projectID"`
		ParentID    string        `json:"parentID,omitempty"`
		Location    locationRef   `json:"location"`
		Subpath     string        `json:"subpath"`
		Title       string        `json:"title,omitempty"`
		Agent       string        `json:"agent,omitempty"`
		Metadata    shape.Object  `json:"metadata,omitzero"`
		Model       *api.ModelRef `json:"model,omitempty"`
		Permissions []rule        `json:"permissions,omitzero"`
	}{
		about{s.ID}, s.Slug, d.Version, project.ID, s.ParentID, locationRef{s.Directory}, "",
		s.Title, s.Agent, s.Metadata, api.RefOf(s.Model), rulesOf(s.Rules),
	})
}

func (d *Dialect) getSession(_ *api.Call, s *engine.Session) (any, error) {
	return data{Data: describeSession(s)}, nil
}

func (d *Dialect) listSessions(*api.Call) (any, error) {
	return page{Data: api.List(d.Sessions(func(*engine.Session) bool { return true }), describeSession)}, nil
}

func (d *Dialect) activeSessions(*api.Call) (any, error) {
	active := map[string]map[string]string{}
	for _, s := range d.Sessions((*engine.Session).LooksBusy) {
		active[s.ID] = map[string]string{"type": "running"}
	}
	return data{Data: active}, nil
}

type updateBody struct {
	Title *string `json:"title,omitempty"`
}

func (d *Dialect) updateSession(_ *api.Call, s *engine.Session, sent updateBody) (any, error) {
	if sent.Title != nil {
		d.rename(s, *sent.Title)
	}
	return nil, nil
}

func (d *Dialect) rename(s *engine.Session, title string) {
	s.Title, s.Updated = title, time.Now()
	d.emit(s, "session.renamed", struct {
		about
		Title string `json:"title"`
	}{about{s.ID}, title})
}

func (d *Dialect) removeSession(call *api.Call, s *engine.Session) (any, error) {
	if turn := s.Abort(engine.Aborted); turn != nil {
		d.Await(call.Context(), turn.Wound)
	}
	d.RemoveSession(s, func(removed *engine.Session) { d.emit(removed, "session.deleted", about{removed.ID}) })
	return nil, nil
}

type modelBody struct {
	Model api.ModelRef `json:"model"`
}

func (d *Dialect) switchModel(_ *api.Call, s *engine.Session, sent modelBody) (any, error) {
	s.Model = sent.Model.Config()
	d.record(s, "model-switched", sent)
	d.emit(s, "session.model.selected", struct {
		about
		modelBody
	}{about{s.ID}, sent})
	return nil, nil
}

type environmentBody struct {
	Variables map[string]string `json:"variables"`
}

// setEnvironment replaces the environment of the session's commands. It does not merge.
func (d *Dialect) setEnvironment(_ *api.Call, s *engine.Session, sent environmentBody) (any, error) {
	s.Env = sent.Variables
	return nil, nil
}
