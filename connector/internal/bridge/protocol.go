package bridge

import "encoding/json"

// Load announces one call of the plugin's factory or setup.
type Load struct {
	// Instance numbers those calls from 1.
	Instance  int    `json:"instance"`
	Directory string `json:"directory"`
	Worktree  string `json:"worktree"`
	Project   string `json:"project"`
	PID       int    `json:"pid"`
	// Env is the server's environment.
	Env map[string]string `json:"env"`
}

// A Manifest answers a [Load] with all that the plugin is to register.
type Manifest struct {
	Hooks []Hook `json:"hooks"`
	// Events are the types of event to forward.
	Events []string `json:"events"`
	// Batched are those of Events that may wait a millisecond, to share a write with
	// later messages. Their order stays the same.
	Batched []string `json:"batched,omitempty"`
	Tools   []Tool   `json:"tools"`
}

// A Hook is one of the host's hooks. On 1.x its name is its key and its payload is
// {input, output}. On 2.x its name starts with its domain and its payload is its
// one argument.
type Hook struct {
	Name string `json:"name"`
	// Fields are the keys of the payload to forward.
	Fields []string `json:"fields"`
}

// A Tool is offered to the model as Namespace_Name.
type Tool struct {
	Namespace   string          `json:"namespace"`
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
}

// Ready follows a [Load] once the manifest is registered, or has been refused.
type Ready struct {
	Instance int
	Error    string
}

// Unload says that the host has disposed of an instance.
type Unload struct {
	Instance int `json:"instance"`
}

// An Event is one of the host's events, as an instance got it.
type Event struct {
	Instance int
	Event    json.RawMessage
}

// A HookCall is answered with edits. An error makes the hook throw.
type HookCall struct {
	Name    string          `json:"name"`
	Payload json.RawMessage `json:"payload"`
}

// An Edit sets one place in a hook's payload. A step of its path is a key or an
// index, and an index just past the end appends.
type Edit struct {
	Path  []any `json:"path"`
	Value any   `json:"value"`
}

// A ToolCall is answered with the tool's text.
type ToolCall struct {
	// Serial numbers the calls from 1. The host's own ids can repeat.
	Serial  int             `json:"serial"`
	Name    string          `json:"name"`
	Session string          `json:"session"`
	CallID  string          `json:"callID"`
	Input   json.RawMessage `json:"input"`
}

// Storage asks an instance to use its 2.x plugin storage.
type Storage struct {
	Instance int `json:"instance"`
	// Method is get, set or remove.
	Method string `json:"method"`
	Key    string `json:"key"`
	Value  any    `json:"value,omitempty"`
}

// Ask asks for a permission on behalf of a running tool call.
type Ask struct {
	Serial     int    `json:"serial"`
	Permission string `json:"permission"`
	Pattern    string `json:"pattern"`
}
