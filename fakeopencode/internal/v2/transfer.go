package v2

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
)

func (d *Dialect) export(call *api.Call, s *engine.Session) (any, error) {
	q, info := queryOf(call), d.describeSession(s)
	kept := slices.DeleteFunc(slices.Clone(s.Messages), func(m *engine.Message) bool { return !settled(m) })
	messages := api.List(kept, describeMessage)
	if q.flag("sanitize") {
		info.Title, info.Location.Directory = redacted("session-title", s.ID, info.Title), "/"+redacted("session-directory", s.ID, s.Directory)
		if len(info.Metadata) > 0 {
			info.Metadata = shape.Object{"redacted": api.JSON("session-metadata:" + s.ID)}
		}
		messages = api.List(messages, sanitized)
	}
	return data{Data: map[string]any{"info": info, "messages": messages}}, q.err
}

func redacted(what, id, text string) string {
	if strings.TrimSpace(text) == "" {
		return text
	}
	return fmt.Sprintf("[redacted:%s:%s]", what, id)
}

// A redactor blanks what people and tools wrote in one message. It works on the JSON,
// because an imported message has no other form.
type redactor struct{ id string }

func sanitized(message json.RawMessage) json.RawMessage {
	var fields map[string]any
	_ = json.Unmarshal(message, &fields) // It was encoded by the fake.
	r, kind := redactor{fmt.Sprint(fields["id"])}, fmt.Sprint(fields["type"])
	if kind == string(engine.User) {
		kind = "text"
	}
	r.text(fields, "text", kind)
	r.text(fields, "summary", "compaction-summary")
	r.text(fields, "command", "shell-command")
	r.object(fields, "metadata", "message-metadata")
	if kind == string(synthetic) {
		r.text(fields, "description", "synthetic-description")
	}
	r.text(objectAt(fields, "output"), "output", "shell-output")
	for i, file := range objectsAt(fields, "files") {
		file["data"], file["source"] = "", map[string]string{"type": "inline"}
		redactor{fmt.Sprint(i)}.labels(file, "file")
	}
	for i, agent := range objectsAt(fields, "agents") {
		redactor{fmt.Sprint(i)}.labels(agent, "agent")
	}
	for _, part := range objectsAt(fields, "content") {
		r.part(part)
	}
	return api.JSON(fields)
}

func (r redactor) labels(fields map[string]any, of string) {
	r.text(fields, "name", of+"-name")
	r.text(fields, "description", of+"-description")
	r.text(objectAt(fields, "mention"), "text", of+"-mention")
}

func (r redactor) part(part map[string]any) {
	kind, state := fmt.Sprint(part["type"]), objectAt(part, "state")
	r.text(part, "text", kind)
	r.object(part, "native", kind+"-native")
	r.object(state, "input", "tool-input")
	r.object(state, "metadata", "tool-metadata")
	for _, piece := range objectsAt(state, "content") {
		r.text(piece, "text", "tool-output")
	}
}

func (r redactor) text(fields map[string]any, key, what string) {
	if text, ok := fields[key].(string); ok {
		fields[key] = redacted(what, r.id, text)
	}
}

func (r redactor) object(fields map[string]any, key, what string) {
	if len(objectAt(fields, key)) > 0 {
		fields[key] = map[string]string{"redacted": what + ":" + r.id}
	}
}

func objectAt(fields map[string]any, key string) map[string]any {
	object, _ := fields[key].(map[string]any)
	return object
}

func objectsAt(fields map[string]any, key string) (objects []map[string]any) {
	items, _ := fields[key].([]any)
	for _, item := range items {
		if object, ok := item.(map[string]any); ok {
			objects = append(objects, object)
		}
	}
	return objects
}

type importBody struct {
	Info     sessionInfo       `json:"info" shape:"as=Session.Info"`
	Messages []importedMessage `json:"messages"`
	Location *locationRef      `json:"location,omitempty" shape:"as=Location.PublicRef"`
}

// An importedMessage is kept whole, and read as far as the model needs it.
type importedMessage struct {
	whole shape.Object
	read  struct {
		messageHead
		Text    string        `json:"text,omitempty"`
		Content []contentInfo `json:"content,omitempty"`
	}
}

// DecodeShape implements [shape.Union].
func (m *importedMessage) DecodeShape(data json.RawMessage) error {
	if err := shape.Decode(data, &m.read); err != nil {
		return err
	}
	return shape.Decode(data, &m.whole)
}

func (d *Dialect) importSession(call *api.Call) (any, error) {
	sent, err := body[importBody](call)
	if err != nil {
		return nil, err
	}
	info := sent.Info
	if d.Session(info.ID) != nil {
		return nil, conflict("Session already exists: "+info.ID, info.ID)
	}
	if info.ParentID != "" && d.Session(info.ParentID) == nil {
		return nil, sessionNotFound(info.ParentID)
	}
	for _, m := range sent.Messages {
		if d.Message(m.read.ID) != nil {
			return nil, fmt.Errorf("the message %s is already stored", m.read.ID)
		}
	}
	s := &engine.Session{
		ID: info.ID, ParentID: info.ParentID, Title: info.Title, Agent: info.Agent, Model: info.Model.Config(), Metadata: info.Metadata,
		Rules: fromWire(info.Permissions), Directory: d.Source.Directory, Tokens: engine.Tokens{Input: info.Tokens.Input, Output: info.Tokens.Output},
		Archived: fromMillis(info.Time.Archived),
		Detail:   &sessionState{outcome: info.Outcome, busy: fromMillis(info.Time.Busy), idle: fromMillis(info.Time.Idle), viewed: info.Time.Viewed},
	}
	if sent.Location != nil {
		s.Directory = filepath.Clean(sent.Location.Directory)
	}
	d.addSession(s)
	s.Created = fromMillis(info.Time.Created)
	for _, m := range sent.Messages {
		stateOf(s).nextSeq++
		d.file(d.restore(s, m))
	}
	return data{Data: d.describeSession(s)}, nil
}

// fromMillis is the inverse of [engine.Millis].
func fromMillis(millis int64) time.Time {
	if millis == 0 {
		return time.Time{}
	}
	return time.UnixMilli(millis)
}

func (d *Dialect) restore(s *engine.Session, imported importedMessage) *engine.Message {
	read := imported.read
	m := d.NewMessage(s, read.Type, read.ID)
	m.Text, m.Created, m.Completed = read.Text, fromMillis(read.Time.Created), fromMillis(read.Time.Completed)
	m.Detail = &messageState{imported: imported.whole, fields: syntheticPayload{Text: read.Text}}
	for _, content := range read.Content {
		part := &engine.Part{Kind: content.Type, Tool: content.Name}
		if content.Text != nil {
			part.Text = *content.Text
		}
		if state := content.State; state != nil {
			part.Input = state.Input
			setContent(part, api.List(state.Content, func(piece textContent) string { return piece.Text })...)
		}
		m.Parts = append(m.Parts, part)
	}
	return m
}
