package api

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"slices"
	"time"
)

// A Page is part of a list under /api, with the cursors of its two ends.
type Page[T any] struct {
	Data   []T `json:"data"`
	Cursor struct {
		Previous *string `json:"previous"`
		Next     *string `json:"next"`
	} `json:"cursor"`
}

// A Cursor names the item next to which a page lies. Without an ID it is the list's start.
type Cursor struct {
	ID        string `json:"id"`
	Order     string `json:"order"`
	Direction string `json:"direction"`
	// A session's cursor also has the session's place in time, and the list's filters.
	Updated time.Time `json:"updated,omitzero"`
	Filters string    `json:"filters,omitempty"`
}

func (c Cursor) encode(direction string) *string {
	c.Direction = direction
	return new(base64.RawURLEncoding.EncodeToString(JSON(c)))
}

func (c Cursor) ascending() bool { return (c.Order == "asc") == (c.Direction != "previous") }

// BadCursor refuses a cursor.
func BadCursor(message string) error {
	return Tagged(http.StatusBadRequest, "InvalidCursorError", message)
}

// CursorOf reads the call's cursor, which keeps the order of the page that gave it. A
// list starts with its newest item unless the call's order is asc.
func CursorOf(call *Call) (Cursor, error) {
	query := call.URL.Query()
	at := Cursor{Order: cmp.Or(query.Get("order"), "desc")}
	if query.Get("cursor") == "" {
		return at, nil
	}
	data, err := base64.RawURLEncoding.DecodeString(query.Get("cursor"))
	if err != nil || json.Unmarshal(data, &at) != nil || at.ID == "" {
		return at, BadCursor("Invalid cursor")
	}
	return at, nil
}

// A Pager cuts a list into pages, each at a cost that does not grow with the list.
type Pager[T, U any] struct {
	OldestFirst []T
	Limit       int
	// Locate returns the part of the list that the cursor's own item takes: one item, or
	// none at the place where it was. If it cannot tell, the page is empty.
	Locate func(at Cursor) (from, to int, known bool)
	// Keep filters the items. It may be nil.
	Keep   func(T) bool
	Mark   func(T) Cursor
	Render func(T) U
}

// Page returns the page at a cursor.
func (p Pager[T, U]) Page(at Cursor) Page[U] {
	walk := slices.Backward(p.beyond(at))
	if at.ascending() {
		walk = slices.All(p.beyond(at))
	}
	var chosen []T
	for _, item := range walk {
		if len(chosen) == p.Limit {
			break
		}
		if p.Keep == nil || p.Keep(item) {
			chosen = append(chosen, item)
		}
	}
	if at.Direction == "previous" {
		slices.Reverse(chosen)
	}
	page := Page[U]{Data: List(chosen, p.Render)}
	if len(chosen) > 0 {
		first, last := p.Mark(chosen[0]), p.Mark(chosen[len(chosen)-1])
		first.Order, last.Order = at.Order, at.Order
		page.Cursor.Previous, page.Cursor.Next = first.encode("previous"), last.encode("next")
	}
	return page
}

func (p Pager[T, U]) beyond(at Cursor) []T {
	if at.ID == "" {
		return p.OldestFirst
	}
	switch from, to, known := p.Locate(at); {
	case !known:
		return nil
	case at.ascending():
		return p.OldestFirst[to:]
	default:
		return p.OldestFirst[:from]
	}
}

// PageOf is the page that the call asks for, of a short list whose items are found by id.
func PageOf[T, U any](call *Call, oldestFirst []T, limit int, id func(T) string, render func(T) U) (Page[U], error) {
	at, err := CursorOf(call)
	return Pager[T, U]{
		OldestFirst: oldestFirst, Limit: limit, Render: render,
		Mark: func(item T) Cursor { return Cursor{ID: id(item)} },
		Locate: func(at Cursor) (int, int, bool) {
			index := slices.IndexFunc(oldestFirst, func(item T) bool { return id(item) == at.ID })
			return index, index + 1, index >= 0
		},
	}.Page(at), err
}
