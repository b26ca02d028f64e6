package v1

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
)

// previewRoutes are those under /api, where 1.x shows an early form of the 2.x API.
// It shares only the sessions with the other routes. Its runner and its catalog know
// only hosted models, so the fake takes no prompt here and its catalog is empty.
func previewRoutes() map[string]handler {
	handlers := map[string]handler{
		"v2.health.get":            func(*Dialect, *api.Call) (any, error) { return map[string]bool{"healthy": true}, nil },
		"v2.location.get":          func(d *Dialect, call *api.Call) (any, error) { return d.location(call), nil },
		"v2.agent.list":            (*Dialect).emptyListing,
		"v2.command.list":          (*Dialect).emptyListing,
		"v2.integration.list":      (*Dialect).emptyListing,
		"v2.model.list":            (*Dialect).emptyListing,
		"v2.provider.list":         (*Dialect).emptyListing,
		"v2.reference.list":        (*Dialect).emptyListing,
		"v2.skill.list":            (*Dialect).emptyListing,
		"v2.question.request.list": (*Dialect).emptyListing,
		"v2.event.subscribe":       (*Dialect).previewEvents,

		"v2.session.list":        (*Dialect).listPreviews,
		"v2.session.create":      (*Dialect).createPreview,
		"v2.session.active":      func(*Dialect, *api.Call) (any, error) { return previewAnswer{Data: struct{}{}}, nil },
		"v2.session.get":         inPreview((*Dialect).getPreview),
		"v2.session.switchAgent": inPreview((*Dialect).switchAgent),
		"v2.session.switchModel": inPreview((*Dialect).switchModel),
		"v2.session.messages":    inPreview((*Dialect).listSwitches),
		"v2.session.message":     inPreview((*Dialect).getSwitch),
		"v2.session.context":     inPreview((*Dialect).previewContext),
		"v2.session.history":     inPreview((*Dialect).history),
		"v2.session.events":      inPreview((*Dialect).followHistory),
		"v2.session.interrupt":   idlePreview(nil, nil),
		"v2.session.wait":        idlePreview(nil, unavailable("wait")),
		"v2.session.compact":     idlePreview(nil, unavailable("compact")),

		"v2.session.question.list":   idlePreview(previewAnswer{Data: []struct{}{}}, nil),
		"v2.session.question.reply":  inPreview(noQuestion),
		"v2.session.question.reject": inPreview(noQuestion),

		"v2.permission.request.list":   (*Dialect).listAllApprovals,
		"v2.permission.saved.list":     (*Dialect).listSaved,
		"v2.permission.saved.remove":   (*Dialect).removeSaved,
		"v2.session.permission.create": inPreview((*Dialect).createApproval),
		"v2.session.permission.list":   inPreview((*Dialect).listApprovals),
		"v2.session.permission.get":    inPreview((*Dialect).getApproval),
		"v2.session.permission.reply":  inPreview((*Dialect).replyApproval),
	}
	for name, serve := range handlers {
		handlers[name] = withTaggedErrors(serve)
	}
	return handlers
}

// withTaggedErrors restates a 400 in the preview's form.
func withTaggedErrors(serve handler) handler {
	return func(d *Dialect, call *api.Call) (any, error) {
		value, err := serve(d, call)
		if answer, ok := errors.AsType[*api.Answer](err); ok {
			if named, ok := answer.Body.(namedError); ok {
				err = api.Tagged(answer.Status, "InvalidRequestError", named.Data.Message, "kind", named.Data.Kind)
			}
		}
		return value, err
	}
}

func inPreview(serve func(*Dialect, *api.Call, *engine.Session) (any, error)) handler {
	return func(d *Dialect, call *api.Call) (any, error) {
		id := call.Vars["sessionID"]
		if !strings.HasPrefix(id, "ses") {
			return nil, api.Tagged(http.StatusBadRequest, "InvalidRequestError", "Invalid session ID", "field", "sessionID")
		}
		s := d.Session(id)
		if s == nil {
			return nil, api.Tagged(http.StatusNotFound, "SessionNotFoundError", "Session not found: "+id, "sessionID", id)
		}
		if err := checkIDs(call); err != nil {
			return nil, err
		}
		return serve(d, call, s)
	}
}

