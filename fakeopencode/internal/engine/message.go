package engine

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/internal/opencodeid"
)

// A Kind tells what a message is.
type Kind string

// The kinds that the engine knows. A dialect may add its own, which the model sees
// only if they have a Text.
const (
	User      Kind = "user"
	Assistant Kind = "assistant"
)

// How a model call finishes.
const (
	FinishStop   = "stop"
	FinishTools  = "tool-calls"
	FinishLength = "length"
)

// A Message is a prompt, one step's answer, or a record of the dialect's.
type Message struct {
	ID      string
	Kind    Kind
	Session *Session
	Created time.Time
	// Text is a prompt's text as the model gets it.
	Text  string
	Agent string
	Model config.ModelRef
	// Stranded is a prompt that the running turn overlooks.
	Stranded bool
	// Restarts is a summary that the model sees in place of all before it.
	Restarts bool
	// Detail is what only the dialect knows.
	Detail any

	// The rest is for an assistant's message.
	Parts               []*Part
	Finish              string
	Tokens              Tokens
	Err                 *Error
	Streamed, Completed time.Time

	order int
}

// A PartKind tells what a part is.
type PartKind string

// The kinds that the engine knows. A dialect may add its own.
const (
	Text      PartKind = "text"
	Reasoning PartKind = "reasoning"
	Tool      PartKind = "tool"
)

// A Part is one piece of an assistant's message.
type Part struct {
	ID             string
	Kind           PartKind
	Text           string
	Started, Ended time.Time
	// Detail is what only the dialect knows.
	Detail any

	// The rest is for a tool call, whose output is its Text.
	CallID, Tool, Title string
	Input               json.RawMessage
	Metadata            map[string]any
	Ran                 time.Time
	Err                 *Error
	// Value is the structured output of a tool that has one.
	Value json.RawMessage
	// Pieces is the output of a tool that returns several texts; Text joins them.
	Pieces []string
	// Ask is set when the script wants a permission request, whatever the rules say.
	Ask bool
}

// An ErrorKind tells why a turn or a tool call failed.
type ErrorKind string

// The kinds of error. A dialect may add its own.
const (
	// Aborted is the user's stop, and Shutdown any other interruption.
	Aborted  ErrorKind = "aborted"
	Shutdown ErrorKind = "shutdown"
	// Rejected is a permission refused without a message, and Corrected with one.
	Rejected  ErrorKind = "rejected"
	Corrected ErrorKind = "corrected"
	// Denied is a permission that a rule refuses.
	Denied ErrorKind = "denied"
	// Provider is a scripted HTTP failure.
	Provider ErrorKind = "provider"
	// NoModel is a model that the configuration lacks.
	NoModel ErrorKind = "no-model"
	// Thrown is an error from a plugin or from the model's code.
	Thrown ErrorKind = "thrown"
)

// An Error is why a turn or a tool call failed.
type Error struct {
	Kind    ErrorKind
	Message string
	// Failure is set for Provider.
	Failure *script.Failure
}

func (e *Error) Error() string { return e.Message }

// Interrupted tells whether the error is an abort or a shutdown. It may be nil.
func (e *Error) Interrupted() bool { return e != nil && (e.Kind == Aborted || e.Kind == Shutdown) }

// NewMessage returns a message that is in no transcript yet. An empty id is minted.
func (e *Engine) NewMessage(s *Session, kind Kind, id string) *Message {
	if id == "" {
		id = e.IDs.Ascending(opencodeid.Message)
	}
	e.order++
	return &Message{ID: id, Kind: kind, Session: s, Created: time.Now(), order: e.order}
}

// NewPart returns a part that starts now.
func (e *Engine) NewPart(kind PartKind) *Part {
	return &Part{ID: e.IDs.Ascending(opencodeid.Part), Kind: kind, Started: time.Now()}
}

// Message returns the stored message with that id, of any session, or nil.
func (e *Engine) Message(id string) *Message { return e.messages[id] }

// Append puts a message at the end of its session's transcript.
func (e *Engine) Append(m *Message) {
	e.order++
	m.order = e.order
	e.File(m)
}

// File puts a message into its session's transcript, by when it was made.
func (e *Engine) File(m *Message) {
	s := m.Session
	at, _ := s.IndexOf(m)
	s.Messages = slices.Insert(s.Messages, at, m)
	e.messages[m.ID] = m
	if at < s.conversed {
		s.Edited()
	}
}

// IndexOf finds a message in the transcript.
func (s *Session) IndexOf(m *Message) (int, bool) {
	at, found := slices.BinarySearchFunc(s.Messages, m, func(a, b *Message) int { return a.order - b.order })
	return at, found && s.Messages[at] == m
}

// Rewrite removes the messages that remove accepts from the transcript and the inbox.
func (e *Engine) Rewrite(s *Session, remove func(*Message) bool) {
	forget := func(m *Message) bool {
		if !remove(m) {
			return false
		}
		delete(e.messages, m.ID)
		return true
	}
	s.Messages = slices.DeleteFunc(s.Messages, forget)
	s.Inbox = slices.DeleteFunc(s.Inbox, forget)
	s.Edited()
}

// Edited must follow any change to a message that a model call has already seen.
func (s *Session) Edited() { s.conversation, s.conversed = nil, 0 }

// Conversation is the transcript as the model sees it, up to the message before, or
// all of it if that is nil.
func (s *Session) Conversation(before *Message) []script.Message {
	for ; s.conversed < len(s.Messages) && s.Messages[s.conversed] != before; s.conversed++ {
		m := s.Messages[s.conversed]
		if m.Restarts {
			s.conversation = nil
		}
		if seen := m.Seen(); !m.Stranded && (seen.Text != "" || seen.Calls != nil) {
			s.conversation = append(s.conversation, seen)
		}
	}
	return slices.Clip(s.conversation)
}

// Part returns the message's first part of a kind, or nil.
func (m *Message) Part(kind PartKind) *Part {
	for _, part := range m.Parts {
		if part.Kind == kind {
			return part
		}
	}
	return nil
}

// Seen is the message as the model sees it.
func (m *Message) Seen() script.Message {
	if m.Kind != Assistant {
		return script.Message{ID: m.ID, Role: script.User, Text: m.Text}
	}
	seen := script.Message{ID: m.ID, Role: script.Assistant}
	var text strings.Builder
	for _, part := range m.Parts {
		switch {
		case part.Kind == Text:
			text.WriteString(part.Text)
		case part.Kind == Tool && part.Err != nil:
			seen.Calls = append(seen.Calls, script.ToolResult{Name: part.Tool, Input: part.Input, Output: cmp.Or(part.Text, part.Err.Message), Failed: true})
		case part.Kind == Tool:
			seen.Calls = append(seen.Calls, script.ToolResult{Name: part.Tool, Input: part.Input, Output: part.Text})
		}
	}
	seen.Text = text.String()
	return seen
}
