package v2

import (
	"encoding/json"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
)

// Kinds of message and of inbox item that only this line has.
const (
	// synthetic is a message that the model takes for the user's, though no user wrote it.
	synthetic  engine.Kind = "synthetic"
	compaction engine.Kind = "compaction"
	move       engine.Kind = "move"
	userShell  engine.Kind = "shell"
)

// messageState is what only this line knows of a message.
type messageState struct {
	// fields is a struct with the keys of the message's kind, for all but an assistant's.
	fields any
	// queued is an inbox item that waits until the model has finished.
	queued bool
	// seq is the position of the event that filed the message, or that stored the item.
	seq int
	// imported is the message as another server showed it.
	imported shape.Object
	// unsent is text whose delta is being held back.
	unsent string
	// retry is set while an assistant's message waits for its next attempt.
	retry *retryInfo
}

func detailOf(m *engine.Message) *messageState { return engine.DetailOf[messageState](&m.Detail) }

// file appends a message at the session's latest position.
func (d *Dialect) file(m *engine.Message) {
	detailOf(m).seq = stateOf(m.Session).nextSeq - 1
	d.Append(m)
}

// record appends the message that an event leaves.
func (d *Dialect) record(s *engine.Session, event envelope, kind engine.Kind, fields any) *engine.Message {
	m := d.NewMessage(s, kind, event.messageID())
	detailOf(m).fields = fields
	d.file(m)
	return m
}

type messageHead struct {
	ID   string      `json:"id"`
	Time messageTime `json:"time"`
	Type engine.Kind `json:"type"`
}

type messageTime struct {
	Created   int64 `json:"created"`
	Streamed  int64 `json:"streamed,omitempty"`
	Ran       int64 `json:"ran,omitempty"`
	Completed int64 `json:"completed,omitempty"`
}

type assistantFields struct {
	Agent   string           `json:"agent"`
	Model   *api.ModelRef    `json:"model"`
	Content []contentInfo    `json:"content"`
	Finish  string           `json:"finish,omitempty"`
	Error   *structuredError `json:"error,omitempty"`
	Retry   *retryInfo       `json:"retry,omitempty"`
	usage
}

// usage is what a model call that came to its end reports.
type usage struct {
	RawFinish string      `json:"rawFinish,omitempty"`
	Tokens    *api.Tokens `json:"tokens,omitempty"`
	Cost      *int        `json:"cost,omitempty"`
}

func usageOf(m *engine.Message) usage {
	if m.Finish == "" || m.Completed.IsZero() {
		return usage{}
	}
	raw := m.Finish
	if raw == engine.FinishTools {
		raw = "tool_calls"
	}
	return usage{raw, new(api.TokensOf(m.Tokens)), new(0)}
}

type retryInfo struct {
	Attempt int              `json:"attempt"`
	At      int64            `json:"at"`
	Error   *structuredError `json:"error"`
}

type contentInfo struct {
	Type     engine.PartKind `json:"type"`
	Text     *string         `json:"text,omitempty"`
	Native   json.RawMessage `json:"native,omitempty"`
	ID       string          `json:"id,omitempty"`
	Name     string          `json:"name,omitempty"`
	Executed *bool           `json:"executed,omitempty"`
	State    *toolState      `json:"state,omitempty"`
	Time     *messageTime    `json:"time,omitempty"`
}

var reasoningNative = json.RawMessage(`{"reasoningField":"reasoning_content"}`)

func describePart(part *engine.Part) contentInfo {
	info := contentInfo{Type: part.Kind}
	if part.Kind != engine.Text {
		info.Time = &messageTime{Created: part.Started.UnixMilli(), Ran: engine.Millis(part.Ran), Completed: engine.Millis(part.Ended)}
	}
	if part.Kind == engine.Tool {
		info.ID, info.Name, info.Executed, info.State = part.CallID, part.Tool, new(false), stateOfCall(part)
		return info
	}
	// Deltas are not stored: a part is empty until it ends.
	if info.Text = new(""); !part.Ended.IsZero() {
		info.Text = &part.Text
	}
	if part.Kind == engine.Reasoning {
		info.Native = reasoningNative
	}
	return info
}

func describeMessage(m *engine.Message) json.RawMessage {
	if imported := detailOf(m).imported; imported != nil {
		return api.JSON(overlay(imported, shape.Object{"id": api.JSON(m.ID)}))
	}
	head := messageHead{m.ID, messageTime{Created: m.Created.UnixMilli(), Streamed: engine.Millis(m.Streamed), Completed: engine.Millis(m.Completed)}, m.Kind}
	if m.Kind != engine.Assistant {
		return joined(head, detailOf(m).fields)
	}
	fields := assistantFields{
		Agent: m.Agent, Model: api.RefOf(m.Model), Content: api.List(m.Parts, describePart),
		Error: describeError(m.Err), Retry: detailOf(m).retry, usage: usageOf(m),
	}
	if m.Err != nil {
		fields.Finish = "error"
	} else if !m.Completed.IsZero() {
		fields.Finish = m.Finish
	}
	return joined(head, fields)
}

// message finds a message in the session's transcript.
func (d *Dialect) message(s *engine.Session, id string) (*engine.Message, int, error) {
	if m := d.Message(id); m != nil {
		if index, found := s.IndexOf(m); found {
			return m, index, nil
		}
	}
	return nil, 0, notFound("Message", "Message not found: "+id, "sessionID", s.ID, "messageID", id)
}

func (d *Dialect) getMessage(call *api.Call, s *engine.Session) (any, error) {
	id, err := param(call, "messageID", "msg_")
	if err != nil {
		return nil, err
	}
	m, _, err := d.message(s, id)
	if err != nil {
		return nil, err
	}
	return data{Data: describeMessage(m)}, nil
}
