package v1

import (
	"net/http"
	"strconv"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
)

// noPrompt is the failure of a turn in a session that has no user message.
const noPrompt engine.ErrorKind = "no-prompt"

// namedError is an error in an answer, an event or a message.
type namedError struct {
	Name string    `json:"name"`
	Data errorData `json:"data"`
}

type errorData struct {
	Message string `json:"message"`
	Kind    string `json:"kind,omitempty"`
	Ref     string `json:"ref,omitempty"`
	Retries *int   `json:"retries,omitempty"`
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
		return unknownError(modelNotFound(err.Message))
	case err.Kind == engine.Provider:
		detail := &providerError{
			StatusCode: err.Failure.Status, IsRetryable: err.Failure.Retryable(), ResponseBody: err.Failure.Body(),
			ResponseHeaders: map[string]string{
				"content-type": "application/json", "content-length": strconv.Itoa(len(err.Failure.Body())),
				"date": time.Now().UTC().Format(http.TimeFormat),
			},
		}
		if err.Failure.RetryAfter > 0 {
			detail.ResponseHeaders["retry-after"] = err.Failure.RetryAfterHeader()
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

func sessionNotFound(id string) error { return notFound("Session not found: " + id) }

// requestNotFound is for a Permission or a Question that nobody waits on.
func requestNotFound(kind, id string) error {
	return api.Tagged(http.StatusNotFound, kind+"NotFoundError", kind+" request not found: "+id, "requestID", id)
}

func modelNotFound(model string) string { return "Model not found: " + model + "." }

// requestError is the failure of a turn that also fails the request that waits for it.
// Any other failure is told in the assistant's message.
func requestError(t *engine.Turn) error {
	if t.Err != nil && (t.Err.Kind == engine.NoModel || t.Err.Kind == noPrompt) {
		return t.Err
	}
	return nil
}
