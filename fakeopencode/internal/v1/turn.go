package v1

import (
	"slices"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
)

const (
	maxAttempts     = 6
	firstRetryDelay = 2 * time.Second
)

var busy = status{Type: "busy"}

// latest returns the session's last message of a kind that a turn can see, or nil.
func latest(s *engine.Session, kind engine.Kind) *engine.Message {
	for _, m := range slices.Backward(s.Messages) {
		if m.Kind == kind && !m.Stranded {
			return m
		}
	}
	return nil
}

// TurnStarted implements [engine.Dialect]. The first busy belongs to the first step.
func (d *Dialect) TurnStarted(t *engine.Turn) { stateOf(t.Session).status = busy }

// Next implements [engine.Dialect]. A turn goes on until the last prompt has a
// finished answer, and each step takes in all that waits.
func (d *Dialect) Next(t *engine.Turn) bool {
	s := t.Session
	d.emitStatus(s, busy)
	prompt, answer := latest(s, engine.User), latest(s, engine.Assistant)
	if prompt == nil || (answer != nil && answerOf(answer).parent == prompt && answer.Finish != "" && answer.Finish != engine.FinishTools) {
		return false
	}
	t.Take(func(*engine.Message) bool { return true })
	t.Agent, t.Model = prompt.Agent, prompt.Model
	if state := stateOf(s); state.untitled {
		s.Title, state.untitled = script.Title, false
		d.touch(s)
	}
	return true
}

// StepStarted implements [engine.Dialect].
func (d *Dialect) StepStarted(s *engine.Step) {
	answerOf(s.Message).parent = latest(s.Session, engine.User)
	d.File(s.Message)
	d.emitMessage(s.Message)
}

// Prepare implements [engine.Dialect].
func (d *Dialect) Prepare(s *engine.Step, request *script.Request) error {
	prompt := answerOf(s.Message).parent
	if s.Attempt == 1 {
		if err := messagesHook(s); err != nil {
			return err
		}
		d.emitSummary(prompt)
	}
	d.emitStatus(s.Session, busy)
	request.System = withPromptSystem(request.System, promptOf(prompt).system)
	request.Tools = slices.DeleteFunc(s.Offer(builtinTools), func(tool script.Tool) bool {
		enabled, named := promptOf(prompt).tools[tool.Name]
		return named && !enabled
	})
	return callHooks(s, request)
}

// Retry implements [engine.Dialect].
func (d *Dialect) Retry(s *engine.Step, failure *engine.Error) (time.Duration, bool) {
	if !s.MayRetry(failure, maxAttempts) {
		return 0, false
	}
	delay := firstRetryDelay << (min(s.Attempt, maxAttempts-1) - 1)
	d.emitStatus(s.Session, status{"retry", s.Attempt, failure.Message, time.Now().Add(delay).UnixMilli()})
	return delay, true
}

func (d *Dialect) addPart(m *engine.Message, kind engine.PartKind) {
	part := d.NewPart(kind)
	m.Parts = append(m.Parts, part)
	d.emitPart(m, part)
}

// Answering implements [engine.Dialect].
func (d *Dialect) Answering(s *engine.Step) { d.addPart(s.Message, stepStart) }

// SwitchPart implements [engine.Dialect].
func (d *Dialect) SwitchPart(s *engine.Step, ended, started *engine.Part) {
	if ended != nil {
		if ended.Kind == engine.Text {
			s.Err = s.AsError(textHook(s, ended))
		}
		d.emitPart(s.Message, ended)
	}
	if started != nil {
		d.emitPart(s.Message, started)
	}
}

// Delta implements [engine.Dialect].
func (d *Dialect) Delta(s *engine.Step, part *engine.Part, text string) {
	d.Publish(s.Session, d.event(s.Session.Directory, "message.part.delta", struct {
		SessionID string `json:"sessionID"`
		MessageID string `json:"messageID"`
		PartID    string `json:"partID"`
		Field     string `json:"field"`
		Delta     string `json:"delta"`
	}{s.Session.ID, s.Message.ID, part.ID, "text", text}))
}

// Streamed implements [engine.Dialect].
func (d *Dialect) Streamed(*engine.Step) {}

// StepEnded implements [engine.Dialect]. A step that failed is closed only after the
// turn's first idle.
func (d *Dialect) StepEnded(s *engine.Step) {
	if s.Err != nil && s.Err.Kind != engine.Rejected {
		return
	}
	d.settleCalls(s)
	d.addPart(s.Message, stepFinish)
	s.Complete()
	d.emitMessage(s.Message)
	d.emitMessage(s.Message)
}

// TurnEnded implements [engine.Dialect].
func (d *Dialect) TurnEnded(t *engine.Turn) {
	s := t.Session
	stateOf(s).status = status{}
	// Prompts that wait behind a failure or an abort stay stored and unanswered.
	t.Again = t.Again && t.Err == nil
	switch open := t.Last != nil && t.Last.Message.Completed.IsZero(); {
	case t.Silent:
		if open {
			t.Last.Message.Finish = ""
			t.Last.Complete()
			answerOf(t.Last.Message).err = turnError(t)
		}
	case open && t.Last.Retrying:
		d.closeStep(t.Last, nil)
		d.emitIdle(s)
	case open:
		d.endTwice(t)
	case t.Err != nil && t.Err.Kind == engine.NoModel:
		d.emitError(s, turnError(t))
		d.emitIdle(s)
		if t.Detail == (asynchronous{}) {
			d.emitError(s, thrown("ProviderModelNotFoundError", turnError(t).Data.Message))
		}
	default:
		d.emitIdle(s)
		if t.Last != nil {
			d.emitSummary(answerOf(t.Last.Message).parent)
		}
		stateOf(s).lateIdle = d.Strikes(control.LateSecondIdle, s.Point(""))
	}
}

// endTwice closes a turn whose step failed or was aborted.
func (d *Dialect) endTwice(t *engine.Turn) {
	s, failure := t.Session, turnError(t)
	d.emitError(s, failure)
	d.emitIdle(s)
	d.Go(func() {
		d.Pass(d.Life(), s.Point(control.StageSecondIdle))
		d.closeStep(t.Last, failure)
		if stateOf(s).lateIdle = d.Strikes(control.LateSecondIdle, s.Point("")); !stateOf(s).lateIdle {
			d.emitIdle(s)
		}
	})
}

// closeStep completes the message of a step that did not finish.
func (d *Dialect) closeStep(s *engine.Step, failure *namedError) {
	if s.Open != nil {
		s.Open.Ended = time.Now()
		d.emitPart(s.Message, s.Open)
	}
	d.settleCalls(s)
	s.Message.Finish, answerOf(s.Message).err = "", failure
	s.Complete()
	d.emitMessage(s.Message)
}

// ReplayEnd implements [engine.Dialect].
func (d *Dialect) ReplayEnd(s *engine.Session) { d.emitIdle(s) }
