package v2

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
)

// joined encodes two objects as one. The first must have a key.
func joined(first, second any) json.RawMessage {
	head, tail := api.JSON(first), api.JSON(second)
	if len(tail) == len("{}") {
		return head
	}
	head[len(head)-1] = ','
	return append(head, tail[1:]...)
}

// plainJSON encodes a value for the model to read, so without HTML escapes.
func plainJSON(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // The fake's own values always encode.
	return strings.TrimSuffix(text.String(), "\n")
}

// indented lays out JSON that is known to be valid.
func indented(valid json.RawMessage) string {
	var text bytes.Buffer
	_ = json.Indent(&text, valid, "", "  ")
	return text.String()
}
