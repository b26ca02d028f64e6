package v2

import (
	"encoding/json"
	"net/http"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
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
	request.Tools = s.Offer(builtinTools)
	if err := editContext(s.Turn, request); err != nil {
		return err
	}
	return requestHook(s.Turn)
}

// Answering implements [engine.Dialect].
func (d *Dialect) Answering(s *engine.Step) {
	if s.Answered && len(s.Message.Parts) == 0 {
		responseHook(s.Turn, http.StatusOK)
	}
	if d.Message(s.Message.ID) == nil {
		d.Append(s.Message)
	}
	detailOf(s.Message).retry = nil
	d.emit(s.Session, "session.step.started", struct {
		aboutStep
		Agent   string        `json:"agent"`
		Model   *api.ModelRef `json:"model"`
		Started int64         `json:"started"`
	}{stepOf(s), s.Agent, api.RefOf(s.Turn.Model), s.Message.Created.UnixMilli()})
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
		payload.Decision = decision{true, float64(delay.Milliseconds())}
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
	// Ordinal counts a step's texts and its reasonings apart.
	Ordinal int             `json:"ordinal"`
	Delta   string          `json:"delta,omitempty"`
	Text    *string         `json:"text,omitempty"`
	Native  json.RawMessage `json:"native,omitempty"`
}

func streamOf(s *engine.Step, part *engine.Part) streamData {
	data := streamData{aboutStep: stepOf(s)}
	for _, earlier := range s.Message.Parts {
		if earlier == part {
			break
		}
		if earlier.Kind == part.Kind {
			data.Ordinal++
		}
	}
	return data
}

func (d *Dialect) emitEdge(s *engine.Step, part *engine.Part, edge string, text *string) {
	data := streamOf(s, part)
	if data.Text = text; part.Kind == engine.Reasoning {
		data.Native = reasoningNative
	}
	d.emit(s.Session, "session."+string(part.Kind)+"."+edge, data)
}

// SwitchPart implements [engine.Dialect]. Text starts before the reasoning ahead of it ends.
func (d *Dialect) SwitchPart(s *engine.Step, ended, started *engine.Part) {
	if started != nil && started.Kind != engine.Tool {
		d.emitEdge(s, started, "started", nil)
	}
	if ended != nil {
		d.emitEdge(s, ended, "ended", &ended.Text)
	}
	if started != nil && started.Kind == engine.Tool {
		d.emitCall(s, started)
	}
}

// Delta implements [engine.Dialect].
func (d *Dialect) Delta(s *engine.Step, part *engine.Part, text string) {
	data := streamOf(s, part)
	data.Delta = text
	d.emit(s.Session, "session."+string(part.Kind)+".delta", data)
}

// Streamed implements [engine.Dialect].
func (d *Dialect) Streamed(s *engine.Step) { d.emit(s.Session, "session.step.streamed", stepOf(s)) }

// StepEnded implements [engine.Dialect].
func (d *Dialect) StepEnded(s *engine.Step) {
	m := s.Message
	if d.Message(m.ID) == nil {
		if !s.Err.Interrupted() {
			return
		}
		d.Answering(s)
	}
	if s.Answered && m.Streamed.IsZero() {
		if s.Open != nil {
			s.Open.Ended = time.Now()
			d.SwitchPart(s, s.Open, nil)
		}
		m.Streamed = time.Now()
		d.Streamed(s)
	}
	for _, call := range m.Parts {
		if call.Kind == engine.Tool && call.Ended.IsZero() {
			d.settleCall(s, call, &engine.Error{Kind: engine.Aborted, Message: "Tool execution interrupted"})
		}
	}
	s.Complete()
	s.Session.Updated, detailOf(m).retry = m.Completed, nil
	d.emitStepEnd(s)
}

func (d *Dialect) emitStepEnd(s *engine.Step) {
	m := s.Message
	if m.Err = s.Err; describeError(m.Err) != nil && describeError(m.Err).Type == "aborted" {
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
	d.emit(s, "session.usage.updated", struct {
		about
		Cost   int        `json:"cost"`
		Tokens api.Tokens `json:"tokens"`
	}{about{s.ID}, 0, api.TokensOf(s.Tokens)})
}
