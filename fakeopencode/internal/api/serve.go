package api

import (
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"strconv"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/director"
)

// A Dialect gives the answers that belong to no operation.
type Dialect interface {
	// Screen returns the answer to a request that is not to be handled: one without
	// credentials, or with no route that this version has. Otherwise it returns nil.
	Screen(call *Call) *Answer
	// Crashed is the answer to a handler's unexpected error.
	Crashed(err error) *Answer
}

// Serve returns the handler of one server.
func Serve[D Dialect](table *Table[D], dialect D, d *director.Director) http.Handler {
	return &server[D]{table, dialect, d}
}

type server[D Dialect] struct {
	table   *Table[D]
	dialect D
	*director.Director
}

func (s *server[D]) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	call, unread := s.read(w, r)
	s.Lock()
	defer s.Unlock()
	defer call.markAnswered()

	logged := call.Point
	logged.Text = r.Method + " " + r.URL.Path
	request := s.Record(control.Entry{Kind: control.KindRequest, Point: logged, Data: validJSON(call.Payload)})
	answer := s.dialect.Screen(call)
	switch {
	case answer != nil:
	case unread != nil:
		answer = refusal(http.StatusRequestEntityTooLarge, "PayloadTooLarge", unread.Error())
	case s.table.handlers[call.Point.Name] == nil:
		s.Record(control.Entry{Kind: control.KindUnmodelled, Point: logged, Request: request})
		answer = NotModelled(call.Point.Name)
	default:
		answer = s.stage(call)
	}
	if answer == nil {
		s.Unlocked(func() { hangUp(w) })
		return
	}
	body := answer.encode()
	s.Record(control.Entry{Kind: control.KindAnswer, Point: logged, Request: request, Status: answer.Status, Data: answer.journalled(body)})
	if answer.Stream != nil {
		// The header leaves with the first frame, so a client that has it is subscribed.
		maps.Copy(w.Header(), answer.Header)
		answer.Stream(w)
		return
	}
	s.Unlocked(func() { write(w, answer, body) })
}

func (s *server[D]) read(w http.ResponseWriter, r *http.Request) (*Call, error) {
	operation, vars := s.table.match(r)
	payload, err := readBody(w, r)
	call := &Call{Request: r, Vars: vars, Payload: payload, answered: make(chan struct{})}
	call.Point = control.Point{Session: vars["sessionID"], Name: operation, Alias: s.table.aliases[operation], Text: string(call.Payload)}
	return call, err
}

// stage runs the handler between the request's two gates. It returns nil if the
// request is to get no answer.
func (s *server[D]) stage(call *Call) *Answer {
	ctx, point := call.Context(), call.Point
	if s.Strikes(control.FailedRequest, point) {
		return s.judge(call, control.Fail, nil)
	}
	// A held request is on its way: it takes effect even if its client has given up.
	point.Stage = control.StageRequest
	if verdict := s.Pass(s.Life(), point); verdict != control.Pass {
		return s.judge(call, verdict, nil)
	}
	answer := s.handle(call)
	if call.before != nil {
		call.markAnswered()
		call.before(ctx)
	}
	if s.Strikes(control.UnansweredRequest, call.Point) {
		return s.judge(call, control.Drop, nil)
	}
	point.Stage = control.StageAnswer
	if catch, caught := s.Catches(point); caught {
		call.markAnswered()
		return s.judge(call, s.Park(ctx, catch, point), answer)
	}
	return answer
}

func (s *server[D]) judge(call *Call, verdict control.Verdict, answer *Answer) *Answer {
	switch verdict {
	case control.Pass:
		return answer
	case control.Fail:
		return s.dialect.Crashed(errors.New("a staged failure of " + call.Point.Name))
	case control.Drop:
		call.markAnswered()
		s.Await(call.Context(), nil)
	}
	return nil
}

func (s *server[D]) handle(call *Call) *Answer {
	value, err := s.table.handlers[call.Point.Name](s.dialect, call)
	if refused, ok := errors.AsType[*Answer](err); ok {
		return refused
	}
	if err != nil {
		return s.dialect.Crashed(err)
	}
	switch value := value.(type) {
	case nil:
		return &Answer{Status: http.StatusNoContent}
	case *Answer:
		return value
	default:
		// Encode now: the state may change while the answer is held.
		return &Answer{Status: http.StatusOK, Body: encoded(JSON(value))}
	}
}

// NotModelled is the answer for something that real OpenCode has and the fake lacks.
func NotModelled(name string) *Answer {
	return refusal(http.StatusNotImplemented, "NotModelled", "fakeopencode does not model "+name)
}

// refusal is an answer that real OpenCode never gives.
func refusal(status int, name, message string) *Answer {
	return &Answer{Status: status, Body: map[string]string{"name": name, "message": message}}
}

func validJSON(data []byte) json.RawMessage {
	if !json.Valid(data) {
		return nil
	}
	return data
}

// journalled is the body as the journal keeps it: JSON, and of a size worth keeping.
func (a *Answer) journalled(body []byte) json.RawMessage {
	const maxBytes = 64 << 10
	if _, isText := a.Body.(string); isText || len(body) > maxBytes {
		return nil
	}
	return body
}

func write(w http.ResponseWriter, answer *Answer, body []byte) {
	if len(body) > 0 {
		w.Header().Set("Content-Type", "application/json")
	}
	if answer.Status != http.StatusNoContent {
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	}
	maps.Copy(w.Header(), answer.Header)
	w.WriteHeader(answer.Status)
	// A client that has gone needs no answer.
	_, _ = w.Write(body)
	_ = http.NewResponseController(w).Flush()
}

// hangUp closes the connection without an answer. An in-process caller has none, and
// gets a 502.
func hangUp(w http.ResponseWriter) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	conn.Close()
}
