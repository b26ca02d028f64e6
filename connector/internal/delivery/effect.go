package delivery

import "time"

// An Effect is something that the machine's owner must do.
type Effect interface{ effect() }

// Ack tells the broker that a delivery is done with.
type Ack struct{ Receipt *Receipt }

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
	// Withdraw asks to take the prompt back first, if it still waits.
	Withdraw bool
	// Routine is a check by the clock, so whatever was under way has had time to show.
	Routine bool
	Timeout time.Duration

	serial int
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
func (Renew) effect()             {}
func (Submit) effect()            {}
func (Inspect) effect()           {}
func (Yield) effect()             {}
func (ReportUnconfirmed) effect() {}
