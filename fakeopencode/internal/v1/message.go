package v1

import (
	"encoding/json"

	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
)

// promptState is what only this line knows of a user's message.
type promptState struct {
	system     string
	tools      map[string]bool
	format     *outputFormat
	summarized bool
}

func promptOf(m *engine.Message) *promptState { return engine.DetailOf[promptState](&m.Detail) }

// answerState is what only this line knows of an assistant's message.
type answerState struct {
	parent *engine.Message
	err    *namedError
	// summary marks the answer of a compaction.
	summary    bool
	structured json.RawMessage
	// unended is a text that a tool call followed. It ends with the stream.
	unended *engine.Part
	// sent is the conversation as the plugins left it, which a retry sends again.
	sent []script.Message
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
	Format    *outputFormat   `json:"format,omitempty"`
}

type assistantInfo struct {
	ID         string          `json:"id"`
	SessionID  string          `json:"sessionID"`
	Role       string          `json:"role"`
	Time       messageTime     `json:"time"`
	Error      *namedError     `json:"error,omitempty"`
	ParentID   string          `json:"parentID"`
	ModelID    string          `json:"modelID"`
	ProviderID string          `json:"providerID"`
	Variant    string          `json:"variant,omitempty"`
	Mode       string          `json:"mode"`
	Agent      string          `json:"agent"`
	Path       workingPath     `json:"path"`
	Cost       int             `json:"cost"`
	Tokens     api.Tokens      `json:"tokens"`
	Finish     string          `json:"finish,omitempty"`
	Summary    bool            `json:"summary,omitempty"`
	Structured json.RawMessage `json:"structured,omitempty"`
}

type workingPath struct {
	Cwd  string `json:"cwd"`
	Root string `json:"root"`
}

func promptInfo(m *engine.Message) userInfo {
	state := promptOf(m)
	info := userInfo{
		ID: m.ID, SessionID: m.Session.ID, Role: "user", Time: messageTime{Created: m.Created.UnixMilli()},
		Agent: m.Agent, Model: modelChoice(m.Model), System: state.system, Tools: state.tools, Format: state.format,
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
		Summary: answerOf(m).summary, Structured: answerOf(m).structured,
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

type messageWithParts struct {
	Info  any   `json:"info"`
	Parts []any `json:"parts"`
}

func withParts(m *engine.Message) messageWithParts { return describeMessage(m, storedOrder(m.Parts)) }

func describeMessage(m *engine.Message, parts []*engine.Part) messageWithParts {
	return messageWithParts{messageInfo(m), api.List(parts, func(part *engine.Part) any { return partInfo(m, part) })}
}

// addPrompt files a user message that OpenCode writes itself, with like's agent and model.
func (d *Dialect) addPrompt(s *engine.Session, id string, like *engine.Message, part inputPart) *engine.Message {
	m := d.NewMessage(s, engine.User, id)
	m.Agent, m.Model = like.Agent, like.Model
	d.setParts(m, []inputPart{part})
	d.File(m)
	d.emitMessage(m)
	d.emitPart(m, m.Parts[0])
	return m
}

// choiceOf renders a model without its variant, and none as nil.
func choiceOf(model config.ModelRef) *modelChoice {
	if model.ID == "" {
		return nil
	}
	return &modelChoice{Provider: model.Provider, ID: model.ID}
}

func (m *modelChoice) config() config.ModelRef {
	if m == nil {
		return config.ModelRef{}
	}
	return config.ModelRef{Provider: m.Provider, ID: m.ID}
}
