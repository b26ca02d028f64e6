package seat

import (
	"bufio"
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"time"
)

const (
	controlTimeout = 5 * time.Second
	controlLimit   = 1 << 20
)

type controlAnswer struct {
	OK    bool   `json:"ok"`
	Error string `json:"error,omitempty"`
}

// openControl opens the socket on which a manager asks for a stop, if there is to be one.
func (s *Seat) openControl() error {
	path := s.Settings.Control.Socket
	if path == "" {
		return nil
	}
	listener, err := s.Listen("unix", path)
	if err != nil && s.removeDeadSocket(path) {
		listener, err = s.Listen("unix", path)
	}
	if err != nil {
		return fmt.Errorf("COTAL_CONTROL_SOCKET: %w", err)
	}
	s.Go(func(ctx context.Context) {
		<-ctx.Done()
		listener.Close()
	})
	s.Go(func(context.Context) {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			s.Go(func(ctx context.Context) { s.serveControl(ctx, conn) })
		}
	})
	return nil
}

// removeDeadSocket clears what a killed seat has left, and nothing else.
func (s *Seat) removeDeadSocket(path string) bool {
	if info, err := os.Lstat(path); err != nil || info.Mode().Type() != fs.ModeSocket {
		return false
	}
	if conn, err := s.Dial(s.ending, "unix", path); err == nil {
		conn.Close()
		return false
	}
	return os.Remove(path) == nil
}

// serveControl takes one line. Whoever lacks the token learns nothing.
func (s *Seat) serveControl(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	if conn.SetDeadline(time.Now().Add(controlTimeout)) != nil {
		return
	}
	keepOpen := context.AfterFunc(ctx, func() { conn.Close() })
	line, err := bufio.NewReader(io.LimitReader(conn, controlLimit)).ReadBytes('\n')
	keepOpen()
	if err != nil && !errors.Is(err, io.EOF) {
		return
	}
	var request struct{ Token, Op any }
	_ = json.Unmarshal(line, &request) // What cannot be read has no token.
	token, _ := request.Token.(string)
	if subtle.ConstantTimeCompare([]byte(token), []byte(s.Settings.Control.Token)) != 1 {
		return
	}
	answer := controlAnswer{Error: `the only op is "shutdown"`}
	if request.Op == "shutdown" {
		// The stop begins first, so that no prompt sent after the answer is accepted.
		s.Log.Info("stopping, as the control socket asked")
		s.End(nil)
		answer = controlAnswer{OK: true}
	}
	_ = json.NewEncoder(conn).Encode(answer) // The stop does not depend on a reader.
}
