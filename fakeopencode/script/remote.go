package script

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// maxRemoteBytes bounds a request to a remote model, and its answer.
const maxRemoteBytes = 64 << 20

// Remote is a [Model] in another process. Each call is a POST of the [Request] as
// JSON, answered with a JSON array of steps. [Handler] is the far side.
type Remote struct {
	URL string
	// Client is by default one that follows no redirect, which could lead off this machine.
	Client *http.Client
}

// Respond posts the request and waits for its steps.
func (r Remote) Respond(ctx context.Context, request Request) ([]Step, error) {
	body, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, r.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	post.Header.Set("Content-Type", "application/json")
	client := r.Client
	if client == nil {
		client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	}
	answer, err := client.Do(post)
	if err != nil {
		return nil, fmt.Errorf("remote model: %w", err)
	}
	defer answer.Body.Close()
	limited := io.LimitReader(answer.Body, maxRemoteBytes)
	if answer.StatusCode != http.StatusOK {
		reason, _ := io.ReadAll(limited) // The status alone is enough to report.
		return nil, fmt.Errorf("remote model: %s: %s", answer.Status, bytes.TrimSpace(reason))
	}
	var steps []Step
	decoder := json.NewDecoder(limited)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&steps); err != nil {
		return nil, fmt.Errorf("remote model: the answer is not an array of steps: %w", err)
	}
	return steps, nil
}

// Handler serves a model to a [Remote].
func Handler(model Model) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Reading to the end is what lets the server notice an aborted call.
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRemoteBytes))
		var request Request
		if err == nil {
			err = json.Unmarshal(body, &request)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		steps, err := model.Respond(r.Context(), request)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(steps) // The caller has gone if this fails.
	})
}
