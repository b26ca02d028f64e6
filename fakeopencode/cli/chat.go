package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/tmaxmax/go-sse"
)

const (
	maxLine = 16 << 20
	// typingPause is the longest that a line waits for the server to take the one before it.
	typingPause = 250 * time.Millisecond
)

// chat is the stand-in TUI: it sends each line as the real one does on Enter, and prints the answers.
type chat struct {
	*client
	flags    tuiFlags
	accepted chan struct{} // the server has taken a line

	mu      sync.Mutex
	out     io.Writer
	session string // "" until the next prompt makes one
}

func (c *chat) run(ctx context.Context, input io.Reader) error {
	if err := c.findSession(ctx); err != nil {
		return err
	}
	events, err := c.open(ctx, "GET", c.pick("/event", "/api/event"), nil)
	if err != nil {
		return err
	}
	defer events.Close()
	go c.show(events)
	c.print("Attached to %s. Type a prompt, /COMMAND, /new or /exit.", c.url)

	exited := make(chan struct{})
	go func() {
		lines := bufio.NewScanner(io.MultiReader(strings.NewReader(c.flags.prompt+"\n"), input))
		lines.Buffer(nil, maxLine)
		for lines.Scan() {
			if !c.enter(ctx, strings.TrimSpace(lines.Text())) {
				close(exited)
				return
			}
		}
		c.report(lines.Err())
	}()
	select {
	case <-ctx.Done():
	case <-exited:
	}
	return nil
}

func (c *chat) findSession(ctx context.Context) error {
	if c.session = c.flags.session; c.session != "" {
		return c.do(ctx, "GET", c.sessions()+"/"+url.PathEscape(c.session), nil, nil)
	}
	if !c.flags.resume {
		return nil
	}
	var sessions []struct{ ID, ParentID string }
	err := c.do(ctx, "GET", c.sessions(), nil, &sessions)
	for _, session := range sessions {
		if session.ParentID == "" {
			c.session = session.ID
			break
		}
	}
	return err
}

// enter acts on one line, and reports whether to go on.
func (c *chat) enter(ctx context.Context, line string) bool {
	switch line {
	case "":
	case "/exit", "/quit", "/q":
		return false
	case "/new", "/clear":
		c.setSession("")
	default:
		c.report(c.send(ctx, line))
	}
	return true
}

// send submits a line. It does not wait for the answer, which on 1.x comes only when the turn ends.
func (c *chat) send(ctx context.Context, line string) error {
	session := c.current()
	if session == "" {
		var err error
		if session, err = c.createSession(ctx); err != nil {
			return err
		}
		c.setSession(session)
	}
	select {
	case <-c.accepted: // an earlier line's
	default:
	}
	route, body := c.submission(line, c.flags)
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		if err := c.do(ctx, "POST", c.sessions()+"/"+url.PathEscape(session)+route, body, nil); ctx.Err() == nil {
			c.report(err)
		}
	}()
	select {
	case <-answered:
	case <-c.accepted:
	case <-time.After(typingPause):
	}
	return nil
}

// happening holds what the TUI reads from an event of either line.
type happening struct {
	SessionID string
	Text      string
	Error     json.RawMessage
	Part      struct {
		Type, Text string
		Time       *struct{ End int64 }
	}
}

// show prints the finished texts and the errors of the current session.
func (c *chat) show(events io.Reader) {
	for frame, err := range sse.Read(events, &sse.ReadConfig{MaxEventSize: maxLine}) {
		var event struct {
			Type             string
			Properties, Data happening
		}
		if err != nil || json.Unmarshal([]byte(frame.Data), &event) != nil {
			continue
		}
		h := event.Data
		if c.line == 1 {
			h = event.Properties
		}
		switch text := event.Type == "message.part.updated" && h.Part.Type == "text"; {
		case h.SessionID != c.current():
		case event.Type == "session.error" || event.Type == "session.execution.failed":
			c.report(fmt.Errorf("%s", h.Error))
		case event.Type == "session.text.ended" || text && h.Part.Time != nil && h.Part.Time.End != 0:
			c.print("%s", h.Text+h.Part.Text)
		case text && h.Part.Time == nil: // a user's
			select {
			case c.accepted <- struct{}{}:
			default:
			}
		}
	}
}

func (c *chat) current() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.session
}

func (c *chat) setSession(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.session = id
}

func (c *chat) print(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	fmt.Fprintf(c.out, format+"\n", args...)
}

func (c *chat) report(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
	}
}
