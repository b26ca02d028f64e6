package v2

import (
	"fmt"
	"path/filepath"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
)

// sessionState is what only this line knows of a session.
type sessionState struct {
	nextSeq      int
	outcome      string
	busy, idle   time.Time
	lastEnd      *engine.Event
	viewed       int64
	fork         *forkInfo
	revert       *revertInfo
	instructions instructions
	// steerOnly keeps the next execution from taking queued prompts in.
	steerOnly bool
	// refusal is the last of a plugin's ctx.permission.assert during a tool call.
	refusal *engine.Error
}

func stateOf(s *engine.Session) *sessionState { return engine.DetailOf[sessionState](&s.Detail) }

type sessionInfo struct {
	ID          string        `json:"id" shape:"prefix=ses"`
	ParentID    string        `json:"parentID,omitempty"`
	Fork        *forkInfo     `json:"fork,omitempty"`
	ProjectID   string        `json:"projectID"`
	Agent       string        `json:"agent,omitempty"`
	Model       *api.ModelRef `json:"model,omitempty"`
	Cost        float64       `json:"cost"`
	Tokens      api.Tokens    `json:"tokens"`
	Outcome     string        `json:"outcome,omitempty"`
	Time        sessionTime   `json:"time"`
	Title       string        `json:"title,omitempty"`
	Metadata    shape.Object  `json:"metadata,omitzero"`
	Permissions []rule        `json:"permissions,omitzero"`
	Revert      *revertInfo   `json:"revert,omitempty"`
	Location    locationRef   `json:"location"`
}

type sessionTime struct {
	Created  int64 `json:"created"`
	Updated  int64 `json:"updated"`
	Busy     int64 `json:"busy,omitempty"`
	Idle     int64 `json:"idle,omitempty"`
	Viewed   int64 `json:"viewed,omitempty"`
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

func (d *Dialect) describeSession(s *engine.Session) sessionInfo {
	state := stateOf(s)
	info := sessionInfo{
		ID: s.ID, ParentID: s.ParentID, ProjectID: projectID(s.Directory), Agent: s.Agent, Model: api.RefOf(s.Model.WithVariant()),
		Tokens: api.TokensOf(s.Tokens), Outcome: state.outcome, Title: s.Title, Metadata: s.Metadata,
		Permissions: rulesOf(s.Rules), Location: locationRef{s.Directory}, Fork: state.fork, Revert: state.revert,
		Time: sessionTime{
			Created: s.Created.UnixMilli(), Updated: s.Updated.UnixMilli(), Archived: engine.Millis(s.Archived),
			Busy: engine.Millis(state.busy), Idle: engine.Millis(state.idle), Viewed: state.viewed,
		},
	}
	if d.early {
		info.Time.Busy = 0
	}
	return info
}

type createBody struct {
	ID          string        `json:"id,omitempty" shape:"prefix=ses,as=Session.ID"`
	ParentID    string        `json:"parentID,omitempty" shape:"prefix=ses,as=Session.ID"`
	Title       string        `json:"title,omitempty"`
	Agent       string        `json:"agent,omitempty" shape:"as=Agent.ID"`
	Model       *api.ModelRef `json:"model,omitempty" shape:"as=Model.Ref"`
	Location    *locationRef  `json:"location,omitempty" shape:"as=Location.PublicRef"`
	Metadata    shape.Object  `json:"metadata,omitempty" shape:"as=Session.Metadata"`
	Permissions []rule        `json:"permissions,omitempty" shape:"as=Permission.Ruleset,of=Permission.Rule"`
}

// createSession returns the existing session for an id that is taken.
func (d *Dialect) createSession(call *api.Call) (any, error) {
	sent, err := body[createBody](call)
	if err != nil {
		return nil, err
	}
	if s := d.Session(sent.ID); s != nil {
		return data{Data: d.describeSession(s)}, nil
	}
	s := &engine.Session{
		ID: sent.ID, ParentID: sent.ParentID, Title: sent.Title, Agent: sent.Agent, Model: sent.Model.Config(),
		Metadata: sent.Metadata, Rules: fromWire(sent.Permissions), Directory: d.Source.Directory,
	}
	if sent.Location != nil {
		s.Directory = filepath.Clean(sent.Location.Directory)
	}
	if sent.ParentID != "" {
		parent := d.Session(sent.ParentID)
		if parent == nil {
			return nil, sessionNotFound(sent.ParentID)
		}
		inherit(s, parent)
	}
	if !filepath.IsAbs(s.Directory) {
		return nil, fmt.Errorf("the directory %q is not absolute", s.Directory)
	}
	d.addSession(s)
	return data{Data: d.describeSession(s)}, nil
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
	d.remindOfPlan(s, "")
}

func (d *Dialect) getSession(_ *api.Call, s *engine.Session) (any, error) {
	return data{Data: d.describeSession(s)}, nil
}

func (d *Dialect) activeSessions(*api.Call) (any, error) {
	active := map[string]map[string]string{}
	for _, s := range d.Sessions((*engine.Session).LooksBusy) {
		active[s.ID] = map[string]string{"type": "running"}
	}
	return data{Data: active}, nil
}

// removeSession stops the turns of a session and its descendants, and removes them.
func (d *Dialect) removeSession(call *api.Call, s *engine.Session) (any, error) {
	d.stopFamily(call, s)
	if d.Session(s.ID) == s {
		d.RemoveSession(s, func(removed *engine.Session) { d.tell(removed, outside, "session.deleted", struct{}{}) })
	}
	return nil, nil
}

func (d *Dialect) stopFamily(call *api.Call, s *engine.Session) {
	if turn := s.Abort(engine.Aborted); turn != nil {
		d.Await(call.Context(), turn.Wound)
	}
	for _, child := range d.Children(s) {
		d.stopFamily(call, child)
	}
}
