package v2

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/plugin"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
)

const (
	maxAttempts     = 11
	firstRetryDelay = 2 * time.Second
	maxRetryDelay   = 10 * time.Second
)

// aboutStep is the start of the data of a step's event.
type aboutStep struct {
	about
	AssistantMessageID string `json:"assistantMessageID"`
}

func stepOf(s *engine.Step) aboutStep { return aboutStep{about{s.Session.ID}, s.Message.ID} }

// StepStarted implements [engine.Dialect]. A step shows only once the provider answers.
func (d *Dialect) StepStarted(*engine.Step) {}

// Prepare implements [engine.Dialect].
func (d *Dialect) Prepare(s *engine.Step, request *script.Request) error {
	furnish(s.Turn, request)
	if err := editContext(s.Turn, contextHook, request); err != nil {
		return err
	}
	return requestHook(s.Turn)
}

// furnish gives a model call the session's instructions and its tools, with execute last.
func furnish(t *engine.Turn, request *script.Request) {
	request.System = append(request.System, stateOf(t.Session).instructions.system...)
	request.Tools = t.Offer(builtinTools)
	if at := slices.IndexFunc(request.Tools, func(tool script.Tool) bool { return tool.Name == "execute" }); at >= 0 {
		execute := request.Tools[at]
		request.Tools = append(slices.Delete(request.Tools, at, at+1), execute)
		request.System = append(request.System, codeModeCatalog(t.Instance.Tools())...)
	}
}

// codeModeCatalog tells the model of the tools that only execute reaches, if there are any.
func codeModeCatalog(tools []plugin.Tool) []string {
	var rows []string
	for _, tool := range tools {
		if tool.Unlisted && tool.Execute != nil {
			rows = append(rows, fmt.Sprintf("- tools.%s(input) // %s", cmp.Or(tool.Path, tool.Name), tool.Description))
		}
	}
	if rows == nil {
		return nil
	}
	return []string{"# Code Mode\n\nCode that execute runs can call these tools:\n" + strings.Join(rows, "\n")}
}

// Answering implements [engine.Dialect].
func (d *Dialect) Answering(s *engine.Step) {
	if s.Answered && len(s.Message.Parts) == 0 {
		responseHook(s.Turn, http.StatusOK)
	}
	s.Session.Updated, detailOf(s.Message).retry = time.Now(), nil
	d.emit(s.Session, "session.step.started", struct {
		aboutStep
		Agent   string        `json:"agent"`
		Model   *api.ModelRef `json:"model"`
		Started int64         `json:"started"`
	}{stepOf(s), s.Agent, api.RefOf(s.Model), s.Message.Created.UnixMilli()})
	if d.Message(s.Message.ID) == nil {
		d.file(s.Message)
	}
}

type decision struct {
	Retry bool    `json:"retry"`
	Delay float64 `json:"delay,omitempty"`
}

// Retry implements [engine.Dialect]. A plugin may change the decision, but not the limit.
func (d *Dialect) Retry(s *engine.Step, failure *engine.Error) (time.Duration, bool) {
	responseHook(s.Turn, failure.Failure.Status)
	payload := struct {
		aboutCall
		Error    *structuredError `json:"error"`
		Attempt  int              `json:"attempt"`
		Decision decision         `json:"decision"`
	}{callOf(s.Turn), describeError(failure), s.Attempt + 1, decision{}}
	if s.MayRetry(failure, maxAttempts) {
		delay := min(firstRetryDelay<<(min(s.Attempt, maxAttempts)-1), maxRetryDelay)
		payload.Decision = decision{true, float64(max(delay, failure.Failure.RetryDelay()).Milliseconds())}
	}
	if s.Attempt < maxAttempts && turnHook(s.Turn, "session.retry", &payload) != nil {
		payload.Decision.Retry = false
	}
	d.Answering(s)
	if !payload.Decision.Retry {
		return 0, false
	}
	delay := time.Duration(payload.Decision.Delay * float64(time.Millisecond))
	retry := &retryInfo{s.Attempt + 1, time.Now().Add(delay).UnixMilli(), describeError(failure)}
	detailOf(s.Message).retry = retry
	d.emit(s.Session, "session.retry.scheduled", joined(stepOf(s), retry))
	return delay, true
}

type streamData struct {
	aboutStep
	// Ordinal is always 0: a step has at most one text and one reasoning.
	Ordinal int             `json:"ordinal"`
	Delta   string          `json:"delta,omitempty"`
	Text    *string         `json:"text,omitempty"`
	Native  json.RawMessage `json:"native,omitempty"`
}

func (d *Dialect) emitEdge(s *engine.Step, part *engine.Part, edge string, text *string) {
	data := streamData{aboutStep: stepOf(s), Text: text}
	if part.Kind == engine.Reasoning {
		data.Native = reasoningNative
	}
	d.emit(s.Session, "session."+string(part.Kind)+"."+edge, data)
}

