package v1

import (
	"cmp"
	"slices"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/internal/opencodeid"
)

// A revertPoint is where the next prompt will cut the transcript.
type revertPoint struct {
	MessageID string `json:"messageID" shape:"prefix=msg"`
	PartID    string `json:"partID,omitempty" shape:"prefix=prt"`
}

func (d *Dialect) revert(_ *api.Call, s *engine.Session, asked revertPoint) (any, error) {
	if err := api.RequireIdle(s); err != nil {
		return nil, err
	}
	if point := findRevertPoint(s, asked); point != nil {
		stateOf(s).revert, stateOf(s).summarized = point, true
		d.emitDiff(s)
		d.touch(s)
	}
	return d.sessionInfo(s), nil
}

// findRevertPoint goes back to the last prompt, unless the cut leaves something
// worth keeping of its own message.
func findRevertPoint(s *engine.Session, asked revertPoint) *revertPoint {
	var prompt *engine.Message
	for _, m := range s.Messages {
		if m.Kind == engine.User {
			prompt = m
		}
		worthKeeping := false
		for _, part := range storedOrder(m.Parts) {
			switch {
			case part.ID == asked.PartID && worthKeeping:
				return &revertPoint{m.ID, part.ID}
			case part.ID == asked.PartID, asked.PartID == "" && m.ID == asked.MessageID:
				return &revertPoint{MessageID: cmp.Or(prompt, m).ID}
			}
			worthKeeping = worthKeeping || part.Kind == engine.Text || part.Kind == engine.Tool
		}
	}
	return nil
}

func (d *Dialect) unrevert(_ *api.Call, s *engine.Session) (any, error) {
	if err := api.RequireIdle(s); err != nil {
		return nil, err
	}
	d.clearRevert(s)
	return d.sessionInfo(s), nil
}

func (d *Dialect) clearRevert(s *engine.Session) {
	if state := stateOf(s); state.revert != nil {
		state.revert = nil
		d.touch(s)
	}
}

// commitRevert removes what was reverted, as anything that adds a message does first.
func (d *Dialect) commitRevert(s *engine.Session) {
	point := stateOf(s).revert
	if point == nil {
		return
	}
	if m := d.messageIn(s, point.MessageID); m != nil {
		from, _ := s.IndexOf(m)
		if point.PartID != "" {
			from++
		}
		d.removeMessages(s, api.List(s.Messages[from:], func(m *engine.Message) string { return m.ID })...)
		for _, part := range storedOrder(m.Parts) {
			if point.PartID != "" && part.ID >= point.PartID {
				d.removePart(s, m.ID, part.ID)
			}
		}
	}
	d.clearRevert(s)
}

// fork copies the messages before the one named, or all, into a new session.
func (d *Dialect) fork(call *api.Call, s *engine.Session) (any, error) {
	asked, err := optionalBody[struct {
		MessageID string `json:"messageID,omitempty" shape:"notnull,prefix=msg"`
	}](call)
	if err != nil {
		return nil, err
	}
	fork := &engine.Session{Directory: s.Directory, Title: engine.ForkTitle(s.Title), Metadata: s.Metadata}
	d.addSession(fork)
	created := d.sessionInfo(fork)
	copies := map[*engine.Message]*engine.Message{}
	for _, m := range s.Messages {
		if m.ID == asked.MessageID {
			break
		}
		copies[m] = d.copyMessage(m, fork, copies)
	}
	return created, nil
}

func (d *Dialect) copyMessage(m *engine.Message, into *engine.Session, copies map[*engine.Message]*engine.Message) *engine.Message {
	copied := new(*m)
	copied.ID, copied.Session, copied.Parts = d.IDs.Ascending(opencodeid.Message), into, slices.Clone(storedOrder(m.Parts))
	if m.Kind == engine.User {
		copied.Detail = new(*promptOf(m))
	} else {
		answer := *answerOf(m)
		answer.parent = cmp.Or(copies[answer.parent], answer.parent)
		copied.Detail = &answer
		into.Tokens.Input += m.Tokens.Input
		into.Tokens.Output += m.Tokens.Output
	}
	d.Append(copied)
	d.emitMessage(copied)
	for i, part := range copied.Parts {
		copied.Parts[i] = new(*part)
		copied.Parts[i].ID = d.IDs.Ascending(opencodeid.Part)
		d.emitPart(copied, copied.Parts[i])
	}
	noteCompaction(copied)
	return copied
}