// idlePreview serves a route whose answer is the same for every session that the
// preview's runner does not run.
func idlePreview(value any, err error) handler {
	return inPreview(func(*Dialect, *api.Call, *engine.Session) (any, error) { return value, err })
}

func unavailable(what string) error {
	return api.Tagged(http.StatusServiceUnavailable, "ServiceUnavailableError", "Session "+what+" is not available yet", "service", "session."+what)
}

func noQuestion(_ *Dialect, call *api.Call, _ *engine.Session) (any, error) {
	return nil, requestNotFound("Question", call.Vars["requestID"])
}

type locationRef struct {
	Directory string `json:"directory"`
}

type location struct {
	locationRef
	Project struct {
		ID        string `json:"id"`
		Directory string `json:"directory"`
	} `json:"project"`
}

func (d *Dialect) location(call *api.Call) *location {
	here := new(location)
	here.Directory = config.Resolve(d.directory(call), call.URL.Query().Get("location[directory]"))
	here.Project.ID, here.Project.Directory = globalProject, globalWorktree
	return here
}

type previewAnswer struct {
	Location *location `json:"location,omitempty"`
	Data     any       `json:"data"`
}

func (d *Dialect) emptyListing(call *api.Call) (any, error) {
	return previewAnswer{d.location(call), []struct{}{}}, nil
}

type previewEvent struct {
	ID       string          `json:"id"`
	Type     string          `json:"type"`
	Durable  *durable        `json:"durable,omitempty"`
	Location *locationRef    `json:"location,omitempty"`
	Data     json.RawMessage `json:"data"`
}

type durable struct {
	Session string   `json:"aggregateID"`
	Seq     position `json:"seq"`
	Version int      `json:"version"`
}

// previewOf restates an event for the preview's streams.
func previewOf(event *engine.Event) previewEvent {
	first := restate[struct {
		ID         string
		Properties json.RawMessage
	}](json.RawMessage(event.JSON))
	restated := previewEvent{ID: first.ID, Type: event.Type, Data: first.Properties}
	if change, stored := event.Detail.(storedChange); stored {
		restated.Durable = &durable{event.Session, change.seq, 1}
		if change.switched != nil {
			restated.Data = api.JSON(change.switched)
		}
	}
	return restated
}

func heartbeatComment() []byte { return []byte(": heartbeat\n\n") }

func previewKnows(event *engine.Event) bool {
	return event.Detail != nil || strings.HasPrefix(event.Type, "permission.v2.") || slices.Contains(catalogEvents, event.Type)
}

// previewEvents ends, as OpenCode's does, at the first event that the preview does not know.
func (d *Dialect) previewEvents(call *api.Call) (any, error) {
	hello := api.JSON(previewOf(d.event("", "server.connected", struct{}{})))
	return api.Stream{
		Engine: d.Engine,
		Subscribe: func() (subscriber *engine.Subscriber) {
			subscriber = d.Subscribe("", func(event *engine.Event) bool {
				if !previewKnows(event) {
					subscriber.Last = event.Type
				}
				return true
			})
			return subscriber
		},
		Hello:     append(api.AppendFrame(nil, hello), heartbeatComment()...),
		Heartbeat: heartbeatComment,
		Interval:  previewHeartbeatInterval,
		Frame: func(frames []byte, event *engine.Event) []byte {
			if !previewKnows(event) {
				return frames
			}
			restated := previewOf(event)
			restated.Location = &locationRef{event.Directory}
			return api.AppendFrame(frames, api.JSON(restated))
		},
	}.Answer(call), nil
}
