package v1

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
)

// searchSessions applies the parameters that both lists of sessions have, and keep.
func (d *Dialect) searchSessions(call *api.Call, keep func(*engine.Session) bool) (sessions []*engine.Session, more bool, err error) {
	roots, err := queryFlag(call, "roots")
	start, search := queryNumber(call, "start", 0), call.URL.Query().Get("search")
	sessions = d.Sessions(func(s *engine.Session) bool {
		tooOld := float64(s.Updated.UnixMilli()) < start
		return keep(s) && !tooOld && (!roots || s.ParentID == "") && s.TitleLike(search)
	})
	if limit := queryNumber(call, "limit", 100); limit >= 0 && limit < float64(len(sessions)) {
		return sessions[:int(limit)], true, err
	}
	return sessions, false, err
}

func (d *Dialect) listSessions(call *api.Call, in *engine.Instance) (any, error) {
	scope, err := queryChoice(call, "scope", "project")
	if err != nil {
		return nil, err
	}
	query := call.URL.Query()
	sessions, _, err := d.searchSessions(call, func(s *engine.Session) bool {
		if path := query.Get("path"); query.Has("path") {
			return path == "" || strings.HasPrefix(s.Directory+"/", globalWorktree+path+"/")
		}
		return scope != "" || query.Get("directory") == "" || s.Directory == in.Directory
	})
	return api.List(sessions, d.sessionInfo), err
}

// listAllSessions spans the projects, leaves out what is archived, and has pages.
func (d *Dialect) listAllSessions(call *api.Call, in *engine.Instance) (any, error) {
	archived, err := queryFlag(call, "archived")
	if err != nil {
		return nil, err
	}
	cursor, scoped := queryNumber(call, "cursor", 0), call.URL.Query().Get("directory") != ""
	sessions, more, err := d.searchSessions(call, func(s *engine.Session) bool {
		tooNew := cursor > 0 && float64(s.Updated.UnixMilli()) >= cursor
		return !tooNew && (archived || s.Archived.IsZero()) && (!scoped || s.Directory == in.Directory)
	})
	type inProject struct {
		sessionInfo
		Project projectRef `json:"project"`
	}
	header := http.Header{}
	if more && len(sessions) > 0 {
		header.Set("X-Next-Cursor", strconv.FormatInt(sessions[len(sessions)-1].Updated.UnixMilli(), 10))
	}
	list := api.List(sessions, func(s *engine.Session) inProject { return inProject{d.sessionInfo(s), d.project().projectRef} })
	return &api.Answer{Status: http.StatusOK, Header: header, Body: api.JSON(list)}, err
}
