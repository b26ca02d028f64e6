package v1

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"sort"
	"strconv"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
)

type messageCursor struct {
	ID   string `json:"id"`
	Time int64  `json:"time"`
}

// listMessages returns the oldest first. A limit keeps the newest.
func (d *Dialect) listMessages(call *api.Call, s *engine.Session) (any, error) {
	limit, err := queryCount(call, "limit")
	if err != nil {
		return nil, err
	}
	query, messages := call.URL.Query(), s.Messages
	if query.Get("before") != "" {
		var cursor messageCursor
		data, err := base64.RawURLEncoding.DecodeString(query.Get("before"))
		if err != nil || shape.Decode(data, &cursor) != nil || !query.Has("limit") {
			return nil, errBareBadRequest
		}
		if limit > 0 {
			messages = messages[:d.position(s, cursor)]
		}
	}
	header := http.Header{}
	if limit > 0 && limit < len(messages) {
		messages = messages[len(messages)-limit:]
		cursor := base64.RawURLEncoding.EncodeToString(api.JSON(messageCursor{messages[0].ID, messages[0].Created.UnixMilli()}))
		query.Del("before")
		header.Set("X-Next-Cursor", cursor)
		header.Set("Link", "<http://"+call.Host+call.URL.Path+"?"+query.Encode()+"&before="+cursor+`>; rel="next"`)
		header.Set("Access-Control-Expose-Headers", "Link, X-Next-Cursor")
	}
	for i, m := range messages {
		if err := unreadable(m, "["+strconv.Itoa(i)+"]"); err != nil {
			return nil, err
		}
	}
	return &api.Answer{Status: http.StatusOK, Header: header, Body: api.JSON(api.List(messages, withParts))}, nil
}

// position counts the messages before a cursor, whose own message may be gone.
func (d *Dialect) position(s *engine.Session, cursor messageCursor) int {
	if m := d.messageIn(s, cursor.ID); m != nil {
		at, _ := s.IndexOf(m)
		return at
	}
	return sort.Search(len(s.Messages), func(i int) bool { return s.Messages[i].Created.UnixMilli() >= cursor.Time })
}

// messageIn returns the session's message with that id, or nil.
func (d *Dialect) messageIn(s *engine.Session, id string) *engine.Message {
	if m := d.Message(id); m != nil && m.Session == s {
		return m
	}
	return nil
}

func (d *Dialect) getMessage(call *api.Call) (any, error) {
	s, _, err := d.session(call)
	if err != nil {
		return nil, err
	}
	if m := d.messageIn(s, call.Vars["messageID"]); m != nil {
		return withParts(m), unreadable(m, "")
	}
	return nil, notFound("Message not found: " + call.Vars["messageID"])
}

// listDiffs is always empty: changes to files are known only under version control.
func (d *Dialect) listDiffs(call *api.Call) (any, error) {
	_, _, err := d.session(call)
	return []struct{}{}, err
}

func (d *Dialect) deleteMessage(call *api.Call, s *engine.Session) (any, error) {
	if err := api.RequireIdle(s); err != nil {
		return nil, err
	}
	d.removeMessages(s, call.Vars["messageID"])
	return true, nil
}

// removeMessages announces each removal, whether or not there is such a message.
func (d *Dialect) removeMessages(s *engine.Session, ids ...string) {
	gone := map[string]bool{}
	for _, id := range ids {
		gone[id] = true
		d.emitStored(s, "message.removed", properties{MessageID: id})
	}
	d.Rewrite(s, func(m *engine.Message) bool { return gone[m.ID] })
}

func (d *Dialect) deletePart(call *api.Call, s *engine.Session) (any, error) {
	d.removePart(s, call.Vars["messageID"], call.Vars["partID"])
	return true, nil
}

func (d *Dialect) removePart(s *engine.Session, message, id string) {
	if m := d.messageIn(s, message); m != nil {
		// A running step may be going through the old slice.
		replaceParts(m, slices.DeleteFunc(slices.Clone(m.Parts), func(part *engine.Part) bool { return part.ID == id }))
	}
	d.emitStored(s, "message.part.removed", properties{MessageID: message, PartID: id})
}

// replaceParts changes a stored message, and so what the model sees of it.
func replaceParts(m *engine.Message, parts []*engine.Part) {
	if m.Parts = parts; m.Kind == engine.User {
		m.Text = promptText(m)
	}
	m.Session.Edited()
}

// putPart adds a part to a stored message, in place of any with its id.
func putPart(m *engine.Message, part *engine.Part) {
	others := slices.DeleteFunc(slices.Clone(m.Parts), func(old *engine.Part) bool { return old.ID == part.ID })
	replaceParts(m, storedOrder(append(others, part)))
}

// A wholePart is a part of any kind, with its ids.
type wholePart struct {
	partPlace
	fields inputPart
}

type partPlace struct {
	ID        string `json:"id" shape:"prefix=prt"`
	SessionID string `json:"sessionID" shape:"prefix=ses"`
	MessageID string `json:"messageID" shape:"prefix=msg"`
	Type      string `json:"type" shape:"as=Part,enum=text|subtask|reasoning|file|tool|step-start|step-finish|snapshot|patch|agent|retry|compaction"`
}

// DecodeShape implements [shape.Union]. Only the kinds of a prompt are checked in full.
func (p *wholePart) DecodeShape(data json.RawMessage) error {
	if err := shape.Decode(data, &p.partPlace); err != nil {
		return err
	}
	if slices.Contains([]engine.PartKind{engine.Text, filePart, agentPart, subtaskPart}, engine.PartKind(p.Type)) {
		return p.fields.DecodeShape(data)
	}
	return json.Unmarshal(data, &p.fields)
}

func (d *Dialect) updatePart(call *api.Call, s *engine.Session, sent wholePart) (any, error) {
	if sent.ID != call.Vars["partID"] || sent.MessageID != call.Vars["messageID"] || sent.SessionID != s.ID {
		return nil, errBareBadRequest
	}
	m := d.messageIn(s, sent.MessageID)
	if m == nil {
		return nil, errors.New("the part's message does not exist")
	}
	part := d.newWrittenPart(sent.fields)
	putPart(m, part)
	d.emitPart(m, part)
	return partInfo(m, part), nil
}
