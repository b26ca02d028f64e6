package rig

import (
	"context"
	"slices"

	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/scenarios/history"
)

// modelCall is a call that waits for its steps.
type modelCall struct {
	request script.Request
	// prompts are the texts that are new to the model.
	prompts []string
	steps   chan []script.Step
	// taken is set once a scenario has been given the call.
	taken bool
}

// Respond holds each model call until a [Turn] answers it or the host gives it up. An aside is answered at once.
func (s *hostServer) Respond(ctx context.Context, request script.Request) ([]script.Step, error) {
	w := s.host.world
	call := &modelCall{request: request, prompts: s.newPrompts(request), steps: make(chan []script.Step, 1)}
	s.observer.modelCalled(request, call.prompts)
	if s.isAside(call) {
		return s.say(call, history.Finished, script.Step{Text: asideAnswer}), nil
	}
	s.mu.Lock()
	s.calls = append(s.calls, call)
	s.mu.Unlock()
	w.recorder.Wake()
	if s.host.finishing.Load() {
		s.finish(call)
	}
	select {
	case steps := <-call.steps:
		return steps, nil
	case <-ctx.Done():
	case <-w.ctx.Done():
	}
	s.remove(call)
	return nil, context.Canceled
}

// remove reports whether the call was still waiting.
func (s *hostServer) remove(call *modelCall) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	waiting := len(s.calls)
	s.calls = slices.DeleteFunc(s.calls, func(c *modelCall) bool { return c == call })
	return len(s.calls) < waiting
}

// answer gives a call its steps, which end the turn with the outcome unless that is empty.
func (s *hostServer) answer(call *modelCall, outcome history.Outcome, steps ...script.Step) bool {
	if !s.remove(call) {
		return false
	}
	call.steps <- s.say(call, outcome, steps...)
	return true
}

// say records the steps with which a call is about to be answered.
func (s *hostServer) say(call *modelCall, outcome history.Outcome, steps ...script.Step) []script.Step {
	session, goesOn := call.request.Session, ""
	s.journal.said(session, steps)
	if outcome == "" {
		goesOn = s.journal.turn(session)
	} else {
		s.observer.turnEnding(session, outcome)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.talks[session].goesOn, s.talks[session].failed = goesOn, outcome == history.Failed
	return steps
}

func (s *hostServer) finish(call *modelCall) {
	s.answer(call, history.Finished, script.Step{Text: Answer})
}

func (s *hostServer) waiting() []*modelCall {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// FinishTurns makes the model finish every call from now on, those that wait included, in later lives too.
func (h *Host) FinishTurns() {
	h.finishing.Store(true)
	server := h.current.Load()
	for _, call := range server.waiting() {
		server.finish(call)
	}
	h.world.Settle()
}

// Turns lists the turns that wait for the model now, oldest first.
func (h *Host) Turns() []*Turn {
	server := h.current.Load()
	var turns []*Turn
	for _, call := range server.waiting() {
		turns = append(turns, newTurn(server, call))
	}
	return turns
}

// NextTurn waits for a model call that it has not returned before. It never returns a turn that the
// connector starts for reasons of its own, such as a reminder to reply: the model ends those at once.
func (h *Host) NextTurn() *Turn {
	return h.nextTurn("a turn to start", func(script.Request) bool { return true })
}

// HasNextTurn reports whether [Host.NextTurn] would return at once.
func (h *Host) HasNextTurn() bool {
	return slices.ContainsFunc(h.current.Load().waiting(), func(call *modelCall) bool { return !call.taken })
}

func (h *Host) nextTurn(what string, match func(script.Request) bool) (turn *Turn) {
	h.world.Await(what, func() bool {
		server := h.current.Load()
		for _, call := range server.waiting() {
			if !call.taken && match(call.request) {
				call.taken, turn = true, newTurn(server, call)
				return true
			}
		}
		if !h.seat.Running() {
			Fail("Expected %s, but the seat has ended with code %d", what, h.seat.ExitCode())
		}
		return false
	})
	return turn
}
