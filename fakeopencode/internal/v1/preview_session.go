package v1

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/internal/opencodeid"
)

const previewPageSize = 50

type previewSession struct {
	ID        string        `json:"id"`
	ParentID  string        `json:"parentID,omitempty"`
	ProjectID string        `json:"projectID"`
	Agent     string        `json:"agent,omitempty"`
	Model     *api.ModelRef `json:"model,omitempty"`
	Cost      int           `json:"cost"`
	Tokens    api.Tokens    `json:"tokens"`
	Time      sessionTime   `json:"time"`
	Title     string        `json:"title"`
	Location  locationRef   `json:"location"`
	Subpath   string        `json:"subpath"`
	Revert    *revertPoint  `json:"revert,omitempty"`
}

func (d *Dialect) describePreview(s *engine.Session) previewSession {
	info := d.sessionInfo(s)
	preview := restate[previewSession](info)
	preview.Model, preview.Location.Directory, preview.Subpath = api.RefOf(s.Model.WithVariant()), s.Directory, info.Path
	return preview
}

func (d *Dialect) getPreview(_ *api.Call, s *engine.Session) (any, error) {
	return previewAnswer{Data: d.describePreview(s)}, nil
}

// pageSize checks a list's order, and returns its limit, which is at least 1.
func pageSize(call *api.Call, tooSmall string) (int, error) {
	if _, err := queryChoice(call, "order", "asc", "desc"); err != nil {
		return 0, err
	}
	if queryNumber(call, "limit", 1) < 1 {
		return 0, badField("Query", "limit", tooSmall, call.URL.Query().Get("limit"))
	}
	limit, err := queryCount(call, "limit")
	return cmp.Or(limit, previewPageSize), err
}

func (d *Dialect) listPreviews(call *api.Call) (any, error) {
	limit, err := pageSize(call, "a value greater than 0")
	if err != nil {
		return nil, err
	}
	query := call.URL.Query()
	sessions := d.Sessions(func(s *engine.Session) bool {
		return s.TitleLike(query.Get("search")) && s.Directory == cmp.Or(query.Get("directory"), s.Directory)
	})
	slices.SortStableFunc(sessions, oldestFirst)
	return api.PageOf(call, sessions, limit, func(s *engine.Session) string { return s.ID }, d.describePreview)
}

func (d *Dialect) createPreview(call *api.Call) (any, error) {
	asked, err := body[struct {
		ID       string        `json:"id,omitempty" shape:"prefix=ses"`
		Agent    string        `json:"agent,omitempty"`
		Model    *api.ModelRef `json:"model,omitempty"`
		Location locationRef   `json:"location,omitzero"`
	}](call)
	if err != nil {
		return nil, err
	}
	s := d.Session(asked.ID)
	if s == nil {
		s = &engine.Session{ID: asked.ID, Directory: config.Resolve(d.Source.Directory, asked.Location.Directory), Agent: asked.Agent, Model: asked.Model.Config()}
		nameByTime(s)
		d.addSession(s)
	}
	return d.getPreview(call, s)
}

// A switched is a change of agent or model: the only message that the preview has
// without its runner.
type switched struct {
	SessionID string        `json:"sessionID"`
	MessageID string        `json:"messageID"`
	Timestamp any           `json:"timestamp"`
	Agent     *string       `json:"agent,omitempty"`
	Model     *api.ModelRef `json:"model,omitempty"`
}

func (d *Dialect) switchAgent(call *api.Call, s *engine.Session) (any, error) {
	asked, err := body[struct {
		Agent string `json:"agent"`
	}](call)
	if err == nil {
		s.Agent = asked.Agent
		d.recordSwitch(s, "agent", switched{Agent: &asked.Agent})
	}
	return nil, err
}

func (d *Dialect) switchModel(call *api.Call, s *engine.Session) (any, error) {
	asked, err := body[struct {
		Model api.ModelRef `json:"model"`
	}](call)
	if err == nil && asked.Model.Config().WithVariant() != s.Model.WithVariant() {
		s.Model = asked.Model.Config()
		d.recordSwitch(s, "model", switched{Model: &asked.Model})
	}
	return nil, err
}

