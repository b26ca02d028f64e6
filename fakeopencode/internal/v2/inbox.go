package v2

import (
	"context"
	"encoding/json"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
)

const queue = "queue"

// promptContent is what the prompt hook can edit.
type promptContent struct {
	Text   string            `json:"text"`
	Files  []json.RawMessage `json:"files,omitempty" shape:"notnull"`
	Agents []json.RawMessage `json:"agents,omitempty" shape:"notnull"`
	Skills []json.RawMessage `json:"skills,omitempty" shape:"notnull"`
}

type userPayload struct {
	promptContent
	Metadata shape.Object `json:"metadata,omitzero" shape:"notnull"`
}

// A submission says how an item enters the inbox.
type submission struct {
	Delivery string `json:"delivery,omitempty" shape:"enum=steer|queue,as=Session.Inbox.Delivery"`
	Resume   *bool  `json:"resume,omitempty"`
}

type itemID struct {
	ID string `json:"id,omitempty" shape:"prefix=msg_"`
}

type promptBody struct {
	itemID
	userPayload
	submission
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
	return item{m.Kind, detailOf(m).fields, "steer"}
}

type inboxInfo struct {
	ID        string      `json:"id"`
	SessionID string      `json:"sessionID"`
	Time      messageTime `json:"time"`
	item
}

func describeItem(m *engine.Message) inboxInfo {
	return inboxInfo{m.ID, m.Session.ID, messageTime{Created: detailOf(m).sent}, itemOf(m)}
}

type aboutItem struct {
	about
	InboxID string `json:"inboxID"`
}

func (d *Dialect) newItem(s *engine.Session, kind engine.Kind, id, text string, payload any) *engine.Message {
	m := d.NewMessage(s, kind, id)
	m.Text, m.Detail = text, &messageState{fields: payload, sent: m.Created.UnixMilli()}
	return m
}

// Stored implements [engine.Dialect].
func (d *Dialect) Stored(m *engine.Message) {
	m.Session.Updated = m.Created
	d.emit(m.Session, "session.inbox.enqueued", struct {
		aboutItem
		Item item `json:"item"`
	}{aboutItem{about{m.Session.ID}, m.ID}, itemOf(m)})
}

// prompt answers as soon as the prompt is stored.
func (d *Dialect) prompt(call *api.Call, s *engine.Session, sent promptBody) (any, error) {
	if _, err := d.open(call, s.Directory, true); err != nil {
		return nil, err
	}
	return d.submit(call, d.newItem(s, engine.User, sent.ID, sent.Text, sent.userPayload), sent.submission)
}

// submit stores an item and has it answered. An id that is taken gets its first record
// back, and an execution with nothing in it.
func (d *Dialect) submit(call *api.Call, m *engine.Message, how submission) (any, error) {
	s, submitted := m.Session, make(chan struct{})
	detailOf(m).queued = how.Delivery == queue
	if d.Strikes(control.EndBeforeAnswer, call.Point) {
		call.AnswerAfter(func(ctx context.Context) { d.AwaitLate(ctx, s, submitted) })
	}
	run := func(m *engine.Message) {
		defer close(submitted)
		if how.Resume == nil || *how.Resume {
			d.Run(m, call.Answered())
		}
	}
	switch old := d.Message(m.ID); {
	case old != nil && (old.Session != s || old.Kind != m.Kind):
		close(submitted)
		return nil, conflict("Prompt message ID conflicts with an existing durable record: "+m.ID, m.ID)
	case old != nil:
		m = old
	case d.Strikes(control.AnswerBeforeStore, call.Point):
		d.Go(func() {
			if d.AwaitEarly(call.Answered()); d.admit(m) == nil {
				run(m)
			}
		})
		return data{Data: describeItem(m)}, nil
	default:
		if err := d.admit(m); err != nil {
			close(submitted)
			return nil, err
		}
	}
	d.Go(func() { run(m) })
	return data{Data: describeItem(m)}, nil
}

func (d *Dialect) admit(m *engine.Message) error {
	return d.Admit(m, func() error {
		if m.Kind != engine.User {
			return nil
		}
		return d.promptHook(m)
	})
}

func (d *Dialect) listInbox(_ *api.Call, s *engine.Session) (any, error) {
	return data{Data: api.List(s.Inbox, describeItem)}, nil
}

// cancelItem succeeds whether or not the item is pending.
func (d *Dialect) cancelItem(call *api.Call, s *engine.Session) (any, error) {
	id, err := param(call, "inboxID", "msg_")
	if m := d.Message(id); m != nil && m.Session == s && m.Pending() {
		d.Cancel(m)
		d.emit(s, "session.inbox.cancelled", aboutItem{about{s.ID}, id})
	}
	return nil, err
}

func (d *Dialect) interrupt(call *api.Call, s *engine.Session) (any, error) {
	turn := s.Abort(engine.Aborted)
	if turn != nil {
		d.Await(call.Context(), turn.Wound)
	}
	return map[string]bool{"interrupted": turn != nil}, nil
}

func (d *Dialect) wait(call *api.Call, s *engine.Session) (any, error) {
	d.AwaitIdle(call.Context(), s)
	return nil, nil
}
