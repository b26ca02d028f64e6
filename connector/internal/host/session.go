package host

import (
	"context"
	"net/http"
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
	info Session
	env  environment
	// submitted are the seat's own prompts, and latest the last of any that passed the hook.
	submitted []string
	latest    string
	// shared says that somebody else has prompted here.
	shared bool

	running bool
	// moves counts starts, steps and ends, so that an inspection can tell that it was overtaken.
	moves int
	// endHeard says that nothing has begun since the last closing event.
	endHeard bool
	// runs is a prompt that an inspection has found in the running turn.
	runs string
	// stepped says that the running turn has had a step, and rejected that its latest had a permission refused.
	stepped, rejected bool

	// retracting is closed when the retraction under way is over. It is nil if none is.
	retracting chan struct{}
	retracted  []retraction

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
	h.drive(info, false)
	return info, nil
}

// DeleteSession deletes a session that the seat has made, unless another has prompted there.
func (h *Host) DeleteSession(ctx context.Context, id string) error {
	h.mu.Lock()
	shared := h.session(id).shared
	h.mu.Unlock()
	if shared {
		return errOthersPrompt
	}
	err := h.client.send(ctx, http.MethodDelete, h.client.routes.sessionPath(id), nil, nil)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.deleted(id) // Whatever the server makes of it, the seat has no more use for it.
	return err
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

// created takes in a new session. That alone moves the seat nowhere: any client may make one.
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
	if h.Line() == 1 && info.Parent == "" && info.ID != h.driven() {
		h.emit(EndHeard{h.driven()})
	}
	if h.Line() == 2 && h.ctx.Err() == nil {
		h.running.Go(func() { h.putEnvironment(h.ctx, info.ID) })
	}
}

func (h *Host) driven() string {
	if len(h.trail) == 0 {
		return ""
	}
	return h.trail[len(h.trail)-1].ID
}

func (h *Host) leaveTrail(id string) {
	h.trail = slices.DeleteFunc(h.trail, func(s Session) bool { return s.ID == id })
}

// follow moves the seat to a top-level session in which somebody else prompts. In an older one that may be a late
// prompt from before a /new, so the seat goes back only from a session that is at rest, and for a prompt with a later id.
func (h *Host) follow(info Session, prompt string) {
	if info.Parent != "" || info.ID == h.driven() {
		return
	}
	if len(h.trail) > 0 {
		left := h.session(h.driven())
		atRest := !left.running && (left.endHeard || left.latest == "")
		if info.Created.Before(left.info.Created) && (!atRest || prompt < left.latest) {
			return
		}
		if h.Line() == 1 {
			h.emit(EndHeard{left.id})
		}
	}
	h.drive(info, true)
}

// drive moves the seat to a session.
func (h *Host) drive(info Session, prompted bool) {
	h.leaveTrail(info.ID)
	h.trail = remember(h.trail, info)
	h.emit(Driven{Session: info, Prompted: prompted})
	if h.session(info.ID).running {
		h.emit(TurnStarted{info.ID})
	}
}

func (h *Host) deleted(id string) {
	driven := h.driven() == id
	h.leaveTrail(id)
	h.dropAsks(id)
	delete(h.sessions, id)
	h.emit(Deleted{Session: id, Last: driven && len(h.trail) == 0})
	if driven && len(h.trail) > 0 {
		h.drive(h.trail[len(h.trail)-1], false)
	}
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

func (h *Host) hearEnd(s *session) {
	s.endHeard, s.runs = true, ""
	h.emit(EndHeard{s.id})
}

func (h *Host) end(s *session, outcome turn.Outcome) {
	ended := TurnEnded{Session: s.id, Outcome: outcome, Empty: !s.stepped}
	s.moves++
	s.running, s.runs, s.stepped, s.rejected = false, "", false, false
	s.v1.step, s.v2.stepOutcome = v1Step{}, ""
	h.dropAsks(s.id)
	h.emit(ended)
}

// remember appends to a list that keeps only its last rememberedIDs.
func remember[T any](list []T, latest T) []T {
	return append(list[max(0, len(list)+1-rememberedIDs):], latest)
}
