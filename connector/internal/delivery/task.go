package delivery

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/turn"
)

// A Task is a turn that the manager wants run.
type Task struct {
	ID, Prompt, Spawner string
	// Once forbids a second submission, even if the first may have been lost.
	Once     bool
	Deadline time.Time

	// rest says where the whole of a shortened prompt is.
	rest string
}

type taskState int

const (
	pending taskState = iota
	// claimed is submitted, with no answer yet.
	claimed
	confirmed
	// closed is final: whatever had to be reported has been.
	closed
)

type task struct {
	Task
	state taskState
}

// is and confirm take a nil task, which is what most batches have.
func (t *task) is(state taskState) bool { return t != nil && t.state == state }

func (t *task) confirm() {
	if t.is(claimed) {
		t.state = confirmed
	}
}

type tasks struct {
	listed []*task
	// closed has the tasks that are no longer listed, in case they are listed again.
	closed recent
}

func (ts *tasks) next(now time.Time) *task {
	for _, t := range ts.listed {
		if t.is(pending) && (t.Deadline.IsZero() || now.Before(t.Deadline)) {
			return t
		}
	}
	return nil
}

// fit shortens a task that is over a page, and returns the room that it leaves on one.
func (t *task) fit(save Save) (room Size) {
	if _, whole := shownSize("", t.Prompt); !whole {
		t.Prompt, t.rest, _ = save.shorten(t.Prompt) // The model is told of an error, and can yield.
	}
	size, _ := shownSize("", t.Prompt)
	return Size{PageSize.Bytes - size.Bytes, PageSize.Lines - size.Lines}
}

// Tasks reports the manager's whole list. A task that has left it is closed
// without a report.
func (m *Machine) Tasks(list []Task) {
	unlisted := make(map[string]*task, len(m.tasks.listed))
	for _, t := range m.tasks.listed {
		unlisted[t.ID] = t
	}
	seen := make(map[string]bool, len(list))
	m.tasks.listed = nil
	for _, row := range list {
		t := unlisted[row.ID]
		if seen[row.ID] || t == nil && m.tasks.closed.has(row.ID) {
			continue
		}
		if t == nil {
			t, m.news = &task{Task: row}, true
		}
		seen[row.ID] = true
		delete(unlisted, row.ID)
		m.tasks.listed = append(m.tasks.listed, t)
	}
	for _, t := range unlisted {
		t.state = closed
		m.tasks.closed.add(t.ID)
	}
}

// EndHeard reports anything that could be a turn's end in a session, whichever turn
// it belongs to. A once task whose submission has no answer yet is sealed by it.
func (m *Machine) EndHeard(session string) {
	if b := m.batchIn(session); b != nil {
		m.seal(b.task)
	}
}

// seal gives up on learning whether a claimed once task has landed.
func (m *Machine) seal(t *task) {
	if t.is(claimed) && t.Once {
		t.state = closed
		m.emit(ReportUnconfirmed{t.ID})
	}
}

func (m *Machine) settleTask(t *task, outcome turn.Outcome) {
	m.seal(t)
	switch {
	case t == nil || t.is(closed):
	case t.is(claimed) && outcome == turn.Failed:
		t.state = pending
	default:
		t.state = closed
		m.emit(Yield{Task: t.ID, Blocked: blockedBy(outcome)})
	}
}

func blockedBy(outcome turn.Outcome) string {
	switch outcome {
	case turn.Failed:
		return "the turn failed"
	case turn.CutByLength:
		return "the turn hit the model's output limit"
	}
	return ""
}

// TakeTask closes a task that the model has been shown and yields itself, so that
// its turn's end reports nothing. An empty id means the one that is running.
func (m *Machine) TakeTask(id string) (string, error) {
	for _, b := range slices.Backward(m.batches) {
		if t := b.task; (t.is(claimed) || t.is(confirmed)) && (id == "" || id == t.ID) {
			t.state = closed
			return t.ID, nil
		}
	}
	if id == "" {
		return "", errors.New("there is no turn to yield: the manager has given this seat none that is still open")
	}
	return "", fmt.Errorf("turn %q is not one that this seat has been shown and still holds", id)
}

// ReturnTask undoes TakeTask, after the manager has refused the model's yield.
func (m *Machine) ReturnTask(id string) {
	for _, b := range m.batches {
		if b.task != nil && b.task.ID == id && slices.Contains(m.tasks.listed, b.task) {
			b.task.state = confirmed
		}
	}
}
