package engine

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/director"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
)

// A Step is one model call with its retries, and the tools that it calls.
type Step struct {
	*Turn
	// Message is the assistant's message. The dialect files it and completes it.
	Message *Message
	// Attempt counts the tries of the model call from 1.
	Attempt int
	// Answered is set once the model has begun its output.
	Answered bool
	// Retrying is set while the step waits for its next attempt.
	Retrying bool
	// Open is the text or reasoning that is being streamed. An abort leaves it set.
	Open *Part
	// Tools holds what the model was offered.
	Tools []script.Tool
}

func (t *Turn) step() {
	s := &Step{Turn: t, Message: t.NewMessage(t.Session, Assistant, "")}
	s.Message.Agent, s.Message.Model = t.Agent, t.Model
	t.Last = s
	t.Dialect.StepStarted(s)
	if t.Strikes(control.EndWithoutEvent, t.Session.Point("")) {
		t.Err, t.Silent = &Error{Kind: Thrown, Message: "the turn died"}, true
		return
	}
	for s.attempt() {
	}
	if !s.Stopped() {
		s.Message.Streamed = time.Now()
		t.Dialect.Streamed(s)
		s.runTools()
	}
	t.Dialect.StepEnded(s)
}

// attempt makes one model call, and tells whether another attempt is due.
func (s *Step) attempt() bool {
	s.Attempt++
	steps, err := s.call()
	if s.Stopped() {
		return false
	}
	if err != nil {
		s.Err = &Error{Kind: Thrown, Message: err.Error()}
		return false
	}
	failure := s.play(steps)
	if failure == nil {
		return false
	}
	failed := &Error{Kind: Provider, Message: failure.Reason(), Failure: failure}
	delay, retry := s.Dialect.Retry(s, failed)
	if !retry {
		s.Err = failed
		return false
	}
	s.Retrying = true
	s.Retrying = !s.Sleep(s.Ctx, delay)
	return !s.Retrying
}

// MayRetry tells whether a line that allows limit attempts tries a failed call again.
func (s *Step) MayRetry(failure *Error, limit int) bool {
	return failure.Failure.Retryable() && (s.Attempt < limit || s.Strikes(control.EndlessRetry, s.Session.Point("")))
}

func (s *Step) call() ([]script.Step, error) {
	request := s.Request(s.Message)
	if s.Session.system != nil && s.Strikes(control.ReusedSystemArray, s.Session.Point("")) {
		request.System = slices.Clone(s.Session.system)
	}
	if err := s.Dialect.Prepare(s, &request); err != nil {
		return nil, err
	}
	s.Session.system, s.Tools = request.System, request.Tools
	s.Message.Tokens = Tokens{Input: 10 * len(request.Messages)}
	return s.Ask(request)
}

// Request is a model call over the transcript up to the message before, with the
// agent's own system prompt and no tools.
func (t *Turn) Request(before *Message) script.Request {
	system := "You are a coding agent in a fake OpenCode server."
	if agent := t.Instance.FindAgent(t.Agent); agent != nil && agent.Prompt != "" {
		system = agent.Prompt
	}
	return script.Request{
		Session:  t.Session.ID,
		Parent:   t.Session.ParentID,
		Model:    t.Model.Provider + "/" + t.Model.ID,
		Variant:  t.Model.Variant,
		System:   []string{system},
		Messages: t.Session.Conversation(before),
	}
}

// Ask calls the model, and checks the steps that it returns.
func (t *Turn) Ask(request script.Request) ([]script.Step, error) {
	const journalled = 32 // so that a long session's calls cost no more than a short one's
	recent := request
	recent.Messages = request.Messages[max(0, len(request.Messages)-journalled):]
	t.Record(control.Entry{Kind: control.KindModel, Data: encode(recent), Point: control.Point{
		Session: request.Session, Name: request.Model, Text: strings.Join(request.System, "\n"),
	}})
	model := t.Engine.Model
	steps, err := director.Call(t.Ctx, t.Director, func() ([]script.Step, error) { return model.Respond(t.Ctx, request) })
	for i := 0; i < len(steps) && err == nil; i++ {
		if err = steps[i].Validate(); err != nil {
			err = fmt.Errorf("step %d of the model's answer: %w", i+1, err)
		}
	}
	return steps, err
}

