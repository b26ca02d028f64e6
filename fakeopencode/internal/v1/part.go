package v1

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
)

// The kinds of part that only this line has.
const (
	stepStart      engine.PartKind = "step-start"
	stepFinish     engine.PartKind = "step-finish"
	filePart       engine.PartKind = "file"
	agentPart      engine.PartKind = "agent"
	subtaskPart    engine.PartKind = "subtask"
	compactionPart engine.PartKind = "compaction"
)

// ranByUser is how the model hears of a tool call that it did not make.
const ranByUser = "The following tool was executed by the user"

// An inputPart is a part as a client or a plugin wrote it.
type inputPart shape.Object

type partHead struct {
	ID   string `json:"id,omitempty" shape:"prefix=prt"`
	Type string `json:"type"`
}

type textInput struct {
	partHead
	Text      string       `json:"text"`
	Synthetic *bool        `json:"synthetic,omitempty"`
	Ignored   *bool        `json:"ignored,omitempty"`
	Time      *partTime    `json:"time,omitempty"`
	Metadata  shape.Object `json:"metadata,omitzero"`
}

type fileInput struct {
	partHead
	Mime     string       `json:"mime"`
	Filename *string      `json:"filename,omitempty"`
	URL      string       `json:"url"`
	Source   shape.Object `json:"source,omitzero"`
}

type agentInput struct {
	partHead
	Name   string       `json:"name"`
	Source shape.Object `json:"source,omitzero"`
}

type subtaskInput struct {
	partHead
	Prompt      string       `json:"prompt"`
	Description string       `json:"description"`
	Agent       string       `json:"agent"`
	Model       *modelChoice `json:"model,omitempty"`
	Command     string       `json:"command,omitempty"`
}

// DecodeShape implements [shape.Union] for the parts that a prompt can have.
func (p *inputPart) DecodeShape(data json.RawMessage) error {
	var head partHead
	_ = json.Unmarshal(data, &head) // Without a type it fits no variant.
	var variant any
	switch engine.PartKind(head.Type) {
	case engine.Text:
		variant = new(textInput)
	case filePart:
		variant = new(fileInput)
	case agentPart:
		variant = new(agentInput)
	case subtaskPart:
		variant = new(subtaskInput)
	default:
		variants := api.List([]string{"text", "file", "agent", "subtask"}, func(kind string) string {
			return `{ readonly "type": "` + kind + `", ... }`
		})
		return &shape.Mismatch{Problem: "Expected " + strings.Join(variants, " | "), Got: data}
	}
	err := shape.Decode(data, variant)
	*p = asPart(variant)
	return err
}

func asPart(fields any) inputPart { return restate[inputPart](fields) }

// restate reads a value as another type with the same JSON. What does not fit stays zero.
func restate[T any](value any) (other T) {
	_ = json.Unmarshal(api.JSON(value), &other)
	return other
}

// field reads one key of a part. It is zero if the part lacks it.
func field[T any](part inputPart, key string) (value T) {
	_ = json.Unmarshal(part[key], &value)
	return value
}

func (p inputPart) kind() engine.PartKind { return field[engine.PartKind](p, "type") }

func textPart(text string) inputPart {
	return inputPart{"type": api.JSON(engine.Text), "text": api.JSON(text)}
}

func syntheticPart(text string) inputPart {
	part := textPart(text)
	part["synthetic"] = api.JSON(true)
	return part
}

// explain adds the texts with which OpenCode introduces a part to the model.
func explain(part inputPart) []inputPart {
	switch part.kind() {
	case agentPart:
		const ask = " Use the above message and context to generate a prompt and call the task tool with subagent: "
		return []inputPart{part, syntheticPart(ask + field[string](part, "name"))}
	case filePart:
		file := restate[fileInput](part)
		if data, inline := strings.CutPrefix(file.URL, "data:"); inline && file.Mime == "text/plain" {
			input := api.JSON(struct {
				Path *string `json:"filePath,omitempty"`
			}{file.Filename})
			return []inputPart{syntheticPart("Called the Read tool with the following input: " + string(input)), syntheticPart(dataText(data)), part}
		}
	}
	return []inputPart{part}
}

