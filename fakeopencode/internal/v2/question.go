package v2

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
)

type question struct {
	Question string `json:"question"`
	Header   string `json:"header"`
	Options  []struct {
		Label       string `json:"label"`
		Description string `json:"description"`
	} `json:"options"`
	Multiple bool `json:"multiple,omitempty"`
}

func (q question) field(key string) formField {
	field := formField{Key: key, Type: "string", Title: q.Header, Description: q.Question, Custom: new(true), Options: []formOption{}}
	if q.Multiple {
		field.Type = "multiselect"
	}
	for _, option := range q.Options {
		field.Options = append(field.Options, formOption{option.Label, option.Label, option.Description})
	}
	return field
}

type questionInput struct {
	Questions []question `json:"questions"`
}

// questionTool asks the user with a form. Dismissing it without a message ends the turn.
func (d *Dialect) questionTool(s *engine.Step, call *engine.Part, input questionInput) error {
	if len(input.Questions) == 0 {
		return badArguments(call.Tool, call.Input, problem("questions", "Expected a value with a length of at least 1"))
	}
	asked := formBody{Title: "Questions", Metadata: shape.Object{
		"kind": api.JSON("question"), "tool": api.JSON(map[string]string{"messageID": s.Message.ID, "id": call.CallID}),
	}}
	for i, q := range input.Questions {
		asked.Fields = append(asked.Fields, q.field(fmt.Sprint("q", i)))
	}
	f := d.openForm(s.Instance, s.Session.ID, asked)
	d.Await(s.Ctx, f.settled)
	switch d.cancelForm(f, nil); {
	case f.state.Message != nil:
		return misuse("%s", *f.state.Message)
	case f.state.Answer == nil:
		return &engine.Error{Kind: engine.Rejected, Message: "The user dismissed this question"}
	}
	var answers [][]string
	var pairs []string
	for i, field := range asked.Fields {
		answers = append(answers, choices(f.state.Answer[field.Key]))
		pairs = append(pairs, fmt.Sprintf(`"%s"="%s"`, field.Description, cmp.Or(strings.Join(answers[i], ", "), "Unanswered")))
	}
	call.Text = "User has answered your questions: " + strings.Join(pairs, ", ") + ". You can now continue with the user's answers in mind."
	call.Metadata = map[string]any{"answers": answers, "truncated": false}
	return nil
}
