package engine

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/director"
)

// maxBacklog is how many bytes of events a subscriber may fall behind before it is
// cut off. Subscribers share the bytes, so more of them cost little more.
const maxBacklog = 32 << 20

// An Event is published once and shared by its subscribers.
type Event struct {
	Type      string
	Session   string
	Directory string
	// End marks an event that closes a turn.
	End bool
	// JSON is the whole event. A 2.x position is its last key.
	JSON []byte
	// Detail is what only the dialect knows.
	Detail any
}

// Unpositioned returns the event without its 2.x log position.
func (event *Event) Unpositioned() *Event {
	bare := *event
	if at := bytes.LastIndex(event.JSON, []byte(`,"durable":{"aggregateID":`)); at >= 0 {
		bare.JSON = append(event.JSON[:at:at], '}')
	}
	return &bare
}

func (event *Event) point() control.Point {
	point := control.Point{Session: event.Session, Name: event.Type}
	if event.End {
		point.Alias = control.AliasEnd
	}
	return point
}

// Publish journals an event and queues it for every subscriber that wants it. It
// never waits.
func (e *Engine) Publish(s *Session, event *Event) {
	if s != nil {
		if event.Session = s.ID; s.forgotten {
			return
		}
	}
	e.Record(control.Entry{Kind: control.KindEvent, Point: event.point(), Data: event.JSON})
	for _, sub := range e.subscribers {
		if sub.closed || !sub.wants(event) {
			continue
		}
		sub.queue = append(sub.queue, event)
		if sub.backlog += len(event.JSON); sub.backlog > maxBacklog {
			e.Note("%s has fallen %d MiB behind and is cut off", sub.Name, maxBacklog>>20)
			sub.queue, sub.closed = nil, true
		}
		sub.closed = sub.closed || event.Type == sub.Last
		sub.changed.Notify()
	}
}

// A Subscriber is one reader's queue of events.
type Subscriber struct {
	// Name is "plugin:ID" or "stream:N".
	Name string
	// Last is the type of an event that ends the subscription, if there is one.
	Last string

	engine  *Engine
	wants   func(*Event) bool
	queue   []*Event
	backlog int
	// passed holds events that are through their gate.
	passed []*Event
	// blocked is set while an event is parked that later ones must wait behind.
	blocked bool
	closed  bool
	changed director.Signal
}

// Subscribe starts a queue of the events that wants accepts. An empty name is the next
// stream's. The caller must Close it.
func (e *Engine) Subscribe(name string, wants func(*Event) bool) *Subscriber {
	if name == "" {
		e.streams++
		name = fmt.Sprintf("stream:%d", e.streams)
	}
	sub := &Subscriber{Name: name, engine: e, wants: wants}
	e.subscribers = append(e.subscribers, sub)
	return sub
}

// Close ends the subscription once what is queued has been read.
func (sub *Subscriber) Close() {
	sub.closed = true
	sub.changed.Notify()
	sub.engine.subscribers = slices.DeleteFunc(sub.engine.subscribers, func(other *Subscriber) bool { return other == sub })
}

// Next waits for events. It returns none if tick comes first, and false when the
// subscription, ctx or the server has ended.
func (sub *Subscriber) Next(ctx context.Context, tick <-chan time.Time) ([]*Event, bool) {
	e := sub.engine
	for ticked := false; ctx.Err() == nil && e.Life().Err() == nil; {
		sub.screen(ctx)
		if events := sub.passed; len(events) > 0 || ticked {
			sub.passed = nil
			return events, true
		}
		if sub.closed && len(sub.queue) == 0 && !sub.blocked {
			break
		}
		changed := sub.changed.Next()
		e.Unlocked(func() {
			select {
			case <-changed:
			case <-tick:
				ticked = true
			case <-ctx.Done():
			case <-e.Life().Done():
			}
		})
	}
	return nil, false
}

// screen takes queued events through the faults and the gates.
func (sub *Subscriber) screen(ctx context.Context) {
	e := sub.engine
	for len(sub.queue) > 0 && !sub.blocked {
		event := sub.queue[0]
		sub.queue[0], sub.queue = nil, sub.queue[1:]
		sub.backlog -= len(event.JSON)
		point := event.point()
		point.Stage, point.Subscriber = control.StageEvent, sub.Name
		if e.Strikes(control.StreamCut, point) {
			sub.queue, sub.closed = nil, true
			return
		}
		if e.Strikes(control.StreamGap, point) {
			continue
		}
		catch, caught := e.Catches(point)
		if !caught {
			sub.pass(event, point, control.Pass)
			continue
		}
		sub.blocked = !catch.Overtake
		e.Go(func() {
			sub.pass(event, point, e.Park(ctx, catch, point))
			sub.blocked = sub.blocked && catch.Overtake
			sub.changed.Notify()
		})
	}
}

func (sub *Subscriber) pass(event *Event, point control.Point, verdict control.Verdict) {
	switch verdict {
	case control.Drop:
		return
	case control.Twice:
		sub.pass(event, point, control.Pass)
	case control.Unpositioned:
		event = event.Unpositioned()
	}
	sub.passed = append(sub.passed, event)
	if event.End {
		sub.engine.Record(control.Entry{Kind: control.KindDelivery, Point: point, Data: event.JSON})
	}
}
