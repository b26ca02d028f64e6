package pipenet

import (
	"errors"
	"net"
	"sync"
	"time"
)

// conn mends a race in bufconn, whose read deadline expires on a timer that can still
// fire after the deadline was lifted. net/http sets and lifts one between requests, and
// would take such a timeout for a lost client.
type conn struct {
	net.Conn
	mu       sync.Mutex
	deadline time.Time
}

func mended(c net.Conn, err error) (net.Conn, error) {
	if err != nil {
		return nil, err
	}
	return &conn{Conn: c}, nil
}

func (c *conn) SetDeadline(t time.Time) error {
	return errors.Join(c.SetReadDeadline(t), c.SetWriteDeadline(t))
}

func (c *conn) SetReadDeadline(t time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.deadline = t
	return c.Conn.SetReadDeadline(t)
}

func (c *conn) Read(into []byte) (int, error) {
	for {
		n, err := c.Conn.Read(into)
		if timeout, ok := errors.AsType[net.Error](err); !ok || !timeout.Timeout() || !c.rearmed() {
			return n, err
		}
	}
}

// rearmed clears a timeout that came before the deadline, and tells whether this one did.
func (c *conn) rearmed() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	early := c.deadline.IsZero() || time.Now().Before(c.deadline)
	return early && c.Conn.SetReadDeadline(c.deadline) == nil
}
