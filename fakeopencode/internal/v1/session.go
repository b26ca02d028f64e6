package v1

import (
	"cmp"
	"maps"
	"slices"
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
	todos      []todo
	revert     *revertPoint
	changes    position
	// compactedAt is the prompt of the last compaction, before which the model sees nothing.
	compactedAt string
	// switches and approvals are known only to the preview.
	switches  []*engine.Event
	approvals []approval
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
	Revert     *revertPoint  `json:"revert,omitempty"`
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
	Effect   string `json:"action" shape:"as=PermissionAction,enum=allow|deny|ask"`
}

func fromWire(rules []wireRule) []config.Rule {
	return api.Map(rules, func(rule wireRule) config.Rule { return config.Rule(rule) })
}

func toWire(rules []config.Rule) []wireRule {
	return api.Map(rules, func(rule config.Rule) wireRule { return wireRule(rule) })
}

func (d *Dialect) sessionInfo(s *engine.Session) sessionInfo {
	info := sessionInfo{
		ID: s.ID, Slug: s.Slug, ProjectID: globalProject, Directory: s.Directory, ParentID: s.ParentID,
		Path:   strings.TrimPrefix(s.Directory, globalWorktree),
		Tokens: api.TokensOf(s.Tokens), Title: s.Title, Agent: s.Agent, Model: api.RefOf(s.Model),
		Version: d.Version, Metadata: s.Metadata,
		Time:       sessionTime{s.Created.UnixMilli(), s.Updated.UnixMilli(), engine.Millis(s.Archived)},
		Permission: toWire(s.Rules), Revert: stateOf(s).revert,
	}
	if stateOf(s).summarized {
		info.Summary = &fileSummary{}
	}
	return info
}

func (d *Dialect) addSession(s *engine.Session) {
	d.AddSession(s)
	d.emitSession(s, "session.created")
}

// nameByTime gives a session the title that it has until its first prompt names it.
func nameByTime(s *engine.Session) {
	prefix := "Child session - "
	if s.ParentID == "" {
		prefix, stateOf(s).untitled = "New session - ", true
	}
	s.Title = prefix + isoTime(time.Now())
}

func isoTime(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

func (d *Dialect) createSession(call *api.Call, in *engine.Instance) (any, error) {
	asked, err := optionalBody[struct {
		ParentID   string        `json:"parentID,omitempty" shape:"notnull,prefix=ses"`
		Title      *string       `json:"title,omitempty" shape:"notnull"`
		Agent      string        `json:"agent,omitempty" shape:"notnull"`
		Model      *api.ModelRef `json:"model,omitempty" shape:"notnull"`
		Metadata   shape.Object  `json:"metadata,omitempty" shape:"notnull"`
		Permission []wireRule    `json:"permission,omitempty" shape:"notnull"`
	}](call)
	if err != nil {
		return nil, err
	}
	s := &engine.Session{
		Directory: in.Directory, ParentID: asked.ParentID, Agent: asked.Agent,
		Model: asked.Model.Config(), Metadata: asked.Metadata, Rules: fromWire(asked.Permission),
	}
	if asked.Title == nil {
		nameByTime(s)
	} else {
		s.Title = *asked.Title
	}
	d.addSession(s)
	return d.sessionInfo(s), nil
}

func (d *Dialect) getSession(_ *api.Call, s *engine.Session) (any, error) {
	return d.sessionInfo(s), nil
}

func (d *Dialect) children(s *engine.Session) []*engine.Session {
	return slices.SortedFunc(slices.Values(d.Children(s)), oldestFirst)
}

// oldestFirst settles a tie by the ids, which descend.
func oldestFirst(a, b *engine.Session) int {
	return cmp.Or(a.Created.Compare(b.Created), strings.Compare(b.ID, a.ID))
}

func (d *Dialect) listChildren(_ *api.Call, s *engine.Session) (any, error) {
	return api.List(d.children(s), d.sessionInfo), nil
}

type sessionChange struct {
	Title      *string      `json:"title,omitempty"`
	Metadata   shape.Object `json:"metadata,omitempty"`
	Permission []wireRule   `json:"permission,omitempty"`
	Time       struct {
		Archived *int64 `json:"archived,omitempty"`
	} `json:"time,omitzero"`
}

// updateSession announces each key apart. A title or an archive does not count as activity.
func (d *Dialect) updateSession(_ *api.Call, s *engine.Session, asked sessionChange) (any, error) {
	if asked.Title != nil {
		d.rename(s, *asked.Title)
	}
	if asked.Metadata != nil {
		s.Metadata = asked.Metadata
		d.touch(s)
	}
	if asked.Permission != nil {
		s.Rules = append(append([]config.Rule{}, s.Rules...), fromWire(asked.Permission)...)
		d.touch(s)
	}
	if asked.Time.Archived != nil {
		s.Archived = time.UnixMilli(*asked.Time.Archived)
		d.emitSession(s, "session.updated")
	}
	return d.sessionInfo(s), nil
}

func (d *Dialect) rename(s *engine.Session, title string) {
	s.Title, stateOf(s).untitled = title, false
	d.emitSession(s, "session.updated")
}

func (d *Dialect) deleteSession(_ *api.Call, s *engine.Session) (any, error) {
	d.removeSession(s)
	return true, nil
}

func (d *Dialect) removeSession(s *engine.Session) {
	for _, child := range d.children(s) {
		d.removeSession(child)
	}
	d.RemoveSession(s, func(removed *engine.Session) { d.emitSession(removed, "session.deleted") })
}

func (d *Dialect) sessionStatus(_ *api.Call, in *engine.Instance) (any, error) {
	statuses := map[string]status{}
	for _, s := range slices.AppendSeq(d.Sessions((*engine.Session).LooksBusy), maps.Values(d.busy)) {
		if s.Directory == in.Directory {
			statuses[s.ID] = cmp.Or(stateOf(s).status, busy)
		}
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
	id := call.Vars["sessionID"]
	s = cmp.Or(s, d.busy[id], &engine.Session{ID: id, Directory: in.Directory})
	if turn := s.Abort(engine.Aborted); turn != nil {
		d.Await(call.Context(), turn.Wound)
	} else {
		d.emitIdle(s)
	}
	return true, nil
}
