package api

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"slices"
)

// A Page is part of a list under /api, with the cursors of its two ends.
type Page[T any] struct {
	Data   []T `json:"data"`
	Cursor struct {
		Previous *string `json:"previous"`
		Next     *string `json:"next"`
	} `json:"cursor"`
}

type cursor struct {
	ID        string `json:"id"`
	Order     string `json:"order"`
	Direction string `json:"direction"`
}

func (c cursor) encode() *string { return new(base64.RawURLEncoding.EncodeToString(JSON(c))) }

// PageOf renders up to limit items, newest first unless the call's order is asc. A
// cursor in the call keeps the order of the page that gave it.
func PageOf[T, U any](call *Call, oldestFirst []T, limit int, id func(T) string, render func(T) U) (Page[U], error) {
	query := call.URL.Query()
	at := cursor{Order: cmp.Or(query.Get("order"), "desc")}
	if query.Has("cursor") {
		data, err := base64.RawURLEncoding.DecodeString(query.Get("cursor"))
		if err != nil || json.Unmarshal(data, &at) != nil || at.ID == "" {
			return Page[U]{}, Tagged(http.StatusBadRequest, "InvalidCursorError", "Invalid cursor")
		}
	}
	items := slices.Clone(oldestFirst)
	if at.Order == "desc" {
		slices.Reverse(items)
	}
	switch anchor := slices.IndexFunc(items, func(item T) bool { return id(item) == at.ID }); {
	case at.ID == "":
	case anchor < 0:
		items = nil
	case at.Direction == "previous":
		items = items[max(anchor-limit, 0):anchor]
	default:
		items = items[anchor+1:]
	}
	items = items[:min(limit, len(items))]
	page := Page[U]{Data: List(items, render)}
	if len(items) > 0 {
		page.Cursor.Previous = cursor{id(items[0]), at.Order, "previous"}.encode()
		page.Cursor.Next = cursor{id(items[len(items)-1]), at.Order, "next"}.encode()
	}
	return page, nil
}