// play streams a model call's steps, up to a failure, which it returns.
func (s *Step) play(steps []script.Step) *script.Failure {
	finish := FinishStop
	for _, step := range steps {
		switch call := step.Call(s.Line); {
		case step.Fail != nil:
			s.switchTo(nil)
			return step.Fail
		case step.Hold != "":
			s.Dialect.Stalled(s)
			s.Park(s.Ctx, director.Catch{}, control.Point{Stage: control.StageModel, Session: s.Session.ID, Name: step.Hold})
		case step.Length:
			finish = FinishLength
		case call != nil:
			finish = FinishTools
			s.addCall(call, step.Permission != "")
		case step.Reasoning != "":
			s.stream(Reasoning, step.Reasoning)
		default:
			s.stream(Text, step.Text)
		}
		if s.Stopped() {
			return nil
		}
	}
	s.answer()
	s.switchTo(nil)
	s.Message.Finish = finish
	return nil
}

func (s *Step) answer() {
	if !s.Answered {
		s.Answered = true
		s.Dialect.Answering(s)
	}
}

func (s *Step) newPart(kind PartKind) *Part {
	s.answer()
	part := s.NewPart(kind)
	s.Message.Parts = append(s.Message.Parts, part)
	return part
}

func (s *Step) switchTo(started *Part) {
	ended := s.Open
	if s.Open = started; s.Interleaves || (started != nil && started.Kind == Tool) {
		s.Open = nil
	}
	if ended != nil {
		ended.Ended = time.Now()
	}
	if ended != nil || started != nil {
		s.Dialect.SwitchPart(s, ended, started)
	}
}

func (s *Step) stream(kind PartKind, text string) {
	part, swapped := s.Open, false
	if s.Interleaves {
		part = s.Message.Part(kind)
	}
	if part == nil || part.Kind != kind {
		part = s.newPart(kind)
		if swapped = s.Strikes(control.SwappedEvents, s.Session.Point("")); swapped {
			s.Dialect.Delta(s, part, text)
		}
		s.switchTo(part)
	}
	part.Text += text
	s.Message.Tokens.Output += len(text)/4 + 1
	if !swapped {
		s.Dialect.Delta(s, part, text)
	}
}

func (s *Step) addCall(call *script.ToolCall, ask bool) {
	part := s.newPart(Tool)
	s.calls++
	part.CallID, part.Tool, part.Input, part.Ask = fmt.Sprintf("call_%d", s.calls), call.Name, encode(call.Input), ask
	s.Message.Tokens.Output += len(part.Input)/4 + 1
	s.switchTo(part)
}

// runTools runs the step's calls one after another, so that their order is the script's.
func (s *Step) runTools() {
	for _, call := range s.Message.Parts {
		if call.Kind != Tool || !call.Ended.IsZero() || s.Stopped() {
			continue
		}
		s.Dialect.RunTool(s, call)
		entry := control.Entry{Kind: control.KindTool, Point: control.Point{Session: s.Session.ID, Name: call.Tool, Text: call.Text}, Data: call.Input}
		if call.Err != nil {
			entry.Error = call.Err.Message
			if call.Err.Kind == Rejected {
				s.Err = call.Err
			}
		}
		s.Record(entry)
	}
	s.Stopped()
}

// Complete closes the step's message and counts its tokens for the session.
func (s *Step) Complete() {
	s.Message.Completed = time.Now()
	if s.Message.Finish == "" {
		s.Message.Tokens = Tokens{}
	}
	s.Session.Tokens.Input += s.Message.Tokens.Input
	s.Session.Tokens.Output += s.Message.Tokens.Output
}
