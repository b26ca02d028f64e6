package rig

import (
	"io"
	"net"
	"net/http"
	"path/filepath"
	"time"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

// ControlToken is the token of a seat that has a control socket.
const ControlToken = "planted-control-token"

const shutdownRequest = `{"token":"` + ControlToken + `","op":"shutdown"}` + "\n"

// UseControl gives the seat a control socket from its next start on, and returns its path.
func (s *Seat) UseControl() string {
	path := filepath.Join(s.Dir, "ctl.sock")
	s.Env["COTAL_CONTROL_SOCKET"], s.Env["COTAL_CONTROL_TOKEN"] = path, ControlToken
	return path
}

// Tell writes to the control socket, and returns all that comes back before the seat closes it.
func (s *Seat) Tell(text string) string {
	w := s.world
	conn, err := w.Network.Dial(w.ctx, "unix", s.Env["COTAL_CONTROL_SOCKET"])
	if err != nil {
		Fail("Expected the seat to listen on its control socket, but: %v", err)
	}
	defer conn.Close()
	deadline := time.Now().Add(w.Patience)
	check(conn.SetDeadline(deadline))
	// A seat may close the socket on what it has read so far, which fails the write or the read.
	_, _ = io.WriteString(conn, text)
	answer, _ := io.ReadAll(conn)
	if !time.Now().Before(deadline) {
		Fail("Expected the seat to close a control connection within %s", w.Patience)
	}
	w.Settle()
	return string(answer)
}

// ShutDown begins a stop through the control socket, and returns the seat's answer.
func (s *Seat) ShutDown() string {
	s.world.Record(history.Entry{Kind: history.StopBegan, Seat: s.Name, Detail: "control"})
	return s.Tell(shutdownRequest)
}

// Leave begins a clean stop as a manager does, and does not wait: through the
// control socket if the seat was offered one and listens there, and else by SIGTERM.
func (s *Seat) Leave() {
	w, socket := s.world, s.Env["COTAL_CONTROL_SOCKET"]
	w.calm()
	var conn net.Conn
	listens := socket != "" && w.Watch(w.Lag, func() bool {
		var err error
		conn, err = w.Network.Dial(w.ctx, "unix", socket)
		return err == nil
	})
	if !listens {
		s.Terminate()
		return
	}
	w.Record(history.Entry{Kind: history.StopBegan, Seat: s.Name, Detail: "control"})
	w.Defer(func() { _ = conn.Close() })
	w.Go(func() {
		_, _ = io.WriteString(conn, shutdownRequest) // a seat that does not stop shows that by itself
		_, _ = io.Copy(io.Discard, conn)
	})
	w.Settle()
}

// Dispose has the host unload its plugins, and does not wait. On 1.x that begins a
// stop; on 2.x it is a reload, which the seat may survive. Its result is that of [Host.Begin].
func (h *Host) Dispose() (over func() bool) {
	entry := history.Entry{Kind: history.StopBegan, Seat: h.seat.Name, Detail: "dispose"}
	if h.seat.Line == 2 {
		entry.Kind, entry.Detail = history.Note, "the host reloads its location"
	}
	h.world.Record(entry)
	return h.Begin(http.MethodPost, h.OnLine("/instance/dispose", "/api/location/reload"), nil)
}
