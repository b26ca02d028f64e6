package events

import (
	"cmp"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/seatcheck/seatcheck/connector/internal/host"
	"github.com/seatcheck/seatcheck/connector/internal/turn"
)

// A cursor is how far a session has been mapped. The log keeps it with the events that led to it.
type cursor struct {
	Thread string `json:"thread"`
	// Since, in epoch milliseconds, is the time before which steps are history.
	Since int64 `json:"since"`
	// Run is empty between runs, and Step then has nothing more to give.
	Run  string `json:"run,omitempty"`
	Step string `json:"step,omitempty"`
	// Next is the first record of Step that has not been seen.
	Next  int        `json:"next,omitempty"`
	Calls []openCall `json:"calls,omitempty"`
}

// An openCall is a tool call whose start has been mapped, but not its end.
type openCall struct {
	Record string `json:"record"`
	ID     string `json:"id"`
}

// A mapper turns one session's steps into runs. It does no I/O. Each method
// takes the steps as last read, and maps nothing twice however often it is called.
type mapper struct {
	cursor
	reasoning bool
	groups    []group
}

// advance maps what has settled, up to and including one step. Later steps
// wait, because the end of a turn may be on its way that comes before them.
func (m *mapper) advance(steps []host.Step, through string) {
	steps = m.fromCursor(steps)
	last := indexOfStep(steps, through)
	for i, step := range steps[:last+1] {
		m.mapStep(step, step.Done || i < last)
		if i < last && step.EndsTurn {
			m.closeRun(step.Outcome)
		}
	}
}

// settling reports whether the host is still writing the open run's step.
// 1.x announces the end of a stopped or failed turn before it stores the rest.
func (m *mapper) settling(steps []host.Step) bool {
	i := indexOfStep(steps, m.Step)
	return m.Run != "" && i >= 0 && !steps[i].Done
}

// endTurn maps the rest of the open run's turn, settled or not, and closes the run.
func (m *mapper) endTurn(steps []host.Step, outcome turn.Outcome) {
	if m.Run == "" {
		return
	}
	steps = m.fromCursor(steps)
	for i, step := range steps {
		if step.Prompted && step.ID != m.Step {
			break
		}
		m.mapStep(step, true)
		if step.EndsTurn {
			// Where events were lost, the end that was announced may be that of a later turn.
			// Only an event can tell a user's stop from another interruption.
			if i+1 < len(steps) || step.Outcome != turn.Stopped {
				outcome = cmp.Or(step.Outcome, outcome)
			}
			break
		}
	}
	m.closeRun(outcome)
}

// behind reports whether there are steps that have not been entered.
func (m *mapper) behind(steps []host.Step) bool {
	return len(steps) > 0 && steps[len(steps)-1].ID != m.Step
}

// flush maps every step and closes the run, when no end will be announced.
// The outcome is the stored one, if the last step tells it.
func (m *mapper) flush(steps []host.Step, otherwise turn.Outcome) {
	if steps = m.fromCursor(steps); len(steps) > 0 {
		last := steps[len(steps)-1]
		m.advance(steps, last.ID)
		otherwise = cmp.Or(last.Outcome, otherwise)
	}
	m.endTurn(steps, otherwise)
}

func (m *mapper) fromCursor(steps []host.Step) []host.Step {
	return steps[max(indexOfStep(steps, m.Step), 0):]
}

func indexOfStep(steps []host.Step, id string) int {
	return slices.IndexFunc(steps, func(step host.Step) bool { return step.ID == id })
}

// mapStep maps a step's records in order. If whole, it waits for none of them.
func (m *mapper) mapStep(step host.Step, whole bool) {
	if step.ID != m.Step {
		m.enter(step)
	}
	if m.Run == "" {
		return
	}
	for i, record := range step.Records {
		settled := record.Settled || whole
		if i >= m.Next {
			if !m.begin(step, record, settled) {
				return
			}
			m.Next = i + 1
		}
		if settled {
			m.endCalls(record.Ended, func(call openCall) bool { return call.Record == record.ID })
		}
	}
}

func (m *mapper) enter(step host.Step) {
	m.endCalls(time.Time{}, anyCall)
	m.Step, m.Next, m.Since = step.ID, 0, step.Created.UnixMilli()
	if m.Run == "" {
		m.Run = uuid.NewString()
		m.emit(event{Type: runStarted, ThreadID: m.Thread, RunID: m.Run, Cotal: provenance{RunIDSource: "connector"}}.at(step.Created))
	}
}

// begin maps a record that is new, unless it is text that is still being written.
func (m *mapper) begin(step host.Step, record host.Record, settled bool) bool {
	switch {
	case record.Kind == host.ToolRecord:
		// Some providers give every call the same id.
		m.endCalls(record.Began, func(call openCall) bool { return call.ID == record.CallID })
		m.Calls = append(m.Calls, openCall{Record: record.ID, ID: record.CallID})
		m.emit(event{Type: toolCallStart, ToolCallID: record.CallID, ToolCallName: record.Tool, ParentMessageID: record.ID}.at(record.Began))
	case record.Kind == host.ReasoningRecord && !m.reasoning:
	case !settled:
		return false
	case record.Text == "": // AG-UI has no empty message
	case record.Kind == host.ReasoningRecord:
		m.emitMessage(reasoningMessage, "reasoning", step, record)
	default:
		m.emitMessage(textMessage, "assistant", step, record)
	}
	return true
}

func (m *mapper) emitMessage(kind, role string, step host.Step, record host.Record) {
	m.emit(
		event{Type: kind + "_START", MessageID: record.ID, Role: role, Cotal: provenance{ProviderMessageID: step.ID}}.at(record.Began),
		event{Type: kind + "_CONTENT", MessageID: record.ID, Delta: record.Text}.at(record.Ended),
		event{Type: kind + "_END", MessageID: record.ID}.at(record.Ended),
	)
}

func anyCall(openCall) bool { return true }

func (m *mapper) endCalls(when time.Time, ended func(openCall) bool) {
	var open []openCall
	for _, call := range m.Calls {
		if ended(call) {
			m.emit(event{Type: toolCallEnd, ToolCallID: call.ID}.at(when))
		} else {
			open = append(open, call)
		}
	}
	m.Calls = open
}

func (m *mapper) closeRun(outcome turn.Outcome) {
	if m.Run == "" {
		return
	}
	m.endCalls(time.Time{}, anyCall)
	closing := event{Type: runError, Message: runFailed}
	if outcome == turn.Finished || outcome == turn.Stopped {
		closing = event{Type: runFinished, ThreadID: m.Thread, RunID: m.Run}
	}
	m.emit(closing.at(time.Time{}))
	m.Run = ""
}

func (m *mapper) emit(events ...event) {
	m.groups = append(m.groups, group{Thread: m.Thread, Run: m.Run, Events: events})
}