// recordSwitch gives the time as text to the main stream, and as a number to the preview's.
func (d *Dialect) recordSwitch(s *engine.Session, what string, change switched) {
	s.Updated = time.Now()
	change.SessionID, change.MessageID, change.Timestamp = s.ID, d.IDs.Ascending(opencodeid.Message), isoTime(s.Updated)
	event := d.event(s.Directory, "session.next."+what+".switched", change)
	change.Timestamp = s.Updated.UnixMilli()
	d.publishStored(s, event, &change)
	stateOf(s).switches = append(stateOf(s).switches, event)
}

func switchOf(event *engine.Event) *switched { return event.Detail.(storedChange).switched }

func switchID(event *engine.Event) string { return switchOf(event).MessageID }

type switchMessage struct {
	ID    string         `json:"id"`
	Type  string         `json:"type"`
	Time  map[string]any `json:"time"`
	Agent *string        `json:"agent,omitempty"`
	Model *api.ModelRef  `json:"model,omitempty"`
}

func describeSwitch(event *engine.Event) switchMessage {
	change, kind := switchOf(event), strings.ReplaceAll(strings.TrimPrefix(event.Type, "session.next."), ".", "-")
	return switchMessage{change.MessageID, kind, map[string]any{"created": change.Timestamp}, change.Agent, change.Model}
}

func (d *Dialect) listSwitches(call *api.Call, s *engine.Session) (any, error) {
	limit, err := pageSize(call, "a value greater than or equal to 1")
	if err != nil {
		return nil, err
	}
	return api.PageOf(call, stateOf(s).switches, limit, switchID, describeSwitch)
}

func (d *Dialect) previewContext(_ *api.Call, s *engine.Session) (any, error) {
	return previewAnswer{Data: api.List(stateOf(s).switches, describeSwitch)}, nil
}

func (d *Dialect) getSwitch(call *api.Call, s *engine.Session) (any, error) {
	id := call.Vars["messageID"]
	for _, event := range stateOf(s).switches {
		if switchID(event) == id {
			return previewAnswer{Data: describeSwitch(event)}, nil
		}
	}
	return nil, api.Tagged(http.StatusNotFound, "MessageNotFoundError", "Message not found: "+id, "sessionID", s.ID, "messageID", id)
}

// historyAfter is the session's switches past the position that the call names.
func historyAfter(call *api.Call, s *engine.Session) []previewEvent {
	after := queryNumber(call, "after", -1)
	return slices.DeleteFunc(api.List(stateOf(s).switches, previewOf), func(event previewEvent) bool { return float64(event.Durable.Seq) <= after })
}

func (d *Dialect) history(call *api.Call, s *engine.Session) (any, error) {
	limit, err := pageSize(call, "a value greater than 0")
	events := historyAfter(call, s)
	return struct {
		Data    []previewEvent `json:"data"`
		HasMore bool           `json:"hasMore"`
	}{events[:min(limit, len(events))], limit < len(events)}, err
}

// followHistory replays the history and then follows it.
func (d *Dialect) followHistory(call *api.Call, s *engine.Session) (any, error) {
	var replay []byte
	for _, event := range historyAfter(call, s) {
		replay = api.AppendFrame(replay, api.JSON(event))
	}
	answer := api.Stream{
		Engine: d.Engine,
		Subscribe: func() *engine.Subscriber {
			return d.Subscribe("", func(event *engine.Event) bool {
				return event.Session == s.ID && strings.HasPrefix(event.Type, "session.next.")
			})
		},
		Hello: replay, Heartbeat: func() []byte { return nil }, Interval: previewHeartbeatInterval,
		Frame: func(frames []byte, event *engine.Event) []byte {
			return api.AppendFrame(frames, api.JSON(previewOf(event)))
		},
	}.Answer(call)
	answer.Header.Del("Cache-Control")
	return answer, nil
}
