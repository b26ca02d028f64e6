// Package engine is the one session engine under both lines: directories and their
// plugins, sessions, inboxes, turns, steps, permissions and the event bus. A [Dialect]
// renders what happens in its line's shapes, and decides the few things in which
// the lines differ.
//
// Everything here runs under the director's lock; see that package.
package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/director"
	"github.com/seatcheck/seatcheck/fakeopencode/plugin"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/internal/opencodeid"
)

// Settings are fixed for the life of a server.
type Settings struct {
	Line    int
	Version string
	URL     string
	// Source has the server's own directory and environment.
	Source  config.Source
	Plugins func(ctx context.Context, project plugin.Project, config *config.Config) []plugin.Plugin
	Store   plugin.Store
	Shell   func(ctx context.Context, command Command) (output string, exit int)
	Log     io.Writer
}

// An Engine holds the state of one server.
type Engine struct {
	*director.Director
	Settings
	IDs opencodeid.Generator

	// Model and UserShell come from the script, which can be replaced at any time.
	Model     script.Model
	UserShell bool
	Dialect   Dialect
	// Interleaves is set by a line whose step has one text and one reasoning, both open
	// until the stream ends. Such a dialect ends the parts itself.
	Interleaves bool
	// OnReset, if set, forgets what the dialect keeps beside the sessions.
	OnReset func()
	// Handler serves the dialect's routes to plugins, without a password.
	Handler http.Handler

	instances   []*Instance
	sessions    map[string]*Session
	messages    map[string]*Message
	subscribers []*Subscriber
	permissions []*Permission
	// Saved holds what the user has allowed for good.
	Saved []*SavedRule

	order, streams, calls int
}

// New returns an engine that still needs its Model, its Dialect and its Handler.
func New(d *director.Director, settings Settings) *Engine {
	return &Engine{Director: d, Settings: settings, sessions: map[string]*Session{}, messages: map[string]*Message{}}
}

// A Dialect is one line of OpenCode. The engine calls it as things happen; a method
// may wait, for a plugin's hook or at a gate.
type Dialect interface {
	// Describe names the project of a directory that begins to load.
	Describe(in *Instance)
	// Loaded follows the setup of the directory's last plugin.
	Loaded(in *Instance)
	// Stored follows a prompt's entry into its session's inbox.
	Stored(prompt *Message)
	// Asked and Replied announce a permission request and its answer.
	Asked(p *Permission)
	Replied(p *Permission)

	TurnStarted(t *Turn)
	// Next tells whether the turn makes another step. If so, it has taken that step's
	// prompts in and set the turn's agent and model.
	Next(t *Turn) bool
	StepStarted(s *Step)
	// Prepare runs the hooks before each attempt at the model call. An error is a throw.
	Prepare(s *Step, request *script.Request) error
	// Retry follows a failed attempt. It returns the wait before the next one, if any.
	Retry(s *Step, failure *Error) (time.Duration, bool)
	// Answering is the model's first output in a step.
	Answering(s *Step)
	// SwitchPart ends one part and starts the next. Either may be nil.
	SwitchPart(s *Step, ended, started *Part)
	Delta(s *Step, part *Part, text string)
	// Stalled is the model's stream parking at a hold step.
	Stalled(s *Step)
	// Streamed is the end of the model's output, before any tool runs.
	Streamed(s *Step)
	// RunTool runs a tool call with its hooks, and sets its result.
	RunTool(s *Step, call *Part)
	// Progress shows what a plugin's tool says of its running call.
	Progress(s *Step, call *Part, title string, metadata map[string]any)
	// StepEnded is called for failed and aborted steps too.
	StepEnded(s *Step)
	// TurnEnded is called when the session is idle again.
	TurnEnded(t *Turn)
	// ReplayEnd sends the session's last closing events again.
	ReplayEnd(s *Session)
}

// Note writes a warning to the journal and the log.
func (e *Engine) Note(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if e.Record(control.Entry{Kind: control.KindNote, Point: control.Point{Text: text}}) != 0 {
		fmt.Fprintln(e.Log, "fakeopencode:", text)
	}
}

// Ref logs an unexpected error, and returns the reference by which an answer names it.
func (e *Engine) Ref(err error) string {
	ref := fmt.Sprintf("err_%08x", rand.Uint32())
	if !errors.Is(err, context.Canceled) {
		e.Note("%s: %v", ref, err)
	}
	return ref
}

// DetailOf returns the dialect's state in a Detail field, and makes it on first use.
func DetailOf[T any](detail *any) *T {
	if *detail == nil {
		*detail = new(T)
	}
	return (*detail).(*T)
}

// Environment returns a copy of the server's environment.
func (e *Engine) Environment() map[string]string {
	env := make(map[string]string, len(e.Source.Env))
	for _, pair := range e.Source.Env {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	return env
}

// Reset ends every turn and forgets the sessions, without an event. Directories stay
// loaded, and subscribers stay subscribed.
func (e *Engine) Reset() {
	for _, s := range e.sessions {
		s.forgotten = true
		s.Abort(Shutdown)
	}
	clear(e.sessions)
	clear(e.messages)
	e.permissions, e.Saved = nil, nil
	if e.OnReset != nil {
		e.OnReset()
	}
	for _, subscriber := range e.subscribers {
		subscriber.queue, subscriber.backlog = nil, 0
	}
}

// Millis is a time as OpenCode shows it, and 0 for the zero time.
func Millis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

// encode encodes one of the fake's own values, which always encode.
func encode(value any) json.RawMessage {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}
