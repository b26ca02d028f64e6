package v2

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
)

// Errors that only this line has.
const (
	outputLimit engine.ErrorKind = "output-limit"
	toolMisuse  engine.ErrorKind = "tool.execution"
	// locationClosed ends a tool call that was waiting for the user when its location unloaded.
	locationClosed engine.ErrorKind = "location-closed"
	noVariant      engine.ErrorKind = "provider.no-route"
)

// structuredError is why a tool call, a step or an execution failed.
type structuredError struct {
	Type       string            `json:"type"`
	Message    string            `json:"message"`
	Status     int               `json:"status,omitempty"`
	Response   *providerResponse `json:"response,omitempty"`
	RetryAfter int64             `json:"retryAfterMs,omitempty"`
}

type providerResponse struct {
	Body string `json:"body"`
}

func describeError(err *engine.Error) *structuredError {
	if err == nil {
		return nil
	}
	described := &structuredError{Type: string(err.Kind), Message: err.Message}
	switch err.Kind {
	case engine.Aborted, engine.Shutdown, engine.Rejected, locationClosed:
		described.Type = "aborted"
	case engine.Corrected, engine.Denied:
		described.Type = "permission.rejected"
	case engine.Thrown:
		described.Type = "unknown"
	case engine.NoModel:
		described.Type, described.Message = "provider.no-route", "Model unavailable: "+err.Message
	case engine.Provider:
		described.Type, described.Status = providerErrorType(err.Failure.Status), err.Failure.Status
		described.Response = &providerResponse{err.Failure.Body()}
		if err.Failure.Retryable() {
			described.RetryAfter = err.Failure.RetryDelay().Milliseconds()
		}
	}
	return described
}

func providerErrorType(status int) string {
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return "provider.auth"
	case status == http.StatusPaymentRequired:
		return "provider.quota"
	case status == http.StatusTooManyRequests:
		return "provider.rate-limit"
	case status >= http.StatusInternalServerError || status == http.StatusRequestTimeout || status == http.StatusConflict:
		return "provider.internal"
	}
	return "provider.invalid-request"
}

// invalid refuses a request whose Payload, Query or Params do not fit.
func invalid(kind, message string) error {
	const maxRunes = 1024
	if runes := []rune(message); len(runes) > maxRunes {
		message = fmt.Sprintf("%s... (%d more chars)", string(runes[:maxRunes]), len(runes)-maxRunes)
	}
	return refuse(message, "kind", kind)
}

func refuse(message string, more ...any) error {
	return api.Tagged(http.StatusBadRequest, "InvalidRequestError", message, more...)
}

func badField(field, message string) error { return refuse(message, "field", field) }

func unavailable(service, message string) error {
	return api.Tagged(http.StatusServiceUnavailable, "ServiceUnavailableError", message, "service", service)
}

// notFound is the 404 for a thing such as "Session", with more keys for the body.
func notFound(thing, message string, more ...any) error {
	return api.Tagged(http.StatusNotFound, thing+"NotFoundError", message, more...)
}

func sessionNotFound(id string) error {
	return notFound("Session", "Session not found: "+id, "sessionID", id)
}

func conflict(message, resource string) error {
	return api.Tagged(http.StatusConflict, "ConflictError", message, "resource", resource)
}

// param returns a variable of the path, which must be an id with the prefix.
func param(call *api.Call, name, prefix string) (string, error) {
	if id := call.Vars[name]; strings.HasPrefix(id, prefix) {
		return id, nil
	}
	return "", invalid("Params", fmt.Sprintf("Expected a string starting with %q\n  at [%q]", prefix, name))
}

func body[T any](call *api.Call) (T, error) {
	var value T
	if err := call.CheckContentType(); err != nil {
		return value, err
	}
	if len(call.Payload) == 0 {
		return value, invalid("Payload", "Expected object")
	}
	switch err := shape.Decode(bytes.TrimPrefix(call.Payload, []byte("\ufeff")), &value); {
	case errors.Is(err, shape.ErrSyntax):
		return value, invalid("Payload", "Expected a valid JSON body")
	case err != nil:
		return value, invalid("Payload", err.Error())
	}
	return value, nil
}
