package control

import (
	"encoding/json"
	"time"
)

// A Kind tells what a journal entry records.
type Kind string

// Kinds that record the wire and the plugins, in the line's own shapes.
const (
	// KindRequest has the operation in Name, "METHOD /path" in Text, and the body in Data.
	KindRequest Kind = "request"
	// KindAnswer has the same Name and Text, Status, and the request's Seq in Request.
	KindAnswer Kind = "answer"
	// KindUnmodelled follows the request of an operation that answers 501.
	KindUnmodelled Kind = "unmodelled"
	// KindEvent is an event as it was published, with its type in Name.
	KindEvent Kind = "event"
	// KindDelivery is a turn's closing event reaching one Subscriber.
	KindDelivery Kind = "delivery"
	// KindHook is a call of a plugin's hook, with its payload in Data.
	KindHook Kind = "hook"
	// KindNote is a warning in Text, such as a plugin's failure or a stuck call.
	KindNote Kind = "note"
)

// Kinds that mean the same on both lines.
const (
	// KindSession is a new Session, with its Parent and its title in Text.
	KindSession Kind = "session"
	// KindReceived is a Prompt and its Text as sent, before any hook.
	KindReceived Kind = "received"
	// KindStored is a Prompt and its Text as stored, after the hooks.
	KindStored Kind = "stored"
	// KindRefused is a Prompt that was not stored, with the reason in Error.
	KindRefused Kind = "refused"
	// KindCancelled is a stored Prompt withdrawn before a step took it in.
	KindCancelled Kind = "cancelled"
	// KindStarted is a session turning busy.
	KindStarted Kind = "started"
	// KindTaken lists the Prompts that a step took in, when there are any.
	KindTaken Kind = "taken"
	// KindModel is a model call, with the model in Name and the system prompt in Text.
	// Data is the script.Request as the hooks left it, with its last 32 messages.
	KindModel Kind = "model"
	// KindTool is a finished tool call, with its input in Data, and its output in Text
	// or its Error.
	KindTool Kind = "tool"
	// KindShell is a command about to run, in Text, with the Env that it gets.
	KindShell Kind = "shell"
	// KindEnded is a turn's Outcome, with all the Prompts that it took in. It comes
	// before the turn's first closing event.
	KindEnded Kind = "ended"
)

// Kinds that record the controls.
const (
	// KindParked is work parking; Parked is its id.
	KindParked Kind = "parked"
	// KindReleased is that work going on, with its Verdict.
	KindReleased Kind = "released"
	// KindFault is a Fault striking.
	KindFault Kind = "fault"
)

// An Outcome is how a turn ended.
type Outcome string

// The outcomes.
const (
	// Finished is an end without an error.
	Finished Outcome = "finished"
	// Stopped is an abort by the user, or a plain rejection of a permission.
	Stopped Outcome = "stopped"
	// CutByLength is a 1.x turn whose last step hit the output limit.
	CutByLength Outcome = "length"
	// Failed is any other error or interruption.
	Failed Outcome = "failed"
)

// An Entry is one line of the journal. Its Kind says which fields are set.
type Entry struct {
	// Seq counts entries from 1.
	Seq  int       `json:"seq"`
	Time time.Time `json:"time"`
	Kind Kind      `json:"kind"`
	Point

	Parent  string            `json:"parent,omitempty"`
	Prompts []string          `json:"prompts,omitempty"`
	Outcome Outcome           `json:"outcome,omitempty"`
	Error   string            `json:"error,omitempty"`
	Request int               `json:"request,omitempty"`
	Status  int               `json:"status,omitempty"`
	Parked  int               `json:"parked,omitempty"`
	Verdict Verdict           `json:"verdict,omitempty"`
	Fault   FaultName         `json:"fault,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	Data    json.RawMessage   `json:"data,omitempty"`
}
