package api

import (
	"fmt"
	"io"
	"net/http"
)

const (
	// MaxBodyBytes bounds a request's body.
	MaxBodyBytes = 16 << 20
	// maxBodyDepth keeps what a client sends encodable inside an event, a hook or the journal.
	maxBodyDepth = 256
)

// readBody returns the whole body, or none and the limit that it is past.
func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	if r.Body == nil {
		return nil, nil
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, MaxBodyBytes))
	if err != nil {
		return nil, fmt.Errorf("fakeopencode reads a body of up to %d bytes: %w", MaxBodyBytes, err)
	}
	if nesting(body) > maxBodyDepth {
		return nil, fmt.Errorf("fakeopencode reads JSON nested up to %d levels", maxBodyDepth)
	}
	return body, nil
}

// nesting is how many levels deep JSON goes.
func nesting(json []byte) (deepest int) {
	depth, inString := 0, false
	for i := 0; i < len(json); i++ {
		switch c := json[i]; {
		case c == '\\':
			i++
		case c == '"':
			inString = !inString
		case inString:
		case c == '[' || c == '{':
			depth++
			deepest = max(deepest, depth)
		case c == ']' || c == '}':
			depth--
		}
	}
	return deepest
}
