package fidelity

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/seatcheck/seatcheck/fakeopencode/script"
)

// A Reply is the model's answer to one call that is yet to come.
type Reply struct {
	player   *Player
	steps    []script.Step
	called   chan struct{}
	released chan struct{}
}

// Reply queues the steps of a model call. Calls take replies in the order in
// which they were queued, and say "done" when there is none.
func (p *Player) Reply(steps ...script.Step) {
	p.Hold(steps...).Release()
}

// Hold is [Player.Reply] for a call that waits, before its first step, until
// [Reply.Release].
func (p *Player) Hold(steps ...script.Step) *Reply {
	reply := &Reply{player: p, steps: steps, called: make(chan struct{}), released: make(chan struct{})}
	p.host.model.mu.Lock()
	defer p.host.model.mu.Unlock()
	p.host.model.queue = append(p.host.model.queue, reply)
	return reply
}

// Called waits until the model has been called for this reply.
func (r *Reply) Called() { r.player.wait("a model call", r.called) }

// Release lets the model answer.
func (r *Reply) Release() { close(r.released) }

// model answers with queued replies and remembers what it was asked.
type model struct {
	mu       sync.Mutex
	queue    []*Reply
	requests []script.Request
	// announced is set while a case reads a 1.x stream.
	announced *announcements
}

func (m *model) Respond(ctx context.Context, request script.Request) ([]script.Step, error) {
	reply, announced := m.next(request)
	if announced != nil {
		announced.await(ctx, request.Session)
	}
	if reply == nil {
		return []script.Step{{Text: "done"}}, nil
	}
	close(reply.called)
	select {
	case <-reply.released:
		return reply.steps, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (m *model) next(request script.Request) (*Reply, *announcements) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, request)
	if len(m.queue) == 0 {
		return nil, m.announced
	}
	reply := m.queue[0]
	m.queue = m.queue[1:]
	return reply, m.announced
}

// followAnnouncements makes later calls wait for what a stream tells the result.
func (m *model) followAnnouncements() *announcements {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.announced == nil {
		m.announced = new(announcements)
	}
	return m.announced
}

// takeRequests returns the calls since it was last asked.
func (m *model) takeRequests() []script.Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	requests := m.requests
	m.requests = nil
	return requests
}

// reset forgets what an earlier case left.
func (m *model) reset() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.queue, m.announced = nil, nil
}

// The fake has none of OpenCode's own instructions to the model. A case follows
// its additions to the system prompt by words such as MARK_PERSONA, and has a
// tool's definition compared by such a word in its description.
var mark = regexp.MustCompile(`MARK_\w+`)

// modelCall is the part of a request that both sides can show.
type modelCall struct {
	Session  string           `json:"session"`
	Parent   string           `json:"parent,omitempty"`
	Model    string           `json:"model"`
	Marks    []string         `json:"marks,omitempty"`
	Messages []script.Message `json:"messages"`
	Tools    string           `json:"tools"`
	Marked   []script.Tool    `json:"markedTools,omitempty"`
}

func describeCall(request script.Request) modelCall {
	call := modelCall{
		Session: request.Session, Parent: request.Parent, Model: request.Model,
		Marks: mark.FindAllString(strings.Join(request.System, "\n"), -1),
	}
	var tools []string
	for _, tool := range request.Tools {
		tools = append(tools, tool.Name)
		if mark.MatchString(tool.Description) {
			call.Marked = append(call.Marked, tool)
		}
	}
	call.Tools = strings.Join(tools, " ")
	// A provider's wire has neither a message's id nor whether a tool failed.
	for _, message := range request.Messages {
		message.ID, message.Calls = "", slices.Clone(message.Calls)
		for i := range message.Calls {
			message.Calls[i].Failed = false
		}
		call.Messages = append(call.Messages, message)
	}
	return call
}
