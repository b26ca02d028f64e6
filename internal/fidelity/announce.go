package fidelity

import (
	"context"
	"sync"
)

// announcements holds back the model until a stream has shown the message that it
// is to fill. Real 1.x encodes an event only as it writes it, from a message that
// goes on changing, so a quick model would get its answer into that first event.
type announcements struct {
	mu sync.Mutex
	// sessions has a token for each session whose next model call is announced.
	sessions map[string]chan struct{}
}

func (a *announcements) of(session string) chan struct{} {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.sessions == nil {
		a.sessions = map[string]chan struct{}{}
	}
	if a.sessions[session] == nil {
		a.sessions[session] = make(chan struct{}, 1)
	}
	return a.sessions[session]
}

// see takes each event as it arrives.
func (a *announcements) see(event Event) {
	token := a.of(event.Text("properties.sessionID"))
	switch {
	// A subtask and a user's command get a message that no model fills.
	case event.Matches("message.updated properties.info.time.completed=*"), event.Matches("message.part.updated properties.part.type=tool"):
		select {
		case <-token:
		default:
		}
	case event.Matches("message.updated properties.info.role=assistant"), event.Matches("session.status properties.status.type=retry"):
		select {
		case token <- struct{}{}:
		default:
		}
	}
}

func (a *announcements) await(ctx context.Context, session string) {
	select {
	case <-a.of(session):
	case <-ctx.Done():
	}
}
