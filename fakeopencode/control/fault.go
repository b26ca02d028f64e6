package control

import (
	"fmt"
	"math"
	"slices"
)

// A FaultName names something that hosts have been reported to do, and that
// OpenCode does not do when it works.
type FaultName string

// The faults.
const (
	// StrandedPrompt stores a prompt sent during a turn, and no turn answers it.
	StrandedPrompt FaultName = "stranded-prompt"
	// AcceptedNotRun stores a prompt to an idle session, and runs nothing until the
	// next prompt.
	AcceptedNotRun FaultName = "accepted-not-run"
	// AnswerBeforeStore answers a prompt a tenth of a second before its hooks run.
	AnswerBeforeStore FaultName = "answer-before-store"
	// StaleStatus lists a session as busy after its turn, until its next turn ends or the fault is healed.
	StaleStatus FaultName = "stale-status"
	// LateSecondIdle sends a 1.x turn's second idle after the next prompt is stored.
	LateSecondIdle FaultName = "late-second-idle"
	// EndWithoutEvent kills a turn before its model call, with no closing event.
	EndWithoutEvent FaultName = "end-without-event"
	// SwappedEvents sends a delta before the event that opens its part.
	SwappedEvents FaultName = "swapped-events"
	// StreamGap keeps events from a subscriber, for good. Heartbeats go on.
	StreamGap FaultName = "stream-gap"
	// StreamCut ends a stream in place of its next event.
	StreamCut FaultName = "stream-cut"
	// InitDeadlock makes every route of a loading directory wait for its plugins.
	InitDeadlock FaultName = "init-deadlock"
	// WrongLineExport fails a plugin's load as if it were written for the other line.
	WrongLineExport FaultName = "wrong-line-export"
	// NoDispose skips a plugin's cleanup on dispose, reload and shutdown.
	NoDispose FaultName = "no-dispose"
	// EndlessRetry retries a retryable model failure without limit.
	EndlessRetry FaultName = "endless-retry"
	// EndBeforeAnswer answers a prompt a tenth of a second after its turn has ended.
	EndBeforeAnswer FaultName = "end-before-answer"
	// ReplayedEnd sends the last turn's end again when the next prompt is stored.
	ReplayedEnd FaultName = "replayed-end"
	// UnpositionedEnd sends a 2.x end without its log position.
	UnpositionedEnd FaultName = "unpositioned-end"
	// RefusedHook refuses a plugin's registration of a hook.
	RefusedHook FaultName = "refused-hook"
	// ReusedSystemArray hands the system hook what it returned for the last call.
	ReusedSystemArray FaultName = "reused-system-array"
	// NoEnvironmentRoute answers 404 on the 2.x environment route.
	NoEnvironmentRoute FaultName = "no-environment-route"
	// SlowBootstrap delays the load of a directory, by 70 s unless Seconds is set.
	SlowBootstrap FaultName = "slow-bootstrap"
	// FailedRequest answers 500 and does nothing.
	FailedRequest FaultName = "failed-request"
	// UnansweredRequest handles a request and never answers it.
	UnansweredRequest FaultName = "unanswered-request"
)

// FaultNames lists every fault.
func FaultNames() []FaultName {
	return []FaultName{
		StrandedPrompt, AcceptedNotRun, AnswerBeforeStore, StaleStatus, LateSecondIdle,
		EndWithoutEvent, SwappedEvents, StreamGap, StreamCut, InitDeadlock, WrongLineExport,
		NoDispose, EndlessRetry, EndBeforeAnswer, ReplayedEnd, UnpositionedEnd, RefusedHook,
		ReusedSystemArray, NoEnvironmentRoute, SlowBootstrap, FailedRequest, UnansweredRequest,
	}
}

const maxSeconds = 24 * 60 * 60

// A Fault is switched on for the work that it selects. An empty field selects all.
type Fault struct {
	Name       FaultName `json:"name" jsonschema:"The fault."`
	Session    string    `json:"session,omitempty" jsonschema:"Only in this session."`
	On         string    `json:"on,omitempty" jsonschema:"Only for this operation, hook, event type, alias or plugin id."`
	Subscriber string    `json:"subscriber,omitempty" jsonschema:"Only for this subscriber: plugin, stream, plugin:ID or stream:N."`
	Text       string    `json:"text,omitempty" jsonschema:"Only for a prompt or a request that holds this text."`
	Times      int       `json:"times,omitempty" jsonschema:"Strikes this many times; 0 strikes until healed."`
	Seconds    float64   `json:"seconds,omitempty" jsonschema:"How long slow-bootstrap takes."`
}

// Matches tells whether the fault selects the point.
func (f Fault) Matches(p Point) bool {
	return Match{Session: f.Session, Name: f.On, Subscriber: f.Subscriber, Text: f.Text}.Matches(p)
}

// Validate reports what is wrong with the fault.
func (f Fault) Validate() error {
	switch {
	case !slices.Contains(FaultNames(), f.Name):
		return fmt.Errorf("unknown fault %q; the faults are %v", f.Name, FaultNames())
	case f.Times < 0 || f.Seconds < 0:
		return fmt.Errorf("fault %s: times and seconds cannot be negative", f.Name)
	case math.IsNaN(f.Seconds) || f.Seconds > maxSeconds:
		return fmt.Errorf("fault %s: seconds is a number up to %d", f.Name, maxSeconds)
	case f.Seconds != 0 && f.Name != SlowBootstrap:
		return fmt.Errorf("fault %s: seconds applies only to %s", f.Name, SlowBootstrap)
	}
	if err := f.Name.checkOn(f.On); err != nil {
		return fmt.Errorf("fault %s: on: %w", f.Name, err)
	}
	return Match{Subscriber: f.Subscriber}.Validate()
}
