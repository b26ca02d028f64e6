package host

import (
	"context"
	"slices"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/turn"
)

const (
	lookupTimeout = 5 * time.Second
	// rememberedIDs is how many prompts or messages of a session are told apart.
	rememberedIDs      = 64
	rememberedChildren = 1000
)

// A Session is as OpenCode described it when the seat first saw it.
type Session struct {
	ID string
	// Parent is empty for a top-level session.
	Parent                    string
	Title, Directory, Version string
	Created                   time.Time
}

// session is all that the Host knows of one. It is guarded by h.mu.
type session struct {
	id string
	// info is empty for a session that is known only from its turns.
	info    Session
	adopted bool
	env     environment

	running bool
	// moves counts starts, steps and ends, so that an inspection can tell that it was overtaken.
	moves int
	// endHeard says that nothing has begun since the last closing event.
	endHeard bool
	// carried are the prompts of the running turn. taken also has those of earlier ones.
	carried, taken []string
	// permissions are the requests that wait. rejected says that the latest step had one refused.
	permissions []string
	rejected    bool

	v1 v1Turn
	v2 v2Turn
}

func (h *Host) session(id string) *session {
	if h.sessions[id] == nil {
		h.sessions[id] = &session{id: id, env: environment{writing: make(chan struct{}, 1)}}
	}
	return h.sessions[id]
}

// CreateSession makes a top-level session, which is then [Driven].
func (h *Host) CreateSession(ctx context.Context, title string) (Session, error) {
	info, err := h.client.routes.createSession(ctx, title, h.config.Model, h.config.Variant)
	if err != nil {
		return Session{}, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.created(info)
	return info, nil
}

// Session describes a session, and asks the server only about one that is new to it.
func (h *Host) Session(ctx context.Context, id string) (Session, error) {
	h.mu.Lock()
	info := h.session(id).info
	h.mu.Unlock()
	if info.ID != "" {
		return info, nil
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	info, err := h.client.routes.session(ctx, id)
	if err != nil {
		return Session{}, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.session(id).info = info
	return info, nil
}

// created takes in a new session. Its event may trail a later session's first prompt.
func (h *Host) created(info Session) {
	s := h.session(info.ID)
	if s.info.ID == "" {
		s.info = info
	}
	if info.Parent != "" {
		if h.children = append(h.children, info.ID); len(h.children) > rememberedChildren {
			delete(h.sessions, h.children[0])
			h.children = h.children[1:]
		}
	}
	h.adopt(info)
	if h.Line() == 2 && h.ctx.Err() == nil {
		h.running.Go(func() { h.putEnvironment(h.ctx, info.ID) })
	}
}

// adopt moves the seat to a top-level session that it has not driven before.
func (h *Host) adopt(info Session) {
	s := h.session(info.ID)
	// Late word of a session that the user has moved past must not move the seat back.
	// One from before the seat's start is different: the user has resumed it.
	if !info.Created.Before(h.started) && info.Created.Before(h.driven.Created) {
		s.adopted = true
	}
	if info.Parent == "" && !s.adopted {
		if h.Line() == 1 && h.driven.ID != "" {
			h.emit(EndHeard{h.driven.ID})
		}
		s.adopted, h.driven = true, info
		h.emit(Driven{info})
		if s.running {
			h.emit(TurnStarted{s.id})
		}
	}
}

func (h *Host) deleted(id string) {
	delete(h.sessions, id)
	h.emit(Deleted{id})
}

// advance notes that a turn is under way, and starts one if none was.
func (h *Host) advance(s *session) {
	s.moves++
	s.endHeard = false
	if !s.running {
		s.running = true
		h.emit(TurnStarted{s.id})
	}
}

func (h *Host) take(s *session, prompt string) {
	s.carried, s.taken = append(s.carried, prompt), remember(s.taken, prompt)
	h.emit(Taken{Session: s.id, Prompt: prompt})
}

func (h *Host) hearEnd(s *session) {
	s.endHeard = true
	h.emit(EndHeard{s.id})
}

func (h *Host) end(s *session, outcome turn.Outcome, carried []string) {
	s.rest()
	h.emit(TurnEnded{Session: s.id, Outcome: outcome, Carried: carried})
}

func (s *session) rest() {
	s.moves++
	s.running, s.carried, s.permissions, s.rejected = false, nil, nil, false
	s.v1.step, s.v2.stepOutcome = v1Step{}, ""
}

func (h *Host) permissionAsked(s *session, request string) {
	s.permissions = append(s.permissions, request)
	h.emit(Waiting{Session: s.id, Waiting: true})
}

func (h *Host) permissionAnswered(s *session, request, reply string) {
	s.permissions = slices.DeleteFunc(s.permissions, func(id string) bool { return id == request })
	s.rejected = s.rejected || reply == "reject"
	h.emit(Waiting{Session: s.id, Waiting: len(s.permissions) > 0})
}

// remember appends to a list that keeps only its last rememberedIDs.
func remember[T any](list []T, latest T) []T {
	return append(list[max(0, len(list)+1-rememberedIDs):], latest)
}
