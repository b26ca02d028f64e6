package host

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/turn"
)

// longestPause is far more than lies between two steps of one turn.
const longestPause = 10 * time.Second

type v1Part struct {
	ID, MessageID, Type, Text, Tool, CallID string
	// A synthetic or ignored text is OpenCode's own, not the model's.
	Synthetic, Ignored bool
	// Auto marks a compaction that nobody asked for.
	Auto  bool
	Time  struct{ Start, End int64 }
	State struct {
		Status, Error string
		Time          struct{ Start, End int64 }
	}
}

func (p v1Part) record() (Record, bool) {
	record := Record{ID: p.ID, Text: p.Text, Settled: p.Time.End != 0, Began: optionalTime(p.Time.Start), Ended: optionalTime(p.Time.End)}
	switch p.Type {
	case "text":
		record.Kind = TextRecord
	case "reasoning":
		record.Kind = ReasoningRecord
	case "tool":
		record = Record{
			Kind: ToolRecord, ID: p.ID, Tool: p.Tool, CallID: p.CallID, Settled: toolIsOver(p.State.Status),
			Began: optionalTime(p.State.Time.Start), Ended: optionalTime(p.State.Time.End),
		}
	default:
		return Record{}, false
	}
	return record, !p.Synthetic && !p.Ignored
}

// isNews is false for a part that is still being written. A command's is announced at each piece of its output.
func (p v1Part) isNews() bool {
	record, ok := p.record()
	return ok && (record.Settled || p.State.Status == "pending")
}

func toolIsOver(status string) bool { return status == "completed" || status == "error" }

func (r v1Routes) page(ctx context.Context, session, cursor string, limit int) ([]message, string, error) {
	query := url.Values{"limit": {strconv.Itoa(limit)}}
	if cursor != "" {
		query.Set("before", cursor)
	}
	var stored []struct {
		Info  v1Info
		Parts []v1Part
	}
	header, err := r.do(ctx, http.MethodGet, r.sessionPath(session)+"/message?"+query.Encode(), nil, &stored)
	if err != nil {
		return nil, "", err
	}
	var page []message
	for _, s := range slices.Backward(stored) {
		m := message{id: s.Info.ID, parent: s.Info.ParentID, kind: promptMessage, created: s.Info.Time.Created, completed: s.Info.Time.Completed}
		if s.Info.Role == "assistant" {
			m.kind, m.outcome, m.summary = stepMessage, s.Info.outcome(), string(s.Info.Summary) == "true"
			m.failure = s.Info.Error.failure()
		}
		for _, part := range s.Parts {
			m.lastPart, m.compacts = part.ID, m.compacts || part.Type == "compaction" && part.Auto
			if m.outcome == "" && m.completed != 0 && v1Declined(part.State.Error) {
				m.outcome = turn.Stopped
			}
			// A compaction retells the whole conversation, prompts and tool results too.
			if record, ok := part.record(); ok && m.kind == stepMessage && !m.summary {
				m.records = append(m.records, record)
			}
		}
		page = append(page, m)
	}
	return page, header.Get("X-Next-Cursor"), nil
}

// v1Declined tells whether a tool's error is the user's plain no, which ends the turn.
// A rejection with feedback goes on after these words.
func v1Declined(toolError string) bool {
	return strings.HasSuffix(toolError, "rejected permission to use this specific tool call.") ||
		strings.HasSuffix(toolError, "dismissed this question")
}

// v1EndsTurn tells whether the i-th message, a step, was the last of its turn. For want of
// a mark it goes by times: a turn goes on past an answer only for a prompt that came in time.
func v1EndsTurn(messages []message, i int) bool {
	step, prompts, next := messages[i], messages[i+1:], message{}
	if n := slices.IndexFunc(prompts, message.isStep); n >= 0 {
		prompts, next = prompts[:n], prompts[n]
	}
	switch {
	case step.outcome != turn.Failed && slices.ContainsFunc(prompts, func(m message) bool { return m.compacts }):
		return false // A step that overflowed the context looks like a stopped one.
	case step.outcome == "":
		return step.completed == 0 && next.isStep() // It died, and another turn has begun since.
	case step.outcome == turn.Failed, step.outcome == turn.Stopped:
		return true
	case !next.isStep():
		return false // Only the session's status can tell.
	case step.summary && next.admitted == 0:
		return false // The prompt to go on after a compaction is OpenCode's own, and passes no hook.
	}
	return next.admitted > step.completed || next.created-step.completed >= longestPause.Milliseconds() ||
		slices.ContainsFunc(prompts, func(m message) bool { return m.id == next.parent && m.sentAfter(step) })
}

// sentAfter tells whether a prompt was sent after a step completed. Within a millisecond only ids keep the order.
func (m message) sentAfter(step message) bool {
	return cmp.Or(cmp.Compare(m.created, step.completed), cmp.Compare(m.lastPart, step.lastPart)) > 0
}
