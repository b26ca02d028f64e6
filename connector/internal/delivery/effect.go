package delivery

import (
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/turn"
)

// An Effect is something that the machine's owner must do.
type Effect interface{ effect() }

// Ack tells the broker that a delivery is done with.
type Ack struct{ Receipt *Receipt }

// Return hands a role request that no prompt has held back to the broker, for another holder.
type Return struct{ Receipt *Receipt }

// Gather asks for the role requests that wait with the broker now, as many as fit. Report
// them with [Machine.Arrive], and then call [Machine.Gathered].
type Gather struct {
	Count, Bytes int
	// AtLeastOne asks for the first of them, whatever its size.
	AtLeastOne bool
}

// Dropped tells of channel posts that the model will never be shown.
type Dropped struct {
	Count int
	Why   string
}

// Renew restarts the ack wait of deliveries. Once the broker is known to have got
// them all, report it with [Machine.Renewed].
type Renew struct {
	Receipts []*Receipt
	SentAt   time.Time
}

// Submit sends a prompt. Report the answer with [Machine.Answered], within
// [SubmitTimeout].
type Submit struct{ Session, Prompt, Text string }

// Inspect reads the host's stored state. Report what it shows with
// [Machine.Inspected]. If the session proves idle, report its turn's end first.
type Inspect struct {
	Session string
	// Prompt is empty if only the session is in question. It is no older than Since.
	Prompt string
	Since  time.Time
	// Nudged is the prompt with the batch's text, if Prompt is only a nudge.
	Nudged string
	// Routine is a check by the clock, so whatever was under way has had time to show.
	Routine bool
	Timeout time.Duration

	serial int
}

// Retract takes failed prompts out of their session. Report it with [Machine.Retracted], whatever comes of it.
type Retract struct {
	Session string
	Prompts []string
	Since   time.Time
	// Whole deletes the session instead, unless another has prompted there.
	Whole bool
}

// Branch starts a session for a batch that the model has refused in another. Report it with [Machine.Branched].
type Branch struct{ From string }

// Moved says that the model has taken in a new session what it refused in the old one. The seat stays in the new one.
type Moved struct{ From, To string }

// Failed tells of a batch whose turn or submission has failed.
type Failed struct {
	Items   []Item
	Tries   int
	Failure turn.Failure
}

// Yield tells the manager that a task's turn is over.
type Yield struct {
	Task string
	// Blocked is why the task is not done. It is empty if it is.
	Blocked string
}

// ReportUnconfirmed tells the manager that a once task may or may not have run.
type ReportUnconfirmed struct{ Task string }

func (Ack) effect()               {}
func (Return) effect()            {}
func (Gather) effect()            {}
func (Dropped) effect()           {}
func (Retract) effect()           {}
func (Branch) effect()            {}
func (Moved) effect()             {}
func (Failed) effect()            {}
func (Renew) effect()             {}
func (Submit) effect()            {}
func (Inspect) effect()           {}
func (Yield) effect()             {}
func (ReportUnconfirmed) effect() {}
