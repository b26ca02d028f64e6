package fidelity

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/match"
)

// An Event is one frame of a stream, read with gjson paths. A line of the stream
// that is not data is the event {"type":"line","text":LINE}, and the stream's
// end is {"type":"end"}.
type Event struct{ gjson.Result }

// Text is the string at a gjson path.
func (e Event) Text(path string) string { return e.Get(path).String() }

// Type is the event's type, inside its wrapper if it has one.
func (e Event) Type() string { return e.Text("[type,payload.type].0") }

// Matches tells whether the event fits a pattern: its type, then any number of
// conditions path=value, all separated by spaces. In the type and the values, *
// stands for any text. A condition fails where the path is missing.
func (e Event) Matches(pattern string) bool {
	words := strings.Fields(pattern)
	if !match.Match(e.Type(), words[0]) {
		return false
	}
	return !slices.ContainsFunc(words[1:], func(condition string) bool {
		path, want, _ := strings.Cut(condition, "=")
		got := e.Get(path)
		return !got.Exists() || !match.Match(got.String(), want)
	})
}

// label tells apart the 1.x events that share a type, so that two streams are
// aligned by what happened.
func (e Event) label() string {
	words := []string{e.Type()}
	for _, kind := range e.Get("properties.[info.role,part.type,part.state.status,status.type]").Array() {
		words = append(words, kind.String())
	}
	return strings.Join(words, " ")
}

// isHeartbeat marks what the clock sends. It counts only where a case waits for it.
func (e Event) isHeartbeat() bool {
	return e.Type() == "server.heartbeat" || e.Type() == "line" && e.Text("text") == ": heartbeat"
}
