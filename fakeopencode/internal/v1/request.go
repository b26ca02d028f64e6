package v1

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
)

// errBareBadRequest is the 400 of the routes that check a request by hand.
var errBareBadRequest = &api.Answer{Status: http.StatusBadRequest, Body: json.RawMessage(`{"_tag":"BadRequest"}`)}

// badRequest refuses a request whose Payload, Query or Params do not fit.
func badRequest(kind, message string) error {
	return &api.Answer{Status: http.StatusBadRequest, Body: namedError{"BadRequest", errorData{Message: message, Kind: kind}}}
}

func badField(kind, name, expected, got string) error {
	return badRequest(kind, fmt.Sprintf("Expected %s, got %s\n  at [%q]", expected, got, name))
}

// checkIDs refuses a path with an id of the wrong kind. For a session's id, that is
// the generic 500.
func checkIDs(call *api.Call) error {
	if id, named := call.Vars["sessionID"]; named && !strings.HasPrefix(id, "ses") {
		return fmt.Errorf("the session id %q does not start with ses", id)
	}
	request := "per"
	if strings.Contains(call.Point.Name, "question") {
		request = "que"
	}
	for _, rule := range [][2]string{{"messageID", "msg"}, {"partID", "prt"}, {"permissionID", "per"}, {"requestID", request}} {
		if id, named := call.Vars[rule[0]]; named && !strings.HasPrefix(id, rule[1]) {
			return badField("Params", rule[0], fmt.Sprintf("a string starting with %q", rule[1]), strconv.Quote(id))
		}
	}
	return nil
}

// body decodes a request's body. Broken JSON is the generic 500.
func body[T any](call *api.Call) (value T, err error) {
	if err := call.CheckContentType(); err != nil {
		return value, err
	}
	if len(call.Payload) == 0 {
		return value, badRequest("Payload", "Expected object, got undefined")
	}
	err = shape.Decode(call.Payload, &value)
	if mismatch, ok := errors.AsType[*shape.Mismatch](err); ok {
		err = badRequest("Payload", mismatch.WithValue())
	}
	return value, err
}

// optionalBody decodes a body that may be left out. It does not say what is wrong.
func optionalBody[T any](call *api.Call) (value T, err error) {
	if len(bytes.TrimSpace(call.Payload)) > 0 && shape.Decode(call.Payload, &value) != nil {
		return value, errBareBadRequest
	}
	return value, nil
}

// queryChoice is a parameter with a few possible values, or "" if it is absent.
func queryChoice(call *api.Call, name string, choices ...string) (string, error) {
	query := call.URL.Query()
	if value := query.Get(name); query.Has(name) && !slices.Contains(choices, value) {
		return "", badField("Query", name, `"`+strings.Join(choices, `" | "`)+`"`, strconv.Quote(value))
	}
	return query.Get(name), nil
}

func queryFlag(call *api.Call, name string) (bool, error) {
	value, err := queryChoice(call, name, "true", "false")
	return value == "true", err
}

// queryNumber reads a parameter as JavaScript does: what is no number is NaN.
func queryNumber(call *api.Call, name string, absent float64) float64 {
	query := call.URL.Query()
	if !query.Has(name) {
		return absent
	}
	number, err := strconv.ParseFloat(cmp.Or(query.Get(name), "0"), 64)
	if err != nil {
		return math.NaN()
	}
	return number
}

// queryCount is a parameter that must be a whole number from 0, or 0 if it is absent.
func queryCount(call *api.Call, name string) (int, error) {
	switch number := queryNumber(call, name, 0); {
	case number != math.Trunc(number):
		return 0, badField("Query", name, "an integer", fmt.Sprint(number))
	case number < 0:
		return 0, badField("Query", name, "a value greater than or equal to 0", fmt.Sprint(number))
	default:
		return int(min(number, math.MaxInt32)), nil
	}
}
