package v1

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
)

// sessionState is what only this line knows of a session.
type sessionState struct {
	status     status
	untitled   bool
	summarized bool
	// lateIdle is set while a second idle waits for the next prompt.
	lateIdle bool
}

func stateOf(s *engine.Session) *sessionState { return engine.DetailOf[sessionState](&s.Detail) }

type sessionInfo struct {
	ID         string        `json:"id"`
	Slug       string        `json:"slug"`
	ProjectID  string        `json:"projectID"`
	Directory  string        `json:"directory"`
	Path       string        `json:"path"`
	ParentID   string        `json:"parentID,omitempty"`
	Summary    *fileSummary  `json:"summary,omitempty"`
	Cost       int           `json:"cost"`
	Tokens     api.Tokens    `json:"tokens"`
	Title      string        `json:"title"`
	Agent      string        `json:"agent,omitempty"`
	Model      *api.ModelRef `json:"model,omitempty"`
	Version    string        `json:"version"`
	Metadata   shape.Object  `json:"metadata,omitzero"`
	Time       sessionTime   `json:"time"`
	Permission []wireRule    `json:"permission,omitzero"`
}

type fileSummary struct {
	Additions int `json:"additions"`
	Deletions int `json:"deletions"`
	Files     int `json:"files"`
}

type sessionTime struct {
	Created  int64 `json:"created"`
	Updated  int64 `json:"updated"`
	Archived int64 `json:"archived,omitempty"`
}

type wireRule struct {
	Action   string `json:"permission"`
	Resource string `json:"pattern"`
	Effect   string `json:"action" shape:"enum=allow|deny|ask"`
}

func fromWire(rules []wireRule) []config.Rule {
	return api.Map(rules, func(rule wireRule) config.Rule { return config.Rule(rule) })
}

func (d *Dialect) sessionInfo(s *engine.Session) sessionInfo {
	info := sessionInfo{
		ID: s.ID, Slug: s.Slug, ProjectID: globalProject, Directory: s.Directory, ParentID: s.ParentID,
		Path:   strings.TrimPrefix(s.Directory, globalWorktree),
		Tokens: api.TokensOf(s.Tokens), Title: s.Title, Agent: s.Agent, Model: api.RefOf(s.Model),
		Version: d.Version, Metadata: s.Metadata,
		Time:       sessionTime{s.Created.UnixMilli(), s.Updated.UnixMilli(), engine.Millis(s.Archived)},
		Permission: api.Map(s.Rules, func(rule config.Rule) wireRule { return wireRule(rule) }),
	}
	if stateOf(s).summarized {
		info.Summary = &fileSummary{}
	}
	return info
}

func (d *Dialect) sessionInfos(sessions []*engine.Session) []sessionInfo {
	return api.List(sessions, d.sessionInfo)
}

func (d *Dialect) addSession(s *engine.Session) {
	if s.Title == "" {
		prefix := "Child session - "
		if s.ParentID == "" {
			prefix, stateOf(s).untitled = "New session - ", true
		}
		s.Title = prefix + time.Now().UTC().Format("2006-01-02T15:04:05.000Z")
	}
	d.AddSession(s)
	d.emitSession(s, "session.created")
}

func (d *Dialect) createSession(call *api.Call, in *engine.Instance) (any, error) {
	if len(call.Payload) == 0 {
		call.Payload = []byte("{}")
	}
	asked, err := body[struct {
		ParentID   string        `json:"parentID,omitempty" shape:"prefix=ses"`
		Title      string        `json:"title,omitempty"`
		Agent      string        `json:"agent,omitempty"`
		Model      *api.ModelRef `json:"model,omitempty"`
		Metadata   shape.Object  `json:"metadata,omitempty"`
		Permission []wireRule    `json:"permission,omitempty"`
	}](call)
	if err != nil {
		return nil, err
	}
	s := &engine.Session{
		Directory: in.Directory, ParentID: asked.ParentID, Title: asked.Title, Agent: asked.Agent,
		Model: asked.Model.Config(), Metadata: asked.Metadata, Rules: fromWire(asked.Permission),
	}
	d.addSession(s)
	return d.sessionInfo(s), nil
}

func (d *Dialect) listSessions(call *api.Call, in *engine.Instance) (any, error) {
	query := call.URL.Query()
	sessions := d.Sessions(func(s *engine.Session) bool {
		return (!query.Has("directory") || s.Directory == in.Directory) && (query.Get("roots") != "true" || s.ParentID == "")
	})
	limit, _ := strconv.Atoi(query.Get("limit")) // Without one the default applies.
	return d.sessionInfos(sessions[:min(len(sessions), cmp.Or(max(limit, 0), 100))]), nil
}

func (d *Dialect) getSession(_ *api.Call, s *engine.Session) (any, error) {
	return d.sessionInfo(s), nil
}

func (d *Dialect) listChildren(_ *api.Call, s *engine.Session) (any, error) {
	return d.sessionInfos(d.Children(s)), nil
}

func (d *Dialect) updateSession(call *api.Call, s *engine.Session) (any, error) {
	asked, err := body[struct {
		Title *string `json:"title,omitempty"`
	}](call)
	if err != nil {
		return nil, err
	}
	if asked.Title != nil {
		s.Title, stateOf(s).untitled = *asked.Title, false
		d.touch(s)
	}
	return d.sessionInfo(s), nil
}

func (d *Dialect) deleteSession(_ *api.Call, s *engine.Session) (any, error) {
	d.RemoveSession(s, func(removed *engine.Session) { d.emitSession(removed, "session.deleted") })
	return true, nil
}

func (d *Dialect) sessionStatus(_ *api.Call, in *engine.Instance) (any, error) {
	statuses := map[string]status{}
	for _, s := range d.Sessions(func(s *engine.Session) bool { return s.LooksBusy() && s.Directory == in.Directory }) {
		statuses[s.ID] = cmp.Or(stateOf(s).status, busy)
	}
	return statuses, nil
}

// abort answers once the turn has wound down. With no turn, and even with no such
// session, it sends an idle pair.
func (d *Dialect) abort(call *api.Call) (any, error) {
	s, in, err := d.session(call)
	if err != nil {
		return nil, err
	}
	s = cmp.Or(s, &engine.Session{ID: call.Vars["sessionID"], Directory: in.Directory})
	if turn := s.Abort(engine.Aborted); turn != nil {
		d.Await(call.Context(), turn.Wound)
	} else {
		d.emitIdle(s)
	}
	return true, nil
}
