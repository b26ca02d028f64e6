package v2

import (
	"encoding/json"
	"slices"
	"strconv"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
)

// synthetic is a message that the model takes for the user's, though no user wrote it.
const synthetic engine.Kind = "synthetic"

// messageState is what only this line knows of a message.
type messageState struct {
	// fields is a struct with the keys of the message's kind, for all but an assistant's.
	fields any
	// queued is an inbox item that waits until the model has finished.
	queued bool
	// sent is when an inbox item was stored, in milliseconds.
	sent int64
	// retry is set while an assistant's message waits for its next attempt.
	retry *retryInfo
}

func detailOf(m *engine.Message) *messageState { return engine.DetailOf[messageState](&m.Detail) }

// record appends a message that only notes what happened.
func (d *Dialect) record(s *engine.Session, kind engine.Kind, fields any) *engine.Message {
	m := d.NewMessage(s, kind, "")
	detailOf(m).fields = fields
	d.Append(m)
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

// joined encodes two objects as one. The first must have a key.
func joined(first, second any) json.RawMessage {
	head, tail := api.JSON(first), api.JSON(second)
	if len(tail) == len("{}") {
		return head
	}
	head[len(head)-1] = ','
	return append(head, tail[1:]...)
}

type page struct {
	Data   any `json:"data"`
	Cursor struct {
		Previous *string `json:"previous"`
		Next     *string `json:"next"`
	} `json:"cursor"`
}

func (d *Dialect) listMessages(call *api.Call, s *engine.Session) (any, error) {
	messages := slices.Clone(s.Messages)
	if call.URL.Query().Get("order") != "asc" {
		slices.Reverse(messages)
	}
	if limit, err := strconv.Atoi(call.URL.Query().Get("limit")); err == nil && limit > 0 {
		messages = messages[:min(limit, len(messages))]
	}
	return page{Data: api.List(messages, describeMessage)}, nil
}

func (d *Dialect) listContext(_ *api.Call, s *engine.Session) (any, error) {
	return data{Data: api.List(s.Messages, describeMessage)}, nil
}
