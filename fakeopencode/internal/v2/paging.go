package v2

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
)

const (
	defaultPageSize = 50
	maxPageSize     = 200
)

type page struct {
	Data   any `json:"data"`
	Cursor struct {
		Previous *string `json:"previous"`
		Next     *string `json:"next"`
	} `json:"cursor"`
}

// A cursor names the item next to which a page lies.
type cursor struct {
	ID        string `json:"id"`
	Order     string `json:"order"`
	Direction string `json:"direction"`
	// A session's cursor also has the session's place in time, and the list's filters.
	Updated time.Time `json:"updated,omitzero"`
	Filters string    `json:"filters,omitempty"`
}

func (c cursor) encode(direction string) *string {
	c.Direction = direction
	return new(base64.RawURLEncoding.EncodeToString(api.JSON(c)))
}

// ascending tells whether the page lies after its cursor, oldest first.
func (c cursor) ascending() bool { return (c.Order == "asc") == (c.Direction != "previous") }

func badCursor(message string) error {
	return api.Tagged(http.StatusBadRequest, "InvalidCursorError", message)
}

// cursorOf reads the request's cursor. Without one, it is the start in the request's order.
func cursorOf(q *query) (cursor, error) {
	at := cursor{Order: cmp.Or(q.Get("order"), "desc")}
	if q.err != nil || q.Get("cursor") == "" {
		return at, q.err
	}
	decoded, err := base64.RawURLEncoding.DecodeString(q.Get("cursor"))
	if err != nil || json.Unmarshal(decoded, &at) != nil || at.ID == "" {
		return at, badCursor("Invalid cursor")
	}
	return at, nil
}

// paginate takes one page from items, which are oldest first and all lie on the
// cursor's side.
func paginate[T, U any](items []T, at cursor, limit int, keep func(T) bool, describe func(T) U, mark func(T) cursor) page {
	walk := slices.Backward(items)
	if at.ascending() {
		walk = slices.All(items)
	}
	var chosen []T
	for _, item := range walk {
		if len(chosen) == cmp.Or(limit, defaultPageSize) {
			break
		}
		if keep(item) {
			chosen = append(chosen, item)
		}
	}
	if at.Direction == "previous" {
		slices.Reverse(chosen)
	}
	answer := page{Data: api.List(chosen, describe)}
	if len(chosen) > 0 {
		answer.Cursor.Previous, answer.Cursor.Next = mark(chosen[0]).encode("previous"), mark(chosen[len(chosen)-1]).encode("next")
	}
	return answer
}

func (d *Dialect) listMessages(call *api.Call, s *engine.Session) (any, error) {
	q := queryOf(call)
	limit := q.atLeast("limit", 1)
	q.expect("limit", limit <= maxPageSize, "a value less than or equal to %d", maxPageSize)
	q.enum("order", "asc", "desc")
	kind := q.enum("type", "agent-switched", "model-switched", "location-switched", "user", "synthetic", "system", "skill", "shell", "assistant", "compaction", "idle")
	if q.err == nil && q.Get("cursor") != "" && q.Has("order") {
		return nil, badCursor("Cursor cannot be combined with order")
	}
	at, err := cursorOf(q)
	if err != nil {
		return nil, err
	}
	messages := s.Messages
	if at.ID != "" {
		switch _, index, err := d.message(s, at.ID); {
		case err != nil:
			messages = nil
		case at.ascending():
			messages = messages[index+1:]
		default:
			messages = messages[:index]
		}
	}
	return paginate(messages, at, limit,
		func(m *engine.Message) bool { return kind == "" || string(m.Kind) == kind }, describeMessage,
		func(m *engine.Message) cursor { return cursor{ID: m.ID, Order: at.Order} }), nil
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
	at, err := cursorOf(q)
	if err != nil {
		return nil, err
	}
	if at.ID == "" {
		at.Filters = call.URL.RawQuery
	}
	filters, _ := url.ParseQuery(at.Filters) // A pair that does not parse filters nothing.
	mark := func(s *engine.Session) cursor {
		return cursor{ID: s.ID, Order: at.Order, Updated: s.Updated, Filters: at.Filters}
	}
	// Newer sessions have smaller ids.
	compare := func(a, b cursor) int {
		return cmp.Or(a.Updated.Round(0).Compare(b.Updated), strings.Compare(b.ID, a.ID))
	}
	sessions := d.Sessions(func(s *engine.Session) bool { return selects(filters, s) })
	slices.SortFunc(sessions, func(a, b *engine.Session) int { return compare(mark(a), mark(b)) })
	return paginate(sessions, at, limit, func(s *engine.Session) bool {
		side := compare(mark(s), at)
		return at.ID == "" || (side != 0 && (side > 0) == at.ascending())
	}, d.describeSession, mark), nil
}

func selects(filters url.Values, s *engine.Session) bool {
	is := func(name, value string) bool { return !filters.Has(name) || filters.Get(name) == value }
	return is("parentID", cmp.Or(s.ParentID, "null")) && is("directory", s.Directory) &&
		(!filters.Has("project") || (is("project", projectID(s.Directory)) && is("subpath", ""))) &&
		(!filters.Has("archived") || (filters.Get("archived") == "true") != s.Archived.IsZero()) &&
		strings.Contains(strings.ToLower(s.Title), strings.ToLower(filters.Get("search")))
}
