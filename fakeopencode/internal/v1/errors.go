package v1

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
)

// namedError is an error in an answer, an event or a message.
type namedError struct {
	Name string    `json:"name"`
	Data errorData `json:"data"`
}

type errorData struct {
	Message string `json:"message"`
	Kind    string `json:"kind,omitempty"`
	Ref     string `json:"ref,omitempty"`
	*providerError
}

type providerError struct {
	StatusCode      int               `json:"statusCode"`
	IsRetryable     bool              `json:"isRetryable"`
	ResponseHeaders map[string]string `json:"responseHeaders"`
	ResponseBody    string            `json:"responseBody"`
	Metadata        struct {
		URL string `json:"url"`
	} `json:"metadata"`
}

func unknownError(message string) *namedError {
	return &namedError{"UnknownError", errorData{Message: message}}
}

// thrown is how an error looks when OpenCode reports it with its stack.
func thrown(class, message string) *namedError {
	return unknownError(class + ": " + message + "\n    at fakeopencode")
}

// turnError renders why a turn failed.
func turnError(t *engine.Turn) *namedError {
	switch err := t.Err; {
	case err.Interrupted():
		return &namedError{"MessageAbortedError", errorData{Message: "Aborted"}}
	case err.Kind == engine.NoModel:
		return unknownError("Model not found: " + err.Message + ".")
	case err.Kind == engine.Provider:
		detail := &providerError{
			StatusCode: err.Failure.Status, IsRetryable: err.Failure.Retryable(), ResponseBody: err.Failure.Body(),
			ResponseHeaders: map[string]string{"content-type": "application/json"},
		}
		detail.Metadata.URL = baseURL(t.Instance, t.Model.Provider) + "/chat/completions"
		return &namedError{"APIError", errorData{Message: err.Message, providerError: detail}}
	default:
		return unknownError(err.Message)
	}
}

// Crashed implements [api.Dialect].
func (d *Dialect) Crashed(err error) *api.Answer {
	data := errorData{Message: "Unexpected server error. Check server logs for details.", Ref: d.Ref(err)}
	return &api.Answer{Status: http.StatusInternalServerError, Body: namedError{"UnknownError", data}}
}

func notFound(message string) error {
	return &api.Answer{Status: http.StatusNotFound, Body: namedError{"NotFoundError", errorData{Message: message}}}
}

// badRequest refuses a request whose Payload, Query or Params do not fit.
func badRequest(kind, message string) error {
	return &api.Answer{Status: http.StatusBadRequest, Body: namedError{"BadRequest", errorData{Message: message, Kind: kind}}}
}

func checkSessionID(id string) error {
	if !strings.HasPrefix(id, "ses") {
		return fmt.Errorf("the session id %q does not start with ses", id)
	}
	return nil
}

// body decodes a request's body. Broken JSON is the generic 500.
func body[T any](call *api.Call) (T, error) {
	var value T
	err := shape.Decode(call.Payload, &value)
	if mismatch, ok := errors.AsType[*shape.Mismatch](err); ok {
		err = badRequest("Payload", mismatch.WithValue())
	}
	return value, err
}
