package v1

import (
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"strconv"

	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
)

// The parts that frame a step.
const (
	stepStart  engine.PartKind = "step-start"
	stepFinish engine.PartKind = "step-finish"
)

// promptState is what only this line knows of a user's message.
type promptState struct {
	system     string
	tools      map[string]bool
	summarized bool
}

func promptOf(m *engine.Message) *promptState { return engine.DetailOf[promptState](&m.Detail) }

// answerState is what only this line knows of an assistant's message.
type answerState struct {
	parent *engine.Message
	err    *namedError
}

func answerOf(m *engine.Message) *answerState { return engine.DetailOf[answerState](&m.Detail) }

type modelChoice struct {
	Provider string `json:"providerID"`
	ID       string `json:"modelID"`
	Variant  string `json:"variant,omitempty"`
}

type messageTime struct {
	Created   int64 `json:"created"`
	Completed int64 `json:"completed,omitempty"`
}

type userInfo struct {
	ID        string          `json:"id"`
	SessionID string          `json:"sessionID"`
	Role      string          `json:"role"`
	Time      messageTime     `json:"time"`
	Summary   json.RawMessage `json:"summary,omitempty"`
	Agent     string          `json:"agent"`
	Model     modelChoice     `json:"model"`
	System    string          `json:"system,omitempty"`
	Tools     map[string]bool `json:"tools,omitzero"`
}

type assistantInfo struct {
	ID         string      `json:"id"`
	SessionID  string      `json:"sessionID"`
	Role       string      `json:"role"`
	Time       messageTime `json:"time"`
	Error      *namedError `json:"error,omitempty"`
	ParentID   string      `json:"parentID"`
	ModelID    string      `json:"modelID"`
	ProviderID string      `json:"providerID"`
	Variant    string      `json:"variant,omitempty"`
	Mode       string      `json:"mode"`
	Agent      string      `json:"agent"`
	Path       workingPath `json:"path"`
	Cost       int         `json:"cost"`
	Tokens     api.Tokens  `json:"tokens"`
	Finish     string      `json:"finish,omitempty"`
}

type workingPath struct {
	Cwd  string `json:"cwd"`
	Root string `json:"root"`
}

func promptInfo(m *engine.Message) userInfo {
	state := promptOf(m)
	info := userInfo{
		ID: m.ID, SessionID: m.Session.ID, Role: "user", Time: messageTime{Created: m.Created.UnixMilli()},
		Agent: m.Agent, Model: modelChoice(m.Model), System: state.system, Tools: state.tools,
	}
	if state.summarized {
		info.Summary = json.RawMessage(`{"diffs":[]}`)
	}
	return info
}

func messageInfo(m *engine.Message) any {
	if m.Kind == engine.User {
		return promptInfo(m)
	}
	info := assistantInfo{
		ID: m.ID, SessionID: m.Session.ID, Role: "assistant", ParentID: answerOf(m).parent.ID,
		Time:    messageTime{m.Created.UnixMilli(), engine.Millis(m.Completed)},
		ModelID: m.Model.ID, ProviderID: m.Model.Provider, Variant: m.Model.Variant, Mode: m.Agent, Agent: m.Agent,
		Path: workingPath{m.Session.Directory, globalWorktree}, Error: answerOf(m).err,
	}
	if !m.Completed.IsZero() && m.Finish != "" {
		info.Finish, info.Tokens = m.Finish, stepTokens(m)
	}
	return info
}

func stepTokens(m *engine.Message) api.Tokens {
	tokens := api.TokensOf(m.Tokens)
	tokens.Total = tokens.Input + tokens.Output
	return tokens
}

type partTime struct {
	Start int64 `json:"start"`
	End   int64 `json:"end,omitempty"`
}

type answerPart struct {
	ID        string          `json:"id"`
	SessionID string          `json:"sessionID"`
	MessageID string          `json:"messageID"`
	Type      engine.PartKind `json:"type"`
	Text      *string         `json:"text,omitempty"`
	Time      *partTime       `json:"time,omitempty"`
	CallID    string          `json:"callID,omitempty"`
	Tool      string          `json:"tool,omitempty"`
	State     *toolState      `json:"state,omitempty"`
	Reason    string          `json:"reason,omitempty"`
	Cost      *int            `json:"cost,omitempty"`
	Tokens    *api.Tokens     `json:"tokens,omitempty"`
}

func partInfo(m *engine.Message, part *engine.Part) any {
	if m.Kind == engine.User {
		return promptPart(m, part)
	}
	info := answerPart{ID: part.ID, SessionID: m.Session.ID, MessageID: m.ID, Type: part.Kind}
	switch part.Kind {
	case engine.Text, engine.Reasoning:
		// Deltas are not stored: a part is empty until it ends.
		info.Text, info.Time = new(""), &partTime{part.Started.UnixMilli(), engine.Millis(part.Ended)}
		if !part.Ended.IsZero() {
			info.Text = &part.Text
		}
	case engine.Tool:
		info.CallID, info.Tool, info.State = part.CallID, part.Tool, stateOfCall(part)
	case stepFinish:
		info.Reason, info.Cost, info.Tokens = m.Finish, new(0), new(stepTokens(m))
	}
	return info
}

// promptPart is a part of a prompt as its sender wrote it, with its ids.
func promptPart(m *engine.Message, part *engine.Part) shape.Object {
	info := maps.Clone(*engine.DetailOf[shape.Object](&part.Detail))
	info["id"], info["messageID"], info["sessionID"] = api.JSON(part.ID), api.JSON(m.ID), api.JSON(m.Session.ID)
	return info
}

type messageWithParts struct {
	Info  any   `json:"info"`
	Parts []any `json:"parts"`
}

func withParts(m *engine.Message) messageWithParts {
	return messageWithParts{messageInfo(m), api.List(m.Parts, func(part *engine.Part) any { return partInfo(m, part) })}
}

type messageCursor struct {
	ID   string `json:"id"`
	Time int64  `json:"time"`
}

// listMessages returns the oldest first. A limit keeps the newest.
func (d *Dialect) listMessages(call *api.Call, s *engine.Session) (any, error) {
	query, messages := call.URL.Query(), s.Messages
	if query.Has("before") {
		var cursor messageCursor
		data, err := base64.RawURLEncoding.DecodeString(query.Get("before"))
		if err != nil || json.Unmarshal(data, &cursor) != nil || d.Message(cursor.ID) == nil {
			return nil, badRequest("Query", "Invalid cursor")
		}
		end, _ := s.IndexOf(d.Message(cursor.ID))
		messages = messages[:end]
	}
	header := http.Header{}
	if limit, _ := strconv.Atoi(query.Get("limit")); limit > 0 && limit < len(messages) {
		messages = messages[len(messages)-limit:]
		cursor := messageCursor{messages[0].ID, messages[0].Created.UnixMilli()}
		header.Set("X-Next-Cursor", base64.RawURLEncoding.EncodeToString(api.JSON(cursor)))
	}
	return &api.Answer{Status: http.StatusOK, Header: header, Body: api.JSON(api.List(messages, withParts))}, nil
}

func (d *Dialect) getMessage(call *api.Call, s *engine.Session) (any, error) {
	id := call.Vars["messageID"]
	if m := d.Message(id); m != nil && m.Session == s {
		return withParts(m), nil
	}
	return nil, notFound("Message not found: " + id)
}

func (m *modelChoice) config() config.ModelRef {
	if m == nil {
		return config.ModelRef{}
	}
	return config.ModelRef{Provider: m.Provider, ID: m.ID}
}
