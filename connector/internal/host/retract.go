package host

import (
	"context"
	"errors"
	"iter"
	"net/http"
	"slices"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/turn"
)

// windDown is how often a retraction tries again while 1.x stores the rest of a turn whose end it has announced.
const windDown = 20 * time.Millisecond

var errOthersPrompt = errors.New("the session has had another's prompt since")

// A retraction is messages that were taken out of a session, newest first.
type retraction struct {
	messages []message
	// after is the message that they followed. It is empty if they were the first.
	after string
}

// Retract takes prompts of the seat's out of their session, with all that has followed them, so that the
// model is shown them no more. They are given in order. It reports whether that leaves the session empty.
func (h *Host) Retract(ctx context.Context, session string, prompts []string, since time.Time) (empty bool, err error) {
	over := make(chan struct{})
	h.mu.Lock()
	s := h.session(session)
	overtaken := !slices.Contains(s.submitted, s.latest) // A later prompt may be on its way to the store.
	s.retracting = over
	h.mu.Unlock()
	defer func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		s.retracting = nil
		close(over)
	}()

	for _, prompt := range prompts {
		if err := h.client.routes.unpark(ctx, session, prompt); err != nil {
			return false, err
		}
	}
	for {
		empty, err := h.cutFrom(ctx, s, prompts, since, overtaken)
		if !hasStatus(err, http.StatusConflict) {
			return empty, err
		}
		select {
		case <-time.After(windDown):
		case <-ctx.Done():
			return false, err
		}
	}
}

func (h *Host) cutFrom(ctx context.Context, s *session, prompts []string, since time.Time, overtaken bool) (empty bool, err error) {
	h.mu.Lock()
	moves := s.moves
	h.mu.Unlock()
	cut, found := retraction{}, false
	for m, err := range h.backwards(ctx, s.id, firstPage) {
		if err != nil {
			return false, err
		}
		if found || m.isStep() && m.created < since.Add(-clockSlack).UnixMilli() {
			cut.after = m.id
			break
		}
		cut.messages, found = append(cut.messages, m), m.id == prompts[0]
	}
	if !found {
		return false, nil
	}
	// The prompts that 1.x writes for a compaction pass no hook.
	others := func(m message) bool {
		return (m.kind == takenMessage || m.kind == promptMessage && m.admitted != 0) && !slices.Contains(prompts, m.id)
	}
	if latest := newest(cut.messages, message.partOfATurn); latest.outcome != "" && latest.outcome != turn.Failed {
		return false, errors.New("it has been answered after all")
	}
	h.mu.Lock()
	if overtaken || s.moves != moves || slices.ContainsFunc(cut.messages, others) {
		h.mu.Unlock()
		return false, errOthersPrompt
	}
	earlier := s.retracted
	if h.topics&Outputs != 0 {
		s.retracted = remember(slices.Clone(earlier), cut)
	}
	h.mu.Unlock()
	if err = h.client.routes.cut(ctx, s.id, cut.messages); hasStatus(err, http.StatusConflict) {
		h.mu.Lock()
		defer h.mu.Unlock()
		s.retracted = earlier
	}
	return err == nil && cut.after == "", err
}

func (r retraction) has(id string) bool {
	return slices.ContainsFunc(r.messages, func(m message) bool { return m.id == id })
}

// withRetracted puts back among stored messages those that were retracted: their turns did happen.
func (h *Host) withRetracted(session string, stored iter.Seq2[message, error]) iter.Seq2[message, error] {
	return func(yield func(message, error) bool) {
		stopped := func(m message) bool { return !yield(m, nil) }
		for m, err := range stored {
			if err != nil {
				yield(m, err)
				return
			}
			following, gone := h.retractedAfter(session, m.id)
			if slices.ContainsFunc(following, stopped) || !gone && stopped(m) {
				return
			}
		}
		first, _ := h.retractedAfter(session, "")
		_ = slices.ContainsFunc(first, stopped) // Nothing follows these, so a stop changes nothing.
	}
}

// retractedAfter lists the retracted messages that came straight after one, and tells whether that was retracted itself.
func (h *Host) retractedAfter(session, id string) (messages []message, gone bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if s := h.sessions[session]; s != nil {
		for _, r := range slices.Backward(s.retracted) {
			if gone = gone || r.has(id); r.after == id {
				messages = append(messages, r.messages...)
			}
		}
	}
	return messages, gone
}