// dataText decodes what follows the scheme of a data URL, as far as it is well formed.
func dataText(data string) string {
	kind, content, _ := strings.Cut(data, ",")
	if strings.HasSuffix(kind, ";base64") {
		decoded, _ := base64.StdEncoding.DecodeString(content)
		return string(decoded)
	}
	text, _ := url.PathUnescape(content)
	return text
}

// written is what a client or a plugin wrote of a part, and nil for the model's own.
func written(part *engine.Part) inputPart {
	fields, _ := part.Detail.(inputPart)
	return fields
}

func (d *Dialect) newWrittenPart(fields inputPart) *engine.Part {
	part := d.NewPart(fields.kind())
	part.ID, part.Text, part.Detail = cmp.Or(field[string](fields, "id"), part.ID), field[string](fields, "text"), fields
	delete(fields, "sessionID")
	if part.Kind == engine.Tool {
		state := field[toolState](fields, "state")
		part.Tool, part.Input, part.Text = field[string](fields, "tool"), state.Input, *cmp.Or(state.Output, &state.Error)
	}
	return part
}

// setParts replaces a prompt's parts, and the text that the model gets from them.
func (d *Dialect) setParts(m *engine.Message, parts []inputPart) {
	parts = slices.DeleteFunc(parts, func(part inputPart) bool { return part == nil }) // A hook may leave a hole.
	m.Parts = api.Map(parts, d.newWrittenPart)
	m.Text = promptText(m)
}

func promptText(m *engine.Message) string {
	var texts []string
	for _, part := range storedOrder(m.Parts) {
		switch {
		case part.Kind == engine.Text && part.Text != "" && !field[bool](written(part), "ignored"):
			texts = append(texts, part.Text)
		case part.Kind == subtaskPart:
			texts = append(texts, ranByUser)
		case part.Kind == compactionPart:
			texts = append(texts, "What did we do so far?")
		}
	}
	return strings.Join(texts, "\n")
}

// storedOrder is by id, which a client may have chosen.
func storedOrder(parts []*engine.Part) []*engine.Part {
	byID := func(a, b *engine.Part) int { return strings.Compare(a.ID, b.ID) }
	if slices.IsSortedFunc(parts, byID) {
		return parts
	}
	return slices.SortedFunc(slices.Values(parts), byID)
}

type partTime struct {
	Start int64 `json:"start"`
	End   int64 `json:"end,omitempty"`
}

type answerPart struct {
	ID        string          `json:"id"`
	SessionID string          `json:"sessionID"`
	MessageID string          `json:"messageID"`
	Type      engine.PartKind `json:"type"`
	Text      *string         `json:"text,omitempty"`
	Time      *partTime       `json:"time,omitempty"`
	CallID    string          `json:"callID,omitempty"`
	Tool      string          `json:"tool,omitempty"`
	State     *toolState      `json:"state,omitempty"`
	Reason    string          `json:"reason,omitempty"`
	Cost      *int            `json:"cost,omitempty"`
	Tokens    *api.Tokens     `json:"tokens,omitempty"`
}

func partInfo(m *engine.Message, part *engine.Part) any {
	if written(part) != nil {
		return writtenInfo(m, part)
	}
	info := answerPart{ID: part.ID, SessionID: m.Session.ID, MessageID: m.ID, Type: part.Kind}
	switch part.Kind {
	case engine.Text, engine.Reasoning:
		// Deltas are not stored: a part is empty until it ends.
		info.Text, info.Time = new(""), &partTime{part.Started.UnixMilli(), engine.Millis(part.Ended)}
		if !part.Ended.IsZero() {
			info.Text = &part.Text
		}
	case engine.Tool:
		info.CallID, info.Tool, info.State = part.CallID, part.Tool, stateOfCall(part)
	case stepFinish:
		info.Reason, info.Cost, info.Tokens = m.Finish, new(0), new(stepTokens(m))
	}
	return info
}

// writtenInfo is a part as it was written, with its ids.
func writtenInfo(m *engine.Message, part *engine.Part) inputPart {
	info := maps.Clone(written(part))
	info["id"], info["messageID"] = api.JSON(part.ID), api.JSON(m.ID)
	if info["sessionID"] == nil { // A part that came through another session says so.
		info["sessionID"] = api.JSON(m.Session.ID)
	}
	return info
}
