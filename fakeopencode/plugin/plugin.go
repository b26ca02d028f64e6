// Package plugin is the fake's interface for plugins written in Go. Hook names,
// hook payloads and events are the JSON that a JavaScript plugin gets from the
// OpenCode line being played.
package plugin

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
)

// A Plugin is set up once for each directory that the server loads, and again after
// a dispose or a reload.
type Plugin interface {
	Info() Info
	// Setup is 1.x's factory and 2.x's setup. Routes that need the directory's
	// plugins wait until it returns. If it fails, its registrations are dropped and
	// the server runs on. ctx lasts until the plugin is unloaded.
	Setup(ctx context.Context, host Host) error
}

// Info identifies a plugin. It is read again after Setup, which may learn the id.
type Info struct {
	// ID names the plugin's storage, and its subscriber in gates and faults.
	ID string
	// Path is the file or directory of a local plugin, and Package the name of another.
	Path    string
	Package string
}

// A LoadError from Setup says that the plugin's module could not be imported, which
// 1.x announces with a session.error event.
type LoadError struct{ Message string }

func (e *LoadError) Error() string { return e.Message }

// A Project is the directory for which a plugin is set up.
type Project struct {
	// Line is 1 or 2.
	Line      int
	Version   string
	ID        string
	Directory string
	Worktree  string
	// ServerURL is known to 1.x plugins only. A stand-in for 2.x must not use it.
	ServerURL string
	// Env is the server's environment.
	Env []string `json:"-"`
	// Note writes a warning to the journal and the server's log.
	Note func(text string) `json:"-"`
	// Tools are the names of the built-in tools, known to 2.x plugins only.
	Tools []string
}

// Host is what the server offers one plugin in one directory. Its methods may be
// called at any time from any goroutine, and do nothing once the plugin is unloaded.
type Host interface {
	Project() Project
	// Handler serves the line's routes in process, without a password.
	Handler() http.Handler
	// Hook registers a hook. Hooks run in the order of plugins, then of registration,
	// and each gets what the one before it returned.
	Hook(name string, hook Hook) (remove func(), err error)
	// Subscribe delivers events in order, on a goroutine of the subscription's own.
	Subscribe(deliver func(event json.RawMessage)) (cancel func())
	// CatchUp waits until the events so far have been delivered, but for any that a
	// gate holds back. It must not be called from deliver.
	CatchUp(ctx context.Context)
	// SetTools replaces the plugin's tools.
	SetTools(tools []Tool)
	// SetCommands replaces the plugin's 2.x slash commands.
	SetCommands(commands []Command)
	// OnDispose adds a cleanup, awaited on a dispose or a reload, and on 2.x at shutdown.
	OnDispose(cleanup func(ctx context.Context))
	// Storage is private to the plugin's id and shared by all directories.
	Storage() Storage
	// Note writes a warning to the journal and the server's log.
	Note(text string)
	// Fail unloads the plugin, and lists it as failed for that reason.
	Fail(reason error)
}

// A Hook gets a payload and returns it with its edits, or nil for none. An error is
// a throw.
//
// On 1.x the name is the hook's key, such as "chat.message", and the payload is
// {"input":…,"output":…}; the "config" hook has the config as its output. On 2.x the
// name is the domain and the hook, such as "session.prompt", "tool.execute.before"
// or "shell.create.before", and the payload is the hook's one argument.
type Hook func(ctx context.Context, payload json.RawMessage) (json.RawMessage, error)

// A Tool is one that a plugin gives the model.
type Tool struct {
	// Name is what the model calls, with any 2.x namespace flattened into it.
	Name        string
	Description string
	// Schema is the JSON Schema of the arguments. Only 2.x enforces it.
	Schema json.RawMessage
	// Unlisted is a 2.x tool without codemode:false: the model cannot call it directly.
	Unlisted bool
	// Path is what code mode calls an unlisted tool, if not Name: "namespace.name".
	Path string
	// Execute runs the tool. ctx ends when the turn is aborted. A tool without it only
	// changes how the built-in tool of that name is offered.
	Execute func(ctx context.Context, call Call) (Result, error)
}

// A Call is one call of a [Tool].
type Call struct {
	Session string
	Message string
	ID      string
	Agent   string
	Input   json.RawMessage

	// Progress shows how the call is doing. Only 1.x shows the title.
	Progress func(title string, metadata map[string]any) `json:"-"`
	// Ask returns once the rules or the user allow the request, or with their refusal.
	Ask func(request Permission) error `json:"-"`
	// Invoke runs another plugin tool with its hooks, as 2.x's code mode does. It is nil on 1.x.
	Invoke Invoke `json:"-"`
}

// Invoke runs the tool of that name.
type Invoke func(tool string, input json.RawMessage) (Result, error)

// A Permission is what a tool asks for.
type Permission struct {
	Permission string
	// Patterns are asked for now, and Always is what the reply "always" allows.
	Patterns, Always []string
	Metadata         map[string]json.RawMessage
}

// ErrMalformedResult marks the error of a tool that returned no proper result, after
// which 2.x calls no execute.after hook.
var ErrMalformedResult = errors.New("malformed tool result")

// A Result is what a [Tool] returns.
type Result struct {
	Output string
	// Title is shown by 1.x only.
	Title    string
	Metadata map[string]any
	// Value is the structured output of a 2.x tool that declares one.
	Value json.RawMessage
}

// A Command is a slash command of a 2.x plugin.
type Command struct {
	Name        string
	Description string
	// Execute gets the session and what was typed after the command's name.
	Execute func(ctx context.Context, session, text string) error
}

// Storage is a plugin's key-value store.
type Storage interface {
	// Get returns nil for a missing key.
	Get(key string) json.RawMessage
	Set(key string, value json.RawMessage) error
	Remove(key string) error
	// Keys returns the keys that start with prefix, sorted.
	Keys(prefix string) []string
}
