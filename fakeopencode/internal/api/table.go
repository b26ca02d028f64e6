// Package api is the HTTP plumbing that both dialects share: the route table, the
// journal and the gates around each request, and event streams.
package api

import (
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync"

	"github.com/gorilla/mux"
)

// A Handler serves one operation of the dialect D, holding the engine's lock. It
// returns a value to send as JSON, nil for 204, or an [*Answer]. An error that is no
// Answer is the dialect's generic 500.
type Handler[D any] func(dialect D, call *Call) (any, error)

// A Route is an operation of real OpenCode.
type Route struct {
	Method, Path, Operation string
	// Modelled is false for an operation that answers 501.
	Modelled bool
}

// A Table holds the routes of one line, and is shared by all its servers.
type Table[D any] struct {
	Routes   []Route
	handlers map[string]Handler[D]
	aliases  map[string]string
	routers  map[routerKey]func() *mux.Router
}

// Compiling every route's pattern would take most of the fake's start-up, so routes
// are grouped, and a group is compiled by the first request that needs it.
type routerKey struct {
	method   string
	modelled bool
}

// NewTable joins a list of "METHOD /path operation" lines, which may go on, with the
// handlers and the aliases of the modelled operations. It panics on a handler that has no line.
func NewTable[D any](list string, handlers map[string]Handler[D], aliases map[string]string) *Table[D] {
	t := &Table[D]{handlers: handlers, aliases: aliases, routers: map[routerKey]func() *mux.Router{}}
	listed := map[string]bool{}
	for line := range strings.Lines(list) {
		fields := strings.Fields(line)
		route := Route{Method: fields[0], Path: fields[1], Operation: fields[2], Modelled: handlers[fields[2]] != nil}
		t.Routes = append(t.Routes, route)
		listed[route.Operation] = true
		key := routerKey{route.Method, route.Modelled}
		t.routers[key] = sync.OnceValue(func() *mux.Router { return t.compile(key) })
	}
	for operation := range handlers {
		if !listed[operation] {
			panic("OpenCode has no operation " + operation)
		}
	}
	return t
}

func (t *Table[D]) compile(key routerKey) *mux.Router {
	router := mux.NewRouter()
	for _, route := range t.Routes {
		if key == (routerKey{route.Method, route.Modelled}) {
			// Most routes differ in their literal end, which is far cheaper to compare than a pattern.
			end := route.Path[strings.LastIndexAny(route.Path, "}*")+1:]
			endsAlike := func(r *http.Request, _ *mux.RouteMatch) bool { return strings.HasSuffix(r.URL.Path, end) }
			router.MatcherFunc(endsAlike).Path(strings.Replace(route.Path, "*", "{rest:.*}", 1)).Name(route.Operation)
		}
	}
	return router
}

// RoutedPath is a request's path as OpenCode's router reads it. It ignores a trailing or
// a doubled slash, and keeps an escaped one inside its variable.
func RoutedPath(r *http.Request) string { return path.Clean(r.URL.EscapedPath()) }

// match returns the request's operation and path variables, or "" for no route.
func (t *Table[D]) match(r *http.Request) (string, map[string]string) {
	routed, method := &http.Request{URL: &url.URL{Path: RoutedPath(r)}}, r.Method
	if method == http.MethodHead {
		method = http.MethodGet
	}
	for _, modelled := range []bool{true, false} {
		var match mux.RouteMatch
		if router := t.routers[routerKey{method, modelled}]; router != nil && router().Match(routed, &match) {
			for name, escaped := range match.Vars {
				match.Vars[name], _ = url.PathUnescape(escaped) // EscapedPath gives only valid escapes.
			}
			return match.Route.GetName(), match.Vars
		}
	}
	return "", nil
}
