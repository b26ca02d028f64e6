package v2

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/names"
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

// logVersion is the version with which an event of a session is logged, and 0 if it is not.
func logVersion(kind string) int {
	switch kind {
	case "session.text.delta", "session.reasoning.delta", "session.compaction.delta", "session.tool.progress",
		"session.usage.updated", "permission.asked", "permission.replied":
		return 0
	case "session.deleted", "session.forked", "session.tool.success", "session.tool.failed", "session.instructions.updated":
		return 2
	}
	return 1
}

// about is the start of the data of a session's event.
type about struct {
	SessionID string `json:"sessionID"`
}

// A scope says whether an event names its session's location. It does when the work
// runs inside that location, so one type can come both ways.
type scope bool

const (
	inside  scope = true
	outside scope = false
)

// envelope wraps an event of a session, and gives it the session's next position.
func (d *Dialect) envelope(s *engine.Session, where scope, kind string, data any) envelope {
	event := d.located(s.Directory, kind, data)
	if where == outside {
		event.Location = nil
	}
	if version := logVersion(kind); version > 0 {
		event.Durable = &position{s.ID, stateOf(s).nextSeq, version}
		stateOf(s).nextSeq++
	}
	return event
}

func (d *Dialect) located(directory, kind string, data any) envelope {
	return envelope{ID: d.IDs.Ascending(opencodeid.Event), Created: time.Now().UnixMilli(), Type: kind, Location: &locationRef{directory}, Data: data}
}

func (e envelope) event() *engine.Event { return &engine.Event{Type: e.Type, JSON: api.JSON(e)} }

// messageID is the id of the message that the event leaves. Clients derive it too.
func (e envelope) messageID() string {
	return opencodeid.Message + strings.TrimPrefix(e.ID, opencodeid.Event)
}

// emit publishes an event of a session from inside its location.
func (d *Dialect) emit(s *engine.Session, kind string, data any) {
	d.Publish(s, d.envelope(s, inside, kind, data).event())
}

// tell publishes an event whose data is the session's id and the keys of fields.
func (d *Dialect) tell(s *engine.Session, where scope, kind string, fields any) envelope {
	event := d.envelope(s, where, kind, joined(about{s.ID}, fields))
	d.Publish(s, event.event())
	return event
}

// change is tell for an event that counts as an update of the session.
func (d *Dialect) change(s *engine.Session, where scope, kind string, fields any) envelope {
	s.Updated = time.Now()
	return d.tell(s, where, kind, fields)
}

// announce publishes an event of a location.
func (d *Dialect) announce(directory, kind string, data any) {
	d.Publish(nil, d.located(directory, kind, data).event())
}

// events streams the events of every location. Nothing is ever replayed.
func (d *Dialect) events(call *api.Call) (any, error) {
	q := queryOf(call)
	types := q.Values["types"]
	for _, kind := range types {
		if known := names.Events(2); !strings.HasPrefix(kind, "rpc.") && !slices.Contains(known, kind) {
			q.expect("types", false, "%s", alternatives(known))
			return nil, q.err
		}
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

// log tells only how far a session's log has come. It holds no events, and following
// it brings none.
func (d *Dialect) log(call *api.Call, s *engine.Session) (any, error) {
	q := queryOf(call)
	q.atLeast("after", 0)
	follow := q.flag("follow")
	frame := api.AppendFrame(nil, api.JSON(struct {
		Type        string `json:"type"`
		AggregateID string `json:"aggregateID"`
		Seq         int    `json:"seq"`
	}{"log.synced", s.ID, stateOf(s).nextSeq - 1}))
	return &api.Answer{Status: http.StatusOK, Header: http.Header{"Content-Type": {"text/event-stream"}}, Stream: func(w http.ResponseWriter) {
		// A client that has gone needs no answer.
		d.Unlocked(func() { _, _ = w.Write(frame); _ = http.NewResponseController(w).Flush() })
		if follow {
			d.Await(call.Context(), nil)
		}
	}}, q.err
}
