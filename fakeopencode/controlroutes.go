package fakeopencode

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
)

const controlPrefix = "/_fake/"

// The bodies of the control routes that are no type of package control.
type (
	idBody struct {
		ID int `json:"id"`
	}
	releaseBody struct {
		ID      int             `json:"id"`
		Verdict control.Verdict `json:"verdict,omitempty"`
	}
	healBody struct {
		Name control.FaultName `json:"name,omitempty"`
	}
	sessionBody struct {
		Session string `json:"session"`
	}
	errorBody struct {
		Error string `json:"error"`
	}
)

// A controlRoute returns the JSON of its answer, or nil for none.
type controlRoute func(s *Server, r *http.Request, body []byte) (any, error)

var controlRoutes = map[string]controlRoute{
	"POST script": func(s *Server, r *http.Request, body []byte) (any, error) {
		loaded, err := script.Parse("script", body)
		if err != nil {
			return nil, err
		}
		return nil, s.Load(r.Context(), loaded)
	},
	"POST hold": withBody(func(ctx context.Context, s *Server, gate control.Gate) (any, error) {
		id, err := s.Hold(ctx, gate)
		return idBody{id}, err
	}),
	"POST open": withBody(func(ctx context.Context, s *Server, gate idBody) (any, error) {
		return nil, s.Open(ctx, gate.ID)
	}),
	"GET parked": func(s *Server, r *http.Request, _ []byte) (any, error) { return s.Parked(r.Context()) },
	"POST wait": withBody(func(ctx context.Context, s *Server, match control.Match) (any, error) {
		return s.Wait(ctx, match)
	}),
	"POST release": withBody(func(ctx context.Context, s *Server, parked releaseBody) (any, error) {
		return nil, s.Release(ctx, parked.ID, parked.Verdict)
	}),
	"POST inject": withBody(func(ctx context.Context, s *Server, fault control.Fault) (any, error) {
		return nil, s.Inject(ctx, fault)
	}),
	"POST heal": withBody(func(ctx context.Context, s *Server, fault healBody) (any, error) {
		return nil, s.Heal(ctx, fault.Name)
	}),
	"POST replay-end": withBody(func(ctx context.Context, s *Server, of sessionBody) (any, error) {
		return nil, s.ReplayEnd(ctx, of.Session)
	}),
	"GET journal": func(s *Server, r *http.Request, _ []byte) (any, error) {
		after, err := afterOf(r)
		if err != nil {
			return nil, err
		}
		entries, err := s.Journal(r.Context(), after)
		return append([]control.Entry{}, entries...), err
	},
	"GET follow": func(s *Server, r *http.Request, _ []byte) (any, error) {
		after, err := afterOf(r)
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.streamJournal(w, r, after) }), err
	},
	"POST reset": func(s *Server, r *http.Request, _ []byte) (any, error) { return nil, s.Reset(r.Context()) },
}

// withBody decodes a route's body strictly. No body is an empty object.
func withBody[T any](serve func(context.Context, *Server, T) (any, error)) controlRoute {
	return func(s *Server, r *http.Request, body []byte) (any, error) {
		var value T
		decoder := json.NewDecoder(bytes.NewReader(body))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&value); err != nil && !errors.Is(err, io.EOF) {
			return nil, fmt.Errorf("the body: %w", err)
		}
		return serve(r.Context(), s, value)
	}
}

func afterOf(r *http.Request) (int, error) {
	text := cmp.Or(r.URL.Query().Get("after"), "0")
	after, err := strconv.Atoi(text)
	if err != nil {
		return 0, fmt.Errorf("after is %q, not a number", text)
	}
	return after, nil
}

// streamJournal writes one entry a line, for as long as the client reads.
func (s *Server) streamJournal(w http.ResponseWriter, r *http.Request, after int) {
	w.Header().Set("Content-Type", "application/x-ndjson")
	encoder, out := json.NewEncoder(w), http.NewResponseController(w)
	// A write fails only when the client has gone, which ends Follow too.
	_ = out.Flush()
	_ = s.Follow(r.Context(), after, func(entry control.Entry) { _, _ = encoder.Encode(entry), out.Flush() })
}

func (s *Server) withControlRoutes(dialect http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, isControl := strings.CutPrefix(r.URL.Path, controlPrefix)
		if !isControl {
			dialect.ServeHTTP(w, r)
			return
		}
		status, value := s.serveControl(w, r, r.Method+" "+name)
		if stream, ok := value.(http.HandlerFunc); ok {
			stream(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		if w.WriteHeader(status); value != nil {
			_ = json.NewEncoder(w).Encode(value) // The client has gone if this fails.
		}
	})
}

// fromLocalProgram tells a program on this machine from another machine and from a web
// page. A page that has pointed its own name at loopback sends no Origin, but that name.
func (s *Server) fromLocalProgram(r *http.Request) bool {
	if r.Header.Get("Origin") != "" {
		return false
	}
	address, err := netip.ParseAddrPort(s.listener.Addr().String())
	if err != nil {
		return true // What has no IP address is local.
	}
	host := (&url.URL{Host: r.Host}).Hostname()
	return address.Addr().IsLoopback() && (host == "localhost" || net.ParseIP(host).IsLoopback())
}

func (s *Server) serveControl(w http.ResponseWriter, r *http.Request, name string) (int, any) {
	route := controlRoutes[name]
	switch {
	case !s.credentials.Allow(r):
		return http.StatusUnauthorized, errorBody{"the control routes take the server's password"}
	case s.credentials.Password == "" && !s.fromLocalProgram(r):
		// A script runs commands, and any web page can post to a loopback port.
		return http.StatusForbidden, errorBody{"without a password, the control routes serve only on loopback, and no web page"}
	case route == nil:
		return http.StatusNotFound, errorBody{"there is no control route " + name}
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, api.MaxBodyBytes))
	if err != nil {
		return http.StatusRequestEntityTooLarge, errorBody{err.Error()}
	}
	value, err := route(s, r, body)
	switch {
	case err != nil:
		return http.StatusBadRequest, errorBody{err.Error()}
	case value == nil:
		return http.StatusNoContent, nil
	}
	return http.StatusOK, value
}
