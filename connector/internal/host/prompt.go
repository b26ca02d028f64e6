package host

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// notRun starts the message of each prompt that the seat refuses.
const notRun = "the prompt was not run: "

// ErrShuttingDown is why a prompt or a tool call is refused during a stop.
var ErrShuttingDown = errors.New("this seat is shutting down")

// A Prompt is one that OpenCode is about to store, typed or submitted.
type Prompt struct {
	Session, ID string
	// HasText is false if there is no text to put anything before.
	HasText bool
}

// OnPrompt sets the function that sees each prompt, in order with the events and
// under the same terms as an observer. It returns any text to put before the
// prompt's own, or false to keep the prompt from running.
func (h *Host) OnPrompt(onPrompt func(Prompt) (prefix string, wanted bool)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.onPrompt = onPrompt
}

func (h *Host) stopping() bool {
	select {
	case <-h.config.Stopping:
		return true
	default:
		return false
	}
}

// Submit sends a prompt under a fresh id. No error means that OpenCode has accepted
// it, which on 1.x is not yet that it is stored.
func (h *Host) Submit(ctx context.Context, session, prompt, text string) error {
	h.mu.Lock()
	s := h.session(session)
	s.submitted = remember(s.submitted, prompt)
	h.emit(Submitted{session})
	h.mu.Unlock()
	return h.client.routes.submit(ctx, session, prompt, text, h.config.Variant)
}

// admit is the prompt hook of both lines. It returns the text to put first.
func (h *Host) admit(ctx context.Context, prompt Prompt) (string, error) {
	// A hook can run ahead of the event that announces its session.
	info, err := h.Session(ctx, prompt.Session)

	h.mu.Lock()
	defer h.mu.Unlock()
	s := h.session(prompt.Session)
	for s.retracting != nil { // A retraction takes all that comes after the failed prompt.
		over := s.retracting
		h.mu.Unlock()
		<-over
		h.mu.Lock()
	}
	if h.stopping() {
		return "", fmt.Errorf("%s%w", notRun, ErrShuttingDown)
	}
	if !slices.Contains(s.submitted, prompt.ID) {
		if s.shared = true; err == nil {
			h.follow(info, prompt.ID)
		}
	}
	s.endHeard, s.latest = false, prompt.ID
	if h.onPrompt == nil {
		return "", nil
	}
	prefix, wanted := h.onPrompt(prompt)
	switch {
	case !wanted:
		return "", fmt.Errorf("%sthe seat had given up waiting for it", notRun)
	case prefix != "":
		prefix += "\n\n"
	}
	return prefix, nil
}

// AddParagraph adds text to the system prompt of every session.
func (h *Host) AddParagraph(text string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.paragraphs = append(h.paragraphs, text)
}

// SetPersona adds text to the system prompt of top-level sessions. A subagent keeps
// its own character.
func (h *Host) SetPersona(text string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.persona = text
}

// missingParagraphs returns what a system prompt still lacks. The host may hand the
// same array to many calls.
func (h *Host) missingParagraphs(ctx context.Context, session string, system []string) []string {
	h.mu.Lock()
	persona, wanted := h.persona, slices.Clone(h.paragraphs)
	h.mu.Unlock()
	if persona != "" && session != "" {
		// A session that cannot be looked up is more likely the seat's than a subagent's.
		if info, _ := h.Session(ctx, session); info.Parent == "" {
			wanted = slices.Insert(wanted, 0, persona)
		}
	}
	return slices.DeleteFunc(wanted, func(text string) bool {
		return slices.ContainsFunc(system, func(part string) bool { return strings.Contains(part, text) })
	})
}
