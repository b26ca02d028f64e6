package v2

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
)

// The deliveries of an inbox item.
const (
	steer = "steer"
	queue = "queue"
)

type delivery struct {
	Delivery string `json:"delivery,omitempty" shape:"enum=steer|queue,as=Session.Inbox.Delivery"`
}

type itemID struct {
	ID string `json:"id,omitempty" shape:"prefix=msg_,as=Session.Message.ID"`
}

type item struct {
	Type     engine.Kind `json:"type"`
	Payload  any         `json:"payload"`
	Delivery string      `json:"delivery"`
}

func itemOf(m *engine.Message) item {
	if detailOf(m).queued {
		return item{m.Kind, detailOf(m).fields, queue}
	}
	return item{m.Kind, detailOf(m).fields, steer}
}

type inboxInfo struct {
	ID        string      `json:"id"`
	SessionID string      `json:"sessionID"`
	Time      messageTime `json:"time"`
	item
}

func describeItem(m *engine.Message) inboxInfo {
	return inboxInfo{m.ID, m.Session.ID, messageTime{Created: m.Created.UnixMilli()}, itemOf(m)}
}

type aboutItem struct {
	InboxID string `json:"inboxID"`
}

func (d *Dialect) newItem(s *engine.Session, kind engine.Kind, id, text string, payload any) *engine.Message {
	m := d.NewMessage(s, kind, id)
	m.Text, m.Detail = text, &messageState{fields: payload}
	return m
}

// Stored implements [engine.Dialect].
func (d *Dialect) Stored(m *engine.Message) {
	detailOf(m).seq = d.change(m.Session, scope(m.Kind != move), "session.inbox.enqueued", struct {
		aboutItem
		Item item `json:"item"`
	}{aboutItem{m.ID}, itemOf(m)}).Durable.Seq
}

func (d *Dialect) listInbox(_ *api.Call, s *engine.Session) (any, error) {
	return data{Data: api.List(s.Inbox, describeItem)}, nil
}

// pending returns the item that the path names, or nil if it does not wait in the inbox.
func pending(call *api.Call, s *engine.Session) (*engine.Message, error) {
	id, err := param(call, "inboxID", "msg_")
	if at := slices.IndexFunc(s.Inbox, func(m *engine.Message) bool { return m.ID == id }); at >= 0 {
		return s.Inbox[at], nil
	}
	return nil, err
}

// cancelItem succeeds whether or not the item is pending.
func (d *Dialect) cancelItem(call *api.Call, s *engine.Session) (any, error) {
	m, err := pending(call, s)
	if m != nil {
		d.Cancel(m)
		d.tell(s, outside, "session.inbox.cancelled", aboutItem{m.ID})
	}
	return nil, err
}

type deliveryBody struct {
	Delivery string `json:"delivery" shape:"enum=steer|queue,as=Session.Inbox.Delivery"`
}

func (d *Dialect) updateItem(call *api.Call, s *engine.Session, sent deliveryBody) (any, error) {
	m, err := pending(call, s)
	if id := call.Vars["inboxID"]; m == nil || itemOf(m).Delivery == sent.Delivery {
		return nil, cmp.Or(err, conflict(fmt.Sprintf("Pending input cannot change to %s: %s", sent.Delivery, id), id))
	}
	detailOf(m).queued = sent.Delivery == queue
	d.tell(s, outside, "session.inbox.delivery.changed", joined(aboutItem{m.ID}, sent))
	if sent.Delivery == steer {
		d.wake(s)
	}
	return nil, nil
}

// interrupt leaves what is pending parked, unless it is told to resume with what steers.
func (d *Dialect) interrupt(call *api.Call, s *engine.Session) (any, error) {
	q := queryOf(call)
	resume, running := q.flag("resume"), s.Turn != nil && s.Turn.Ctx.Err() == nil
	if q.err != nil {
		return nil, q.err
	}
	if running {
		s.Abort(engine.Aborted)
	}
	turn := s.Turn
	if resume && len(dueItems(s, false)) > 0 {
		stateOf(s).steerOnly = true
		d.Wake(s, nil)
	}
	if running {
		d.Await(call.Context(), turn.Wound)
	}
	return map[string]bool{"interrupted": running}, nil
}

func (d *Dialect) wait(call *api.Call, s *engine.Session) (any, error) {
	d.AwaitIdle(call.Context(), s)
	return nil, nil
}

// background has nothing to do: the fake's tool calls all run in the foreground.
func (d *Dialect) background(*api.Call, *engine.Session) (any, error) { return nil, nil }