// SwitchPart implements [engine.Dialect].
func (d *Dialect) SwitchPart(s *engine.Step, _, started *engine.Part) {
	d.Stalled(s)
	if started.Kind == engine.Tool {
		d.emitTool(s, started, "input.started", callData{Name: started.Tool})
	} else {
		d.emitEdge(s, started, "started", nil)
	}
}

// Delta implements [engine.Dialect]. Text is merged until something else happens.
func (d *Dialect) Delta(s *engine.Step, part *engine.Part, text string) {
	if part.Kind == engine.Text {
		detailOf(s.Message).unsent += text
	} else {
		d.emit(s.Session, "session.reasoning.delta", streamData{aboutStep: stepOf(s), Delta: text})
	}
}

// Stalled implements [engine.Dialect].
func (d *Dialect) Stalled(s *engine.Step) {
	if state := detailOf(s.Message); state.unsent != "" {
		d.emit(s.Session, "session.text.delta", streamData{aboutStep: stepOf(s), Delta: state.unsent})
		state.unsent = ""
	}
}

// Streamed implements [engine.Dialect]. The reasoning ends first, and the text last.
func (d *Dialect) Streamed(s *engine.Step) {
	if part := s.Message.Part(engine.Reasoning); part != nil {
		part.Ended = time.Now()
		d.emitEdge(s, part, "ended", &part.Text)
	}
	for _, call := range s.Message.Parts {
		if call.Kind == engine.Tool {
			d.emitCall(s, call)
		}
	}
	if part := s.Message.Part(engine.Text); part != nil {
		d.Stalled(s)
		part.Ended = time.Now()
		d.emitEdge(s, part, "ended", &part.Text)
	}
	d.emit(s.Session, "session.step.streamed", stepOf(s))
	for _, call := range s.Message.Parts {
		if call.Kind == engine.Tool && s.Message.Finish == engine.FinishLength {
			d.settleCall(s, call, &engine.Error{Kind: "tool.input-incomplete", Message: "The tool call was cut off at the output token limit."})
		}
	}
}

// StepEnded implements [engine.Dialect]. A step that is interrupted between two attempts
// stays open for good.
func (d *Dialect) StepEnded(s *engine.Step) {
	m := s.Message
	detailOf(m).retry = nil
	if unseen := d.Message(m.ID) == nil; s.Retrying || (unseen && !s.Err.Interrupted()) {
		return
	} else if unseen {
		d.Answering(s)
	}
	if s.Answered && m.Streamed.IsZero() {
		m.Streamed = time.Now()
		d.Streamed(s)
	}
	m.Err = s.Err
	for _, call := range m.Parts {
		if call.Kind == engine.Tool && call.Ended.IsZero() {
			d.settleCall(s, call, interruption(call))
		}
		if call.Err != nil && call.Err.Kind == locationClosed {
			m.Err = call.Err
		}
	}
	s.Complete()
	s.Session.Updated = m.Completed
	d.emitStepEnd(s)
}

func interruption(call *engine.Part) *engine.Error {
	err := &engine.Error{Kind: engine.Aborted, Message: "Tool execution interrupted"}
	if progress, _ := call.Detail.(map[string]any); call.Tool == "subagent" && progress != nil {
		err.Message += fmt.Sprintf(" (sessionID: %s)", progress["sessionID"])
	}
	return err
}

func (d *Dialect) emitStepEnd(s *engine.Step) {
	m := s.Message
	if m.Err != nil && describeError(m.Err).Type == "aborted" {
		m.Err = &engine.Error{Kind: engine.Aborted, Message: "Step interrupted"}
	}
	kind, finish := "session.step.ended", m.Finish
	if m.Err != nil {
		kind, finish = "session.step.failed", ""
	}
	d.emit(s.Session, kind, struct {
		aboutStep
		Finish string           `json:"finish,omitempty"`
		Error  *structuredError `json:"error,omitempty"`
		usage
	}{stepOf(s), finish, describeError(m.Err), usageOf(m)})
	if m.Finish != "" {
		d.emitUsage(s.Session)
	}
}

func (d *Dialect) emitUsage(s *engine.Session) {
	d.tell(s, outside, "session.usage.updated", usage{Tokens: new(api.TokensOf(s.Tokens)), Cost: new(0)})
}

// charge counts a model call that is no step. It takes a position that no event shows.
func (d *Dialect) charge(s *engine.Session, tokens engine.Tokens) {
	stateOf(s).nextSeq++
	s.Tokens.Input += tokens.Input
	s.Tokens.Output += tokens.Output
	d.emitUsage(s)
}
