package manager

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/mesh"
)

const callLimit = 10 * time.Second

var errNoAnswer = errors.New("the manager did not answer")

type operation struct {
	Endpoint string `json:"endpoint"`
	Command  string `json:"command"`
	digests
}

type request struct {
	V             int         `json:"v"`
	ID            string      `json:"id"`
	Op            operation   `json:"op"`
	Class         string      `json:"class"`
	ReplyExpected bool        `json:"replyExpected"`
	DeadlineMs    int64       `json:"deadlineMs"`
	From          mesh.Sender `json:"from"`
	Args          any         `json:"args,omitempty"`
}

type reply struct {
	ID    string          `json:"id"`
	OK    bool            `json:"ok"`
	Data  json.RawMessage `json:"data"`
	Error refusal         `json:"error"`
}

// refusal is a manager's answer of no.
type refusal struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (r *refusal) Error() string { return fmt.Sprintf("the manager said %s: %s", r.Code, r.Message) }

func (r *refusal) transient() bool {
	return r.Code == "unavailable" || r.Code == "deadline-exceeded" || r.Code == "contract-mismatch"
}

// call runs one of the manager's commands on the seat itself.
func (c *Client) call(ctx context.Context, command string, args, answer any) error {
	conn, err := c.link.Conn()
	if err != nil {
		return err
	}
	digests, err := c.digestsOf(ctx, conn, command)
	if err == nil {
		err = c.ask(ctx, conn, question{command: command, self: true, digests: digests, args: args, resend: callLimit}, answer)
	}
	if err != nil {
		// The manager may have been replaced by one with other contracts.
		if refused := new(refusal); errors.As(err, &refused) {
			c.contract.Store(nil)
		}
		return fmt.Errorf("%s: %w", command, err)
	}
	return nil
}

type question struct {
	command string
	self    bool
	digests digests
	args    any
	// resend is how long to wait before asking again, within callLimit.
	resend time.Duration
}

// ask sends a request on the instance's rail. The answer comes on a subject that
// is derived from the request's, not by NATS's reply-to.
func (c *Client) ask(ctx context.Context, conn *mesh.Conn, q question, answer any) error {
	me, nonce, route := c.link.Identity(), rand.Text(), q.command
	if q.self {
		route += ".self"
	}
	body, err := json.Marshal(request{
		V: 1, ID: nonce, Op: operation{Endpoint: "manager", Command: q.command, digests: q.digests},
		Class: "ephemeral", ReplyExpected: true, DeadlineMs: callLimit.Milliseconds(),
		From: mesh.Sender{ID: me.Principal(), Name: me.Name}, Args: q.args,
	})
	if err != nil {
		return err
	}
	replies, err := conn.NATS.SubscribeSync(c.replySubject(nonce))
	if err != nil {
		return err
	}
	defer func() { _ = replies.Unsubscribe() }()

	for waited := time.Duration(0); waited < callLimit; waited += q.resend {
		if err := conn.NATS.Publish(c.subject("inst", route, nonce), body); err != nil {
			return err
		}
		waitCtx, cancel := context.WithTimeout(ctx, q.resend)
		msg, err := replies.NextMsgWithContext(waitCtx)
		cancel()
		switch {
		case err == nil:
			return decodeReply(msg.Data, nonce, answer)
		case ctx.Err() != nil || !errors.Is(err, context.DeadlineExceeded):
			return err
		}
	}
	return errNoAnswer
}

func decodeReply(data []byte, id string, answer any) error {
	var got reply
	switch err := json.Unmarshal(data, &got); {
	case err != nil:
		return fmt.Errorf("read the manager's answer: %w", err)
	case got.ID != id:
		return errors.New("the manager answered another request")
	case !got.OK:
		return &got.Error
	}
	return json.Unmarshal(got.Data, answer)
}

// subject spells a request or a reply. They differ in rail, and in what stands
// between the instance and the caller.
func (c *Client) subject(rail, middle, nonce string) string {
	me := c.link.Identity()
	return strings.Join([]string{"cotal", me.Space, "ep", rail, "manager", c.config.Instance, middle, me.Principal(), me.UID, nonce}, ".")
}

// replySubject matches the manager in any epoch.
func (c *Client) replySubject(nonce string) string { return c.subject("reply", "*", nonce) }
