package rig

import (
	"net/http"
	"strings"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

// TypeWith is [Host.Type] by a user who has picked a provider/model, and a variant unless that is empty.
func (h *Host) TypeWith(model, variant, text string) *Message {
	provider, id, _ := strings.Cut(model, "/")
	session := h.SessionPath(h.Session())
	if h.seat.Line == 2 {
		choice := struct {
			Provider string `json:"providerID"`
			ID       string `json:"id"`
			Variant  string `json:"variant,omitempty"`
		}{provider, id, variant}
		if status, answer := h.Request(http.MethodPost, session+"/model", map[string]any{"model": choice}); status != http.StatusNoContent {
			Fail("Expected the host to select %s, but got %d %s", model, status, answer)
		}
		return h.Type(text)
	}
	m := h.world.newMessage(history.Message{Kind: history.TypedPrompt, From: "user", To: h.seat.Name, Text: text})
	h.world.Record(history.Entry{Kind: history.Sent, Seat: h.seat.Name, Message: m.Name})
	body := map[string]any{
		"parts": []any{map[string]string{"type": "text", "text": m.Text}},
		"model": map[string]string{"providerID": provider, "modelID": id},
	}
	if variant != "" {
		body["variant"] = variant
	}
	h.Begin(http.MethodPost, session+"/message", body)
	return m
}
