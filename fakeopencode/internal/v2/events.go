package v2

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/internal/opencodeid"
)

const (
	heartbeatInterval = 15 * time.Second
	heartbeat         = ": heartbeat\n\n"
)

type envelope struct {
	ID       string          `json:"id"`
	Created  int64           `json:"created,omitempty"`
	Metadata json.RawMessage `json:"metadata,omitempty"`
	Type     string          `json:"type"`
	Location *locationRef    `json:"location,omitempty"`
	Data     any             `json:"data"`
	// The engine strips the position by cutting here, so it must stay last.
	Durable *position `json:"durable,omitempty"`
}

// A position is an event's place in its session's log.
type position struct {
	AggregateID string `json:"aggregateID"`
	Seq         int    `json:"seq"`
	Version     int    `json:"version"`
}

// An eventKind says how a session's event differs from most, which have a location and
// a position with version 1.
type eventKind struct {
	transient, unlocated, version2 bool
}

var eventKinds = map[string]eventKind{
	"session.text.delta":            {transient: true},
	"session.reasoning.delta":       {transient: true},
	"session.tool.progress":         {transient: true},
	"permission.asked":              {transient: true},
	"permission.replied":            {transient: true},
	"session.usage.updated":         {transient: true, unlocated: true},
	"session.execution.started":     {unlocated: true},
	"session.execution.succeeded":   {unlocated: true},
	"session.execution.failed":      {unlocated: true},
	"session.execution.interrupted": {unlocated: true},
	"session.inbox.cancelled":       {unlocated: true},
	"session.model.selected":        {unlocated: true},
	"session.renamed":               {unlocated: true},
	"session.deleted":               {unlocated: true, version2: true},
	"session.tool.success":          {version2: true},
	"session.tool.failed":           {version2: true},
	"session.instructions.updated":  {version2: true},
}

// about is the start of the data of a session's event.
type about struct {
	SessionID string `json:"sessionID"`
}

// envelope wraps an event of a session, and gives it the session's next position.
func (d *Dialect) envelope(s *engine.Session, kind string, data any) envelope {
	event, traits := d.located(s.Directory, kind, data), eventKinds[kind]
	if traits.unlocated {
		event.Location = nil
	}
	if !traits.transient {
		event.Durable = &position{s.ID, stateOf(s).nextSeq, 1}
		stateOf(s).nextSeq++
	}
	if traits.version2 {
		event.Durable.Version = 2
	}
	return event
}

func (d *Dialect) located(directory, kind string, data any) envelope {
	return envelope{ID: d.IDs.Ascending(opencodeid.Event), Created: time.Now().UnixMilli(), Type: kind, Location: &locationRef{directory}, Data: data}
}

func (e envelope) event() *engine.Event { return &engine.Event{Type: e.Type, JSON: api.JSON(e)} }

// emit publishes an event of a session.
func (d *Dialect) emit(s *engine.Session, kind string, data any) {
	d.Publish(s, d.envelope(s, kind, data).event())
}

// announce publishes an event of a location.
func (d *Dialect) announce(directory, kind string, data any) {
	d.Publish(nil, d.located(directory, kind, data).event())
}

// events streams the events of every location. Nothing is ever replayed.
func (d *Dialect) events(call *api.Call) (any, error) {
	var types []string
	for _, list := range call.URL.Query()["types"] {
		types = append(types, strings.Split(list, ",")...)
	}
	connected := envelope{ID: d.IDs.Ascending(opencodeid.Event), Type: "server.connected", Data: struct{}{}}
	return api.Stream{
		Engine: d.Engine,
		Subscribe: func() *engine.Subscriber {
			return d.Subscribe("", func(event *engine.Event) bool { return types == nil || slices.Contains(types, event.Type) })
		},
		Hello:     append(api.AppendFrame(nil, api.JSON(connected)), heartbeat...),
		Heartbeat: func() []byte { return []byte(heartbeat) },
		Interval:  heartbeatInterval,
	}.Answer(call), nil
}
