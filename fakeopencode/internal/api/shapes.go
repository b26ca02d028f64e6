package api

import (
	"net/http"

	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
)

// Tokens is a count of tokens on both lines. Only a 1.x step has a Total.
type Tokens struct {
	Total     int   `json:"total,omitempty"`
	Input     int   `json:"input"`
	Output    int   `json:"output"`
	Reasoning int   `json:"reasoning"`
	Cache     Cache `json:"cache"`
}

// Cache is the cached part of a count of tokens, or of a price.
type Cache struct {
	Read  float64 `json:"read"`
	Write float64 `json:"write"`
}

// TokensOf renders a count.
func TokensOf(t engine.Tokens) Tokens { return Tokens{Input: t.Input, Output: t.Output} }

// A ModelRef is a session's model on both lines.
type ModelRef struct {
	ID       string `json:"id"`
	Provider string `json:"providerID"`
	Variant  string `json:"variant,omitempty" shape:"notnull"`
}

// RefOf renders a model, and none as nil.
func RefOf(m config.ModelRef) *ModelRef {
	if m == (config.ModelRef{}) {
		return nil
	}
	return &ModelRef{m.ID, m.Provider, m.Variant}
}

// Config is the inverse of [RefOf].
func (m *ModelRef) Config() config.ModelRef {
	if m == nil {
		return config.ModelRef{}
	}
	return config.ModelRef{Provider: m.Provider, ID: m.ID, Variant: m.Variant}
}

// Replied is the event permission.replied on both lines.
type Replied struct {
	SessionID string `json:"sessionID"`
	RequestID string `json:"requestID"`
	Reply     string `json:"reply"`
}

// RepliedOf renders the reply to a request.
func RepliedOf(p *engine.Permission) Replied { return Replied{p.Session.ID, p.ID, p.Reply} }

// Tagged is an error answer with a _tag and a message. Each pair in more is a further
// key and its value.
func Tagged(status int, tag, message string, more ...any) *Answer {
	body := map[string]any{"_tag": tag, "message": message}
	for i := 0; i+1 < len(more); i += 2 {
		body[more[i].(string)] = more[i+1]
	}
	return &Answer{Status: status, Body: body}
}

// RequireIdle refuses a session that has a turn.
func RequireIdle(s *engine.Session) error {
	if s.Turn == nil {
		return nil
	}
	return Tagged(http.StatusConflict, "SessionBusyError", "Session is busy: "+s.ID, "sessionID", s.ID)
}

// List renders each item. It is never nil, so it encodes as an array.
func List[T, U any](items []T, render func(T) U) []U {
	list := make([]U, len(items))
	for i, item := range items {
		list[i] = render(item)
	}
	return list
}

// Map is [List], except that nil stays nil.
func Map[T, U any](items []T, render func(T) U) []U {
	if items == nil {
		return nil
	}
	return List(items, render)
}
