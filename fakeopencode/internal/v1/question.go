package v1

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
)

type question struct {
	Question string `json:"question"`
	Header   string `json:"header"`
	Options  []struct {
		Label       string `json:"label"`
		Description string `json:"description"`
	} `json:"options"`
	Multiple *bool `json:"multiple,omitempty"`
}

// A questionRequest is a call of the question tool that waits for the user.
type questionRequest struct {
	ID        string     `json:"id"`
	SessionID string     `json:"sessionID"`
	Questions []question `json:"questions"`
	Tool      askingCall `json:"tool"`

	session *engine.Session
	// answers holds the labels chosen for each question, and stays nil if the user declines.
	answers [][]string
	settled chan struct{}
}

type questionArgs struct {
	Questions []question `json:"questions"`
}

func (d *Dialect) ask(s *engine.Step, call *engine.Part, args questionArgs) error {
	request := &questionRequest{
		ID: d.IDs.Ascending("que"), SessionID: s.Session.ID, Questions: args.Questions, Tool: askingCall{s.Message.ID, call.CallID},
		session: s.Session, settled: make(chan struct{}),
	}
	d.questions = append(d.questions, request)
	d.Publish(s.Session, d.event(s.Session.Directory, "question.asked", request))
	if !d.Await(s.Ctx, request.settled) {
		return context.Canceled
	}
	if request.answers == nil {
		return &engine.Error{Kind: engine.Rejected, Message: "The user dismissed this question"}
	}
	told := make([]string, len(args.Questions))
	for i, q := range args.Questions {
		var labels []string
		if i < len(request.answers) {
			labels = request.answers[i]
		}
		told[i] = fmt.Sprintf(`"%s"="%s"`, q.Question, cmp.Or(strings.Join(labels, ", "), "Unanswered"))
	}
	if call.Title = fmt.Sprintf("Asked %d question", len(told)); len(told) > 1 {
		call.Title += "s"
	}
	call.Text = "User has answered your questions: " + strings.Join(told, ", ") + ". You can now continue with the user's answers in mind."
	call.Metadata = map[string]any{"answers": request.answers, "truncated": false}
	return nil
}

func (d *Dialect) questionsIn(in *engine.Instance) []*questionRequest {
	return slices.DeleteFunc(append([]*questionRequest{}, d.questions...), func(request *questionRequest) bool {
		return request.session.Directory != in.Directory || d.Session(request.SessionID) == nil
	})
}

func (d *Dialect) listQuestions(_ *api.Call, in *engine.Instance) (any, error) {
	return d.questionsIn(in), nil
}

type questionReply struct {
	Answers [][]string `json:"answers"`
}

func (d *Dialect) replyQuestion(call *api.Call, in *engine.Instance, sent questionReply) (any, error) {
	return d.settleQuestion(in, call.Vars["requestID"], "question.replied", sent.Answers)
}

func (d *Dialect) rejectQuestion(call *api.Call, in *engine.Instance) (any, error) {
	return d.settleQuestion(in, call.Vars["requestID"], "question.rejected", nil)
}

func (d *Dialect) settleQuestion(in *engine.Instance, id, event string, answers [][]string) (any, error) {
	for _, request := range d.questionsIn(in) {
		if request.ID == id {
			d.questions = slices.DeleteFunc(d.questions, func(other *questionRequest) bool { return other == request })
			d.emit(request.session, event, properties{RequestID: id, Answers: answers})
			request.answers = answers
			close(request.settled)
			return true, nil
		}
	}
	return nil, requestNotFound("Question", id)
}

type todo struct {
	Content  string `json:"content"`
	Status   string `json:"status"`
	Priority string `json:"priority"`
}

type todoArgs struct {
	Todos []todo `json:"todos"`
}

func (d *Dialect) writeTodos(s *engine.Step, call *engine.Part, args todoArgs) error {
	if err := d.permit(s, call, "*", nil); err != nil {
		return err
	}
	stateOf(s.Session).todos = args.Todos
	d.emit(s.Session, "todo.updated", properties{Todos: args.Todos})
	open := slices.DeleteFunc(slices.Clone(args.Todos), func(item todo) bool { return item.Status == "completed" })
	output, err := json.MarshalIndent(args.Todos, "", "  ")
	call.Title, call.Text = fmt.Sprintf("%d todos", len(open)), string(output)
	call.Metadata = map[string]any{"todos": args.Todos, "truncated": false}
	return err
}

func (d *Dialect) listTodos(_ *api.Call, s *engine.Session) (any, error) {
	return append([]todo{}, stateOf(s).todos...), nil
}
