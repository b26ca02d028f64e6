package v1

import (
	"encoding/json"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/internal/opencodeid"
)

const (
	heartbeatInterval        = 10 * time.Second
	previewHeartbeatInterval = 15 * time.Second
	instanceDisposed         = "server.instance.disposed"
	// everywhere is the directory of an event about the whole server.
	everywhere = "global"
)

type envelope struct {
	ID         string `json:"id"`
	Type       string `json:"type"`
	Properties any    `json:"properties"`
}

// properties holds the keys of the events about a session.
type properties struct {
	SessionID string      `json:"sessionID,omitempty"`
	Info      any         `json:"info,omitempty"`
	Part      any         `json:"part,omitempty"`
	Time      int64       `json:"time,omitempty"`
	Status    *status     `json:"status,omitempty"`
	Error     *namedError `json:"error,omitempty"`
	Diff      []struct{}  `json:"diff,omitzero"`
	MessageID string      `json:"messageID,omitempty"`
	PartID    string      `json:"partID,omitempty"`
	RequestID string      `json:"requestID,omitempty"`
	Answers   [][]string  `json:"answers,omitzero"`
	Todos     []todo      `json:"todos,omitzero"`
	Name      string      `json:"name,omitempty"`
	Arguments *string     `json:"arguments,omitempty"`
}

type status struct {
	Type    string `json:"type"`
	Attempt int    `json:"attempt,omitempty"`
	Message string `json:"message,omitempty"`
	Next    int64  `json:"next,omitempty"`
}

func (d *Dialect) event(directory, kind string, properties any) *engine.Event {
	id := d.IDs.Ascending(opencodeid.Event)
	return &engine.Event{Type: kind, Directory: directory, JSON: api.JSON(envelope{id, kind, properties})}
}

func (d *Dialect) emit(s *engine.Session, kind string, p properties) {
	p.SessionID = s.ID
	d.Publish(s, d.event(s.Directory, kind, p))
}

// A position is a stored change's place among those of its session.
type position int

// A storedChange is the detail of an event that OpenCode stores, and so numbers.
type storedChange struct {
	seq      position
	switched *switched
}

func (d *Dialect) publishStored(s *engine.Session, event *engine.Event, change *switched) {
	state := stateOf(s)
	event.Detail = storedChange{state.changes, change}
	state.changes++
	d.Publish(s, event)
}

func (d *Dialect) emitStored(s *engine.Session, kind string, p properties) {
	p.SessionID = s.ID
	d.publishStored(s, d.event(s.Directory, kind, p), nil)
}

func (d *Dialect) emitSession(s *engine.Session, kind string) {
	d.emitStored(s, kind, properties{Info: d.sessionInfo(s)})
}

// touch marks the session as updated, and says so.
func (d *Dialect) touch(s *engine.Session) {
	s.Updated = time.Now()
	d.emitSession(s, "session.updated")
}

func (d *Dialect) emitMessage(m *engine.Message) {
	d.emitStored(m.Session, "message.updated", properties{Info: messageInfo(m)})
}

func (d *Dialect) emitPart(m *engine.Message, part *engine.Part) {
	d.emitStored(m.Session, "message.part.updated", properties{Part: partInfo(m, part), Time: time.Now().UnixMilli()})
}

func (d *Dialect) emitStatus(s *engine.Session, now status) {
	stateOf(s).status = now
	d.emit(s, "session.status", properties{Status: &now})
}

func (d *Dialect) emitError(s *engine.Session, err *namedError) {
	d.emit(s, "session.error", properties{Error: err})
}

// emitIdle sends the pair of events that says a session is idle.
func (d *Dialect) emitIdle(s *engine.Session) {
	for _, event := range []*engine.Event{
		d.event(s.Directory, "session.status", properties{SessionID: s.ID, Status: &status{Type: "idle"}}),
		d.event(s.Directory, "session.idle", properties{SessionID: s.ID}),
	} {
		event.End = true
		d.Publish(s, event)
	}
}

// emitSummary sends the three events with which OpenCode sums up a prompt's changes
// to files. It is why a user message's event is not always a new prompt.
func (d *Dialect) emitSummary(prompt *engine.Message) {
	s := prompt.Session
	stateOf(s).summarized, promptOf(prompt).summarized = true, true
	d.touch(s)
	d.emitDiff(s)
	// OpenCode fails to store a prompt with a format a second time.
	if d.Message(prompt.ID) == prompt && promptOf(prompt).format == nil {
		d.emitMessage(prompt)
	}
}

func (d *Dialect) emitDiff(s *engine.Session) {
	d.emit(s, "session.diff", properties{Diff: []struct{}{}})
}

func (d *Dialect) serverEvent(kind string) json.RawMessage {
	return d.event("", kind, struct{}{}).JSON
}

// events streams one instance's events, until that instance is disposed of.
func (d *Dialect) events(call *api.Call, in *engine.Instance) (any, error) {
	return api.Stream{
		Engine: d.Engine,
		Subscribe: func() *engine.Subscriber {
			subscriber := d.Subscribe("", func(event *engine.Event) bool { return event.Directory == in.Directory })
			subscriber.Last = instanceDisposed
			return subscriber
		},
		Hello:     api.AppendFrame(nil, d.serverEvent("server.connected")),
		Heartbeat: func() []byte { return api.AppendFrame(nil, d.serverEvent("server.heartbeat")) },
		Interval:  heartbeatInterval,
	}.Answer(call), nil
}

type globalEvent struct {
	Directory string          `json:"directory,omitempty"`
	Project   string          `json:"project,omitempty"`
	Payload   json.RawMessage `json:"payload"`
}

// globalEvents streams the events of every instance.
func (d *Dialect) globalEvents(call *api.Call) (any, error) {
	bare := func(kind string) []byte {
		return api.AppendFrame(nil, api.JSON(globalEvent{Payload: d.serverEvent(kind)}))
	}
	return api.Stream{
		Engine:    d.Engine,
		Subscribe: func() *engine.Subscriber { return d.Subscribe("", func(*engine.Event) bool { return true }) },
		Hello:     bare("server.connected"),
		Heartbeat: func() []byte { return bare("server.heartbeat") },
		Interval:  heartbeatInterval,
		Frame:     globalFrames,
	}.Answer(call), nil
}

type syncEvent struct {
	ID      string          `json:"id"`
	Type    string          `json:"type"`
	Seq     position        `json:"seq"`
	Session string          `json:"aggregateID"`
	Data    json.RawMessage `json:"data"`
}

// globalFrames wraps an event. A stored change follows a second time, with its position.
func globalFrames(frames []byte, event *engine.Event) []byte {
	wrapped := globalEvent{event.Directory, globalProject, event.JSON}
	if event.Directory == everywhere {
		wrapped.Project = ""
	}
	frames = api.AppendFrame(frames, api.JSON(wrapped))
	if event.Detail == nil {
		return frames
	}
	change := previewOf(event)
	wrapped.Payload = api.JSON(struct {
		ID    string    `json:"id"`
		Type  string    `json:"type"`
		Event syncEvent `json:"syncEvent"`
	}{change.ID, "sync", syncEvent{change.ID, event.Type + ".1", change.Durable.Seq, event.Session, change.Data}})
	return api.AppendFrame(frames, api.JSON(wrapped))
}
