package rig

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/internal/terse"
)

// Answer is what the model says when a turn is finished.
const Answer = "Done."

// Turn is a turn whose model call waits for the scenario.
type Turn struct {
	// Request is the model call that waits now. It changes with each tool call.
	script.Request
	// Text is the prompts that the turn has taken in, and Carried names the messages in them, in order.
	Text    string
	Carried []string

	server *hostServer
	call   *modelCall
}

func newTurn(server *hostServer, call *modelCall) *Turn {
	text := strings.Join(call.prompts, "\n")
	return &Turn{Request: call.request, Text: text, Carried: server.host.world.carriedBy(text), server: server, call: call}
}

func (t *Turn) String() string {
	return fmt.Sprintf("the turn with the prompt %q", terse.Clip(t.Text, 120))
}

// GomegaString keeps Gomega from printing the whole world.
func (t *Turn) GomegaString() string { return t.String() }

// SystemPrompt is the whole system prompt of the waiting call.
func (t *Turn) SystemPrompt() string { return strings.Join(t.System, "\n") }

func (t *Turn) answer(outcome history.Outcome, steps ...script.Step) {
	if !t.server.answer(t.call, outcome, steps...) {
		Fail("Expected %s to be waiting for the model, but the host had given it up", t)
	}
	w := t.server.host.world
	w.stirred = w.stirred || outcome != ""
	w.Settle()
}

// Finish ends the turn with a short text.
func (t *Turn) Finish() { t.FinishWith(script.Step{Text: Answer}) }

// FinishWith ends the turn with steps that call no tool.
func (t *Turn) FinishWith(steps ...script.Step) { t.answer(history.Finished, steps...) }

// Fail ends the turn with a provider's error that OpenCode does not retry.
func (t *Turn) Fail() { t.FailWith("the key was refused") }

// FailWith is [Turn.Fail] with the provider's message.
func (t *Turn) FailWith(message string) {
	t.answer(history.Failed, script.Step{Fail: &script.Failure{Status: http.StatusUnauthorized, Message: message}})
}

// Refuse ends the turn as a provider does that turns down this very request, for its size or its content.
func (t *Turn) Refuse() {
	t.answer(history.Failed, script.Step{Fail: &script.Failure{Status: http.StatusBadRequest, Message: "the request is not acceptable"}})
}

// Conversation is all that the waiting call shows the model, but for the system prompt and the tools.
func (t *Turn) Conversation() string {
	var text strings.Builder
	for _, message := range t.Messages {
		text.WriteString(message.Text + "\n")
		for _, call := range message.Calls {
			text.WriteString(call.Output + "\n")
		}
	}
	return text.String()
}

// CutShort stops the model call at its output limit. That ends a 1.x turn; 2.x calls the model again.
func (t *Turn) CutShort() {
	var outcome history.Outcome
	if t.server.host.seat.Line == 1 {
		outcome = history.CutByLength
	}
	t.answer(outcome, script.Step{Text: Answer}, script.Step{Length: true})
}

// Stop ends the turn as the user's Stop does.
func (t *Turn) Stop() {
	t.server.observer.turnEnding(t.Session, history.Stopped)
	t.server.host.Interrupt(t.Session)
}

// Begin answers the call with steps that leave the turn open, and does not wait for the next call.
func (t *Turn) Begin(steps ...script.Step) { t.answer("", steps...) }

// Resume waits for the turn's next model call, and returns the result of its last tool call.
func (t *Turn) Resume() string {
	next := t.server.host.nextTurn("the turn's next model call", func(r script.Request) bool { return r.Session == t.Session })
	t.Request, t.call = next.Request, next.call
	t.Text, t.Carried = t.Text+next.Text, append(t.Carried, next.Carried...)
	var result string
	for _, message := range t.Messages {
		for _, call := range message.Calls {
			result = call.Output
		}
	}
	return result
}

// Call has the model call a tool, and returns its result or its error.
func (t *Turn) Call(tool string, arguments any) string {
	t.Begin(t.Use(tool, arguments))
	return t.Resume()
}

// Environment has the model run env in a shell, and returns the variables that it got.
func (t *Turn) Environment() map[string]string {
	t.Begin(script.Step{Shell: "env"})
	return parseEnvironment(t.Resume())
}

// Subagent has the model start a child session, and returns its turn. Call [Turn.Resume] once that has ended.
func (t *Turn) Subagent(prompt string) *Turn {
	t.Begin(script.Step{Subagent: &script.Subagent{Prompt: prompt}})
	return t.server.host.nextTurn("a subagent's turn", func(r script.Request) bool { return r.Parent == t.Session })
}

// SetAttention has the model choose open, dnd or focus, and waits until peers see it.
func (t *Turn) SetAttention(mode string) {
	t.Call("cotal_status", map[string]string{"attention": mode})
	t.awaitShown("attention "+mode, func(p Presence) bool { return p.Attention == mode })
}

// SetChannelMode has the model make a channel quiet or muted, and waits until peers see it.
func (t *Turn) SetChannelMode(channel, mode string) {
	t.Call("cotal_channel_mode", map[string]string{"channel": channel, "mode": mode})
	t.awaitShown("#"+channel+" as "+mode, func(p Presence) bool { return p.ChannelModes[channel] == mode })
}

func (t *Turn) awaitShown(what string, shows func(Presence) bool) {
	host := t.server.host
	host.world.Await("the seat's presence to show "+what, func() bool { return shows(host.world.Peer.Sees(host.seat)) })
}
