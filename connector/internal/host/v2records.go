package host

import (
	"context"
	"net/url"
	"strconv"
	"strings"

	"github.com/seatcheck/seatcheck/connector/internal/turn"
)

type v2Message struct {
	ID, Type, Outcome string
	Time              struct{ Created, Completed int64 }
	Error             struct {
		Type, Message string
		Status        int
	}
	Content []v2Content
}

type v2Content struct {
	Type, Text, ID, Name string
	Time                 struct{ Created, Completed int64 }
	State                struct {
		Status string
		Error  struct{ Message string }
	}
}

// records names each piece of content by its place, as it has no id of its own.
func (stored v2Message) records() (records []Record) {
	for i, c := range stored.Content {
		// A text is stored empty until it is whole.
		record := Record{
			ID: stored.ID + ":" + strconv.Itoa(i), Text: c.Text, Settled: c.Text != "",
			Began: optionalTime(c.Time.Created), Ended: optionalTime(c.Time.Completed),
		}
		switch c.Type {
		case "text":
			record.Kind = TextRecord
		case "reasoning":
			record.Kind, record.Settled = ReasoningRecord, c.Time.Completed != 0
		case "tool":
			record.Kind, record.Tool, record.CallID, record.Settled = ToolRecord, c.Name, c.ID, toolIsOver(c.State.Status)
		default:
			continue
		}
		records = append(records, record)
	}
	return records
}

func (stored v2Message) message() message {
	m := message{id: stored.ID, created: stored.Time.Created, completed: stored.Time.Completed}
	m.failure = turn.Failure{Status: stored.Error.Status, Message: stored.Error.Message}
	switch stored.Type {
	case "user":
		m.kind = takenMessage
	case "idle":
		m.kind, m.outcome = endMessage, v2Outcome(stored.Outcome, true)
	case "assistant":
		m.kind, m.records = stepMessage, stored.records()
		// A plain rejection and a shutdown both abort the step, and leave no idle message.
		if stored.Error.Type == "aborted" {
			m.outcome = turn.Failed
			for _, content := range stored.Content {
				if said := content.State.Error.Message; strings.Contains(said, "user declined") || strings.Contains(said, "user dismissed") {
					m.outcome = turn.Stopped
				}
			}
		}
	}
	return m
}

func v2Outcome(end string, byUser bool) turn.Outcome {
	switch {
	case end == "succeeded":
		return turn.Finished
	case end == "interrupted" && byUser:
		return turn.Stopped
	}
	return turn.Failed
}

func (r v2Routes) page(ctx context.Context, session, cursor string, limit int) ([]message, string, error) {
	query := url.Values{"limit": {strconv.Itoa(limit)}}
	if cursor != "" {
		query.Set("cursor", cursor)
	}
	var answer struct {
		Data   []v2Message
		Cursor struct{ Next string }
	}
	err := r.get(ctx, r.sessionPath(session)+"/message?"+query.Encode(), &answer)
	page := make([]message, len(answer.Data))
	for i, stored := range answer.Data {
		page[i] = stored.message()
	}
	return page, answer.Cursor.Next, err
}

// v2TurnEnd finds the mark that closes the step's turn, unless another step comes first.
// A rejected step has none, and ends its turn if a prompt comes next. One that a reload
// aborted does not: its turn goes on.
func v2TurnEnd(step message, later []message) (outcome turn.Outcome, ends bool) {
	for _, m := range later {
		switch {
		case m.kind == endMessage:
			return m.outcome, true
		case m.kind == stepMessage:
			return "", false
		case m.kind == takenMessage && step.outcome == turn.Stopped:
			return step.outcome, true
		}
	}
	return step.outcome, false
}
