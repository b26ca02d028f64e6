package v2

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
)

const (
	defaultPageSize = 50
	maxPageSize     = 200
)

func (d *Dialect) listMessages(call *api.Call, s *engine.Session) (any, error) {
	q := queryOf(call)
	limit := q.atLeast("limit", 1)
	q.expect("limit", limit <= maxPageSize, "a value less than or equal to %d", maxPageSize)
	q.enum("order", "asc", "desc")
	kind := q.enum("type", "agent-switched", "model-switched", "location-switched", "user", "synthetic", "system", "skill", "shell", "assistant", "compaction", "idle")
	if q.err == nil && q.Get("cursor") != "" && q.Has("order") {
		return nil, api.BadCursor("Cursor cannot be combined with order")
	}
	at, err := api.CursorOf(call)
	if err := cmp.Or(q.err, err); err != nil {
		return nil, err
	}
	return api.Pager[*engine.Message, json.RawMessage]{
		OldestFirst: s.Messages, Limit: cmp.Or(limit, defaultPageSize), Render: describeMessage,
		Keep: func(m *engine.Message) bool { return kind == "" || string(m.Kind) == kind },
		Mark: func(m *engine.Message) api.Cursor { return api.Cursor{ID: m.ID} },
		Locate: func(at api.Cursor) (int, int, bool) {
			_, index, err := d.message(s, at.ID)
			return index, index + 1, err == nil
		},
	}.Page(at), nil
}

func (d *Dialect) listSessions(call *api.Call) (any, error) {
	q := queryOf(call)
	limit := q.integer("limit")
	q.expect("limit", limit > 0, "a value greater than 0")
	q.enum("order", "asc", "desc")
	if q.Get("parentID") != "null" {
		q.id("parentID", "ses")
	}
	q.flag("archived")
	at, err := api.CursorOf(call)
	if err := cmp.Or(q.err, err); err != nil {
		return nil, err
	}
	if at.ID == "" {
		at.Filters = call.URL.RawQuery
	}
	filters, _ := url.ParseQuery(at.Filters) // A pair that does not parse filters nothing.
	mark := func(s *engine.Session) api.Cursor {
		return api.Cursor{ID: s.ID, Updated: s.Updated.Round(0), Filters: at.Filters}
	}
	// Newer sessions have smaller ids.
	compare := func(s *engine.Session, at api.Cursor) int {
		return cmp.Or(s.Updated.Compare(at.Updated), strings.Compare(at.ID, s.ID))
	}
	sessions := d.Sessions(func(s *engine.Session) bool { return selects(filters, s) })
	slices.SortFunc(sessions, func(a, b *engine.Session) int { return compare(a, mark(b)) })
	return api.Pager[*engine.Session, sessionInfo]{
		OldestFirst: sessions, Limit: cmp.Or(limit, defaultPageSize), Mark: mark, Render: d.describeSession,
		Locate: func(at api.Cursor) (int, int, bool) {
			index, found := slices.BinarySearchFunc(sessions, at, compare)
			if found {
				return index, index + 1, true
			}
			return index, index, true
		},
	}.Page(at), nil
}

func selects(filters url.Values, s *engine.Session) bool {
	is := func(name, value string) bool { return !filters.Has(name) || filters.Get(name) == value }
	return is("parentID", cmp.Or(s.ParentID, "null")) && is("directory", s.Directory) &&
		(!filters.Has("project") || (is("project", projectID(s.Directory)) && is("subpath", ""))) &&
		(!filters.Has("archived") || (filters.Get("archived") == "true") != s.Archived.IsZero()) &&
		s.TitleLike(filters.Get("search"))
}
