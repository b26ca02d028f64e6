package v2

import (
	"cmp"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
)

// A query reads a request's parameters. A missing one is the zero value, and err is the
// refusal of the first that does not fit.
type query struct {
	url.Values
	err error
}

func queryOf(call *api.Call) *query { return &query{Values: call.URL.Query()} }

func (q *query) expect(name string, met bool, format string, args ...any) {
	if len(q.Values[name]) > 1 && name != "types" {
		met, format, args = false, "string | undefined", nil
	}
	if q.Has(name) && !met && q.err == nil {
		q.err = invalid("Query", fmt.Sprintf("Expected %s\n  at [%q]", fmt.Sprintf(format, args...), name))
	}
}

func alternatives(values []string) string { return `"` + strings.Join(values, `" | "`) + `"` }

func (q *query) enum(name string, values ...string) string {
	q.expect(name, slices.Contains(values, q.Get(name)), "%s", alternatives(values))
	return q.Get(name)
}

func (q *query) flag(name string) bool { return q.enum(name, "true", "false") == "true" }

func (q *query) id(name, prefix string) {
	q.expect(name, strings.HasPrefix(q.Get(name), prefix), "a string starting with %q", prefix)
}

func (q *query) integer(name string) int {
	number, err := strconv.ParseFloat(cmp.Or(q.Get(name), "0"), 64)
	q.expect(name, err == nil && number == math.Trunc(number) && math.Abs(number) < 1<<53, "an integer")
	return int(number)
}

func (q *query) atLeast(name string, least int) int {
	number := q.integer(name)
	q.expect(name, number >= least, "a value greater than or equal to %d", least)
	return number
}
