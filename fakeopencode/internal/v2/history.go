package v2

import (
	"fmt"
	"maps"
	"slices"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
)

type forkInfo struct {
	about
	Boundary boundary `json:"boundary"`
}

type boundary struct {
	Type      string `json:"type"`
	MessageID string `json:"messageID"`
}

type forkBody struct {
	Before string `json:"before,omitempty" shape:"prefix=msg_,as=Session.Message.ID"`
}

// settled tells whether a message has its final form.
func settled(m *engine.Message) bool {
	if fields, ok := detailOf(m).fields.(compactionFields); ok {
		return fields.Status != "running"
	}
	return (m.Kind != engine.Assistant && m.Kind != userShell) || !m.Completed.IsZero()
}

// fork copies a session's settled messages into a new one, which is no child of it.
func (d *Dialect) fork(_ *api.Call, source *engine.Session, sent forkBody) (any, error) {
	copied, at := source.Messages, boundary{"before", sent.Before}
	switch _, index, err := d.message(source, sent.Before); {
	case sent.Before != "" && err != nil:
		return nil, err
	case sent.Before != "":
		copied = copied[:index]
	case len(copied) == 0:
		return nil, invalid("empty_session", "Cannot fork empty session: "+source.ID)
	default:
		at = boundary{"through", copied[len(copied)-1].ID}
	}
	inherited := stateOf(source).instructions
	inherited.entries = maps.Clone(inherited.entries)
	s := &engine.Session{
		Directory: source.Directory, Agent: source.Agent, Model: source.Model, Metadata: source.Metadata,
		Rules: source.Rules, Detail: &sessionState{fork: &forkInfo{about{source.ID}, at}, instructions: inherited},
	}
	if source.Title != "" {
		s.Title = engine.ForkTitle(source.Title)
	}
	d.AddSession(s)
	event := d.tell(s, outside, "session.forked", struct {
		ParentID     string            `json:"parentID"`
		Boundary     boundary          `json:"boundary"`
		Instructions map[string]string `json:"instructions,omitempty"`
		Entries      []entry           `json:"instructionEntries"`
	}{source.ID, at, inherited.hashes(), inherited.list()})
	for _, original := range copied {
		if seq := detailOf(original).seq; settled(original) {
			m := *original
			m.ID, m.Session, m.Detail = fmt.Sprintf("%s_%d", event.messageID(), seq), s, new(*detailOf(original))
			d.Append(&m)
			stateOf(s).nextSeq = seq + 1
		}
	}
	return data{Data: d.describeSession(s)}, nil
}

// revertInfo is a staged revert. The fake's tools change no files, so it lists none.
type revertInfo struct {
	revertBody
	Files []struct{} `json:"files"`
}

type revertBody struct {
	MessageID string `json:"messageID" shape:"prefix=msg_,as=Session.Message.ID"`
}

func (d *Dialect) stageRevert(_ *api.Call, s *engine.Session, sent revertBody) (any, error) {
	if err := api.RequireIdle(s); err != nil {
		return nil, err
	}
	if _, _, err := d.message(s, sent.MessageID); err != nil {
		return nil, err
	}
	staged := &revertInfo{sent, []struct{}{}}
	stateOf(s).revert = staged
	d.change(s, inside, "session.revert.staged", map[string]*revertInfo{"revert": staged})
	return data{Data: staged}, nil
}

// clearRevert also runs an execution, for what was parked meanwhile.
func (d *Dialect) clearRevert(_ *api.Call, s *engine.Session) (any, error) {
	if err := api.RequireIdle(s); err != nil {
		return nil, err
	}
	if state := stateOf(s); state.revert != nil {
		state.revert = nil
		d.change(s, inside, "session.revert.cleared", struct{}{})
	}
	d.wake(s)
	return nil, nil
}

func (d *Dialect) confirmRevert(_ *api.Call, s *engine.Session) (any, error) {
	err := api.RequireIdle(s)
	if err == nil {
		d.commitRevert(s, outside)
	}
	return nil, err
}

// commitRevert removes the message of a staged revert and all that came after it.
func (d *Dialect) commitRevert(s *engine.Session, where scope) {
	staged := stateOf(s).revert
	if staged == nil {
		return
	}
	if first := d.Message(staged.MessageID); first != nil { // The session may have gone while a hook waited.
		d.Rewrite(s, func(m *engine.Message) bool { return detailOf(m).seq >= detailOf(first).seq })
	}
	stateOf(s).revert = nil
	d.change(s, where, "session.revert.committed", map[string]string{"to": staged.MessageID})
}

// diff checks its range of prompts, in which no file has ever changed.
func (d *Dialect) diff(call *api.Call, s *engine.Session) (any, error) {
	q, last := queryOf(call), -1
	for i, m := range slices.Backward(s.Messages) {
		if last = i; isPrompt(m) {
			break
		}
	}
	for _, name := range []string{"from", "to"} {
		if q.id(name, "msg_"); q.err != nil {
			return nil, q.err
		}
		if !q.Has(name) {
			continue
		}
		switch m, index, err := d.message(s, q.Get(name)); {
		case err != nil:
			return nil, err
		case !isPrompt(m):
			return nil, badField(name, "Message "+m.ID+" is not a user message")
		case name == "to" && index < last:
			return nil, badField(name, "Message "+m.ID+" precedes "+s.Messages[last].ID)
		default:
			last = index
		}
	}
	return data{Data: []struct{}{}}, nil
}
