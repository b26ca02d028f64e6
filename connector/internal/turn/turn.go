// Package turn names what can become of a prompt, in words that mean the same on
// both OpenCode lines.
package turn

import "net/http"

// An Outcome is how a turn ended.
type Outcome string

// The outcomes.
const (
	Finished Outcome = "finished"
	// Stopped is the user's doing: an abort, or a plain rejection of a permission.
	Stopped Outcome = "stopped"
	// CutByLength is a 1.x turn whose last step hit the output limit.
	CutByLength Outcome = "length"
	Failed      Outcome = "failed"
)

// A Stage is how far a prompt has come.
type Stage int

// The stages, in order.
const (
	// Missing is a prompt that OpenCode has not stored.
	Missing Stage = iota
	// Waiting is a stored prompt that no model step is known to have taken in.
	Waiting
	// Running is a prompt that a turn carries now.
	Running
	// Ended is a prompt whose turn is over.
	Ended
	// Unread is a prompt of a busy session whose messages could not be read, or were read ahead of their events.
	Unread
)

// A Report is what OpenCode's stored state says about a session and one prompt.
type Report struct {
	Busy  bool
	Stage Stage
	// Outcome is set once the prompt's stage is Ended.
	Outcome Outcome
	// Failure is why the turn failed, as far as OpenCode has said.
	Failure Failure
	// Worked says that a tool was called since the prompt.
	Worked bool
}

// A Failure is what OpenCode says of a failed turn.
type Failure struct {
	// Status is the provider's HTTP status, if it gave one.
	Status  int
	Message string
}

// Refusal tells whether the provider turned down this very request, for its size or for what it holds.
func (f Failure) Refusal() bool {
	return f.Status == http.StatusBadRequest || f.Status == http.StatusRequestEntityTooLarge || f.Status == http.StatusUnprocessableEntity
}
