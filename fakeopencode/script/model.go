// Package script says what the fake's model does. A [Model] answers one model
// call at a time with [Step] values. A [Script] is a Model made of rules, written
// in Go or in YAML, and [Remote] hands the calls to another process.
package script

import (
	"context"
	"encoding/json"
)

// Title is what every untitled session is named after its first prompt. A Model
// is never asked for a title.
const Title = "Scripted session"

// A Model stands in for the language model.
type Model interface {
	// Respond returns the steps of one model call. It may block, and must return
	// when ctx ends, which it does when the turn is aborted. If the steps call a
	// tool, another model call follows with the result. An error fails the turn
	// without a retry.
	Respond(ctx context.Context, request Request) ([]Step, error)
}

// ModelFunc makes a function a [Model].
type ModelFunc func(ctx context.Context, request Request) ([]Step, error)

// Respond calls f.
func (f ModelFunc) Respond(ctx context.Context, request Request) ([]Step, error) {
	return f(ctx, request)
}

// A Request is what the model is given for one call.
type Request struct {
	Session string `json:"session"`
	// Parent is the parent of a subagent's session.
	Parent string `json:"parent,omitempty"`
	// Model is "provider/id".
	Model    string    `json:"model"`
	Variant  string    `json:"variant,omitempty"`
	System   []string  `json:"system"`
	Messages []Message `json:"messages"`
	Tools    []Tool    `json:"tools"`
}

// A Role tells who a message of the conversation is from.
type Role string

// The roles of a conversation.
const (
	User      Role = "user"
	Assistant Role = "assistant"
)

// A Message is a prompt, or what the model did in one earlier call.
type Message struct {
	// ID is the message's id in the session. Real OpenCode does not show it to
	// its model.
	ID    string       `json:"id,omitempty"`
	Role  Role         `json:"role"`
	Text  string       `json:"text,omitempty"`
	Calls []ToolResult `json:"calls,omitempty"`
}

// A ToolResult is a finished tool call.
type ToolResult struct {
	Name  string          `json:"name"`
	Input json.RawMessage `json:"input,omitempty"`
	// Output is what the tool returned, or the message of its error.
	Output string `json:"output"`
	Failed bool   `json:"failed,omitempty"`
}

// A Tool is one that the model is offered.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"schema,omitempty"`
}
