package v1

import (
	"cmp"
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

// turnState is what only this line knows of a turn.
type turnState struct {
	// errand is what a turn does first, in place of a model call.
	errand func()
	// unawaited is set if no request waits for the turn, so that an error which would
	// fail that request becomes one more event.
	unawaited bool
	// stepped is set once the turn has begun to answer.
	stepped bool
	// unsummarized is the prompt whose summary is due.
	unsummarized *engine.Message
}

func turnOf(t *engine.Turn) *turnState { return engine.DetailOf[turnState](&t.Detail) }

// TurnStarted implements [engine.Dialect]. The first busy belongs to the first step.
func (d *Dialect) TurnStarted(t *engine.Turn) {
	stateOf(t.Session).status, d.busy[t.Session.ID] = busy, t.Session
}

// Next implements [engine.Dialect]. A turn goes on until the last prompt has a
// finished answer, and each step takes in all that waits.
func (d *Dialect) Next(t *engine.Turn) bool {
	s, state := t.Session, turnOf(t)
	if t.Last != nil && endsTurn(t.Last.Message) {
		return false
	}
	d.emitStatus(s, busy)
	if errand := state.errand; errand != nil {
		state.errand = nil
		errand()
		return t.Again && !t.Stopped() && d.Next(t)
	}
	prompt, answer := latest(s, engine.User), latest(s, engine.Assistant)
	if prompt == nil {
		t.Err = &engine.Error{Kind: noPrompt, Message: "No user message found in stream. This should never happen."}
		return false
	}
	begun := answer != nil && answerOf(answer).parent == prompt && answer.Finish != ""
	// A summary takes one step, even if the model calls a tool in it.
	if begun && (answer.Finish != engine.FinishTools || answerOf(answer).summary) {
		return false
	}
	first := !state.stepped
	state.stepped = true
	t.Take(func(*engine.Message) bool { return true })
	t.Agent, t.Model = prompt.Agent, prompt.Model
	if stateOf(s).untitled {
		d.rename(s, script.Title)
	}
	if task := prompt.Part(subtaskPart); task != nil && !begun {
		d.runSubtask(t, prompt, restate[subtaskInput](written(task)))
		return !t.Stopped() && d.Next(t)
	}
	if prompt.Part(compactionPart) != nil {
		t.Agent = compactionAgent
	} else if first {
		state.unsummarized = prompt
	}
	return true
}

// StepStarted implements [engine.Dialect].
func (d *Dialect) StepStarted(s *engine.Step) {
	answer := answerOf(s.Message)
	answer.parent = latest(s.Session, engine.User)
	answer.summary = answer.parent.Part(compactionPart) != nil
	d.File(s.Message)
	d.emitMessage(s.Message)
}

// Prepare implements [engine.Dialect].
func (d *Dialect) Prepare(s *engine.Step, request *script.Request) error {
	prompt := promptOf(answerOf(s.Message).parent)
	request.Messages = sinceCompaction(s.Session, request.Messages)
	if !answerOf(s.Message).summary {
		request.Tools = prompt.format.offer(slices.DeleteFunc(s.Offer(builtinTools), func(tool script.Tool) bool {
			enabled, named := prompt.tools[tool.Name]
			return named && !enabled
		}))
	}
	if err := stepHooks(s, request); err != nil {
		return err
	}
	if s.Attempt == 1 {
		d.summarizeIfDue(s.Turn)
		d.announceCatalog(s.Instance)
	}
	d.emitStatus(s.Session, busy)
	if answerOf(s.Message).summary {
		return cmp.Or(prepareSummary(s, request), callHooks(s, request))
	}
	request.System = withPromptSystem(request.System, prompt.system)
	return callHooks(s, request)
}

// summarizeIfDue stands for the background task that OpenCode starts before a turn's
// first step and after each finished one.
func (d *Dialect) summarizeIfDue(t *engine.Turn) {
	if state := turnOf(t); state.unsummarized != nil {
		d.emitSummary(state.unsummarized)
		state.unsummarized = nil
	}
}

// Retry implements [engine.Dialect].
func (d *Dialect) Retry(s *engine.Step, failure *engine.Error) (time.Duration, bool) {
	if !s.MayRetry(failure, maxAttempts) {
		return 0, false
	}
	delay := cmp.Or(failure.Failure.RetryDelay(), firstRetryDelay<<(min(s.Attempt, maxAttempts-1)-1))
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
	switch {
	case ended == nil:
	case ended.Kind == engine.Text && started != nil && started.Kind == engine.Tool:
		d.Streamed(s)
		answerOf(s.Message).unended = ended
	default:
		d.endPart(s, ended)
	}
	if started != nil {
		d.emitPart(s.Message, started)
	}
}

func (d *Dialect) endPart(s *engine.Step, part *engine.Part) {
	if part.Kind == engine.Text {
		s.Err = s.AsError(textHook(s, part))
	}
	d.emitPart(s.Message, part)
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

// Stalled implements [engine.Dialect]. No delta is ever held back.
func (d *Dialect) Stalled(*engine.Step) {}

// Streamed implements [engine.Dialect].
func (d *Dialect) Streamed(s *engine.Step) {
	if answer := answerOf(s.Message); answer.unended != nil {
		d.endPart(s, answer.unended)
		answer.unended = nil
	}
}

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
	turnOf(s.Turn).unsummarized = answerOf(s.Message).parent
	if answerOf(s.Message).summary {
		d.compacted(s)
	} else {
		d.settleOutput(s)
	}
}

// TurnEnded implements [engine.Dialect].
func (d *Dialect) TurnEnded(t *engine.Turn) {
	s := t.Session
	stateOf(s).status = status{}
	delete(d.busy, s.ID)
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
		if turnOf(t).unawaited {
			d.emitError(s, thrown("ProviderModelNotFoundError", turnError(t).Data.Message))
		}
	default:
		d.emitIdle(s)
		d.summarizeIfDue(t)
		if err := requestError(t); err != nil && turnOf(t).unawaited {
			d.emitError(s, thrown("Error", err.Error()))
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
	if open := cmp.Or(s.Open, answerOf(s.Message).unended); open != nil {
		open.Ended = time.Now()
		d.emitPart(s.Message, open)
	}
	d.settleCalls(s)
	s.Message.Finish, answerOf(s.Message).err = "", failure
	s.Complete()
	d.emitMessage(s.Message)
}

// ReplayEnd implements [engine.Dialect].
func (d *Dialect) ReplayEnd(s *engine.Session) { d.emitIdle(s) }
