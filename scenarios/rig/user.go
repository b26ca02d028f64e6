package rig

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

// Type enters a prompt as the line's TUI does, and does not wait for its turn.
func (h *Host) Type(text string) *Message { return h.typeIn(text, map[string]any{}) }

// TypeWith is [Host.Type] by a user who has picked a provider/model, and a variant unless that is empty.
func (h *Host) TypeWith(model, variant, text string) *Message {
	provider, id, _ := strings.Cut(model, "/")
	choice := map[string]any{"providerID": provider, h.OnLine("modelID", "id"): id}
	body := map[string]any{"model": choice}
	// 1.x takes the choice with each prompt, and 2.x keeps it for the session.
	if h.seat.Line == 1 {
		if variant != "" {
			body["variant"] = variant
		}
		return h.typeIn(text, body)
	}
	if variant != "" {
		choice["variant"] = variant
	}
	if status, answer := h.Request(http.MethodPost, h.SessionPath(h.Session())+"/model", body); status != http.StatusNoContent {
		Fail("Expected the host to select %s, but got %d %s", model, status, answer)
	}
	return h.Type(text)
}

func (h *Host) typeIn(text string, body map[string]any) *Message {
	h.world.calm()
	session := h.SessionPath(h.Session())
	m := h.world.newMessage(history.Message{Kind: history.TypedPrompt, From: "user", To: h.seat.Name, Text: text})
	h.world.Record(history.Entry{Kind: history.Sent, Seat: h.seat.Name, Message: m.Name})
	if h.seat.Line == 1 {
		body["parts"] = []any{map[string]string{"type": "text", "text": m.Text}}
	} else {
		body["text"] = m.Text
	}
	m.status = h.begin(http.MethodPost, session+h.OnLine("/message", "/prompt"), body)
	return m
}

// NewSession moves the user to a fresh session, as /new does once they type again. It returns the session's id.
func (h *Host) NewSession() string {
	h.world.calm()
	var created struct{ ID string }
	h.Fetch(http.MethodPost, strings.TrimSuffix(h.SessionPath(""), "/"), map[string]string{"title": "new"}, &created)
	h.Switch(created.ID)
	h.current.Load().observer.sessionCreated(created.ID)
	h.world.Settle()
	return created.ID
}

// Switch puts another session before the user. The host hears of that only when they type.
func (h *Host) Switch(session string) { h.current.Load().setPlace(h.URL(), session) }

// DeleteSession deletes a session, as a user or another client may.
func (h *Host) DeleteSession(session string) {
	h.world.Record(history.Entry{Kind: history.SessionDeleted, Seat: h.seat.Name, Session: h.world.recorder.Name("s", session)})
	if status, answer := h.Request(http.MethodDelete, h.SessionPath(session), nil); status/100 != 2 {
		Fail("Expected the host to delete a session, but got %d %s", status, answer)
	}
	h.world.Settle()
}

// Interrupt stops what runs in a session, as the user's Stop does. The empty id is the user's session.
func (h *Host) Interrupt(session string) {
	h.Begin(http.MethodPost, h.SessionPath(cmp.Or(session, h.Session()))+h.OnLine("/abort", "/interrupt"), nil)
}

// Permissions lists the ids of the permission requests that wait in the user's session.
func (h *Host) Permissions() []string {
	var pending []struct{ ID string }
	h.Fetch(http.MethodGet, h.OnLine("", h.SessionPath(h.Session()))+"/permission", nil, &pending)
	var ids []string
	for _, request := range pending {
		ids = append(ids, request.ID)
	}
	return ids
}

// Decide waits for a permission request and answers it with once, always or reject.
func (h *Host) Decide(decision string) {
	h.world.Await("a permission request", func() bool { return len(h.Permissions()) > 0 })
	path := h.OnLine("", h.SessionPath(h.Session())) + "/permission/" + h.Permissions()[0] + "/reply"
	if decision == "reject" {
		h.world.Record(history.Entry{Kind: history.Rejected, Seat: h.seat.Name})
	}
	h.Begin(http.MethodPost, path, map[string]string{h.OnLine("reply", "decision"): decision})
}
