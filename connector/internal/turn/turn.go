// Package turn names what can become of a prompt, in words that mean the same on
// both OpenCode lines.
package turn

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
	// Waiting is a stored prompt that no model step has taken in.
	Waiting
	// Running is a prompt that a turn carries now.
	Running
	// Ended is a prompt whose turn is over.
	Ended
)

// A Report is what OpenCode's stored state says about a session and one prompt.
type Report struct {
	Busy  bool
	Stage Stage
	// Outcome is set once the prompt's stage is Ended.
	Outcome Outcome
}
