// Package manager speaks to the Cotal manager that launched a seat: it fetches
// the seat's turns and reports what became of them. Which turn is shown when is
// for its caller to decide.
package manager

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/nats-io/nats.go"

	"github.com/seatcheck/seatcheck/connector/internal/mesh"
)

const (
	pollInterval = 15 * time.Second
	noticeNonce  = "turn-pending-notice-v1"

	firstReportRetry = time.Second
	maxReportRetry   = 10 * time.Second
	reportLimit      = time.Minute
)

// Turn is a piece of work that the manager holds for the seat.
type Turn struct {
	GoalID string
	// Prompt is what the model is to do.
	Prompt string
	// Once marks a once task, which Spawner asked for.
	Once    bool
	Spawner string
	// Deadline is zero only on a once task that has none.
	Deadline time.Time
}

// Pending is the manager's whole list. A turn that it lacks has been withdrawn
// or settled.
type Pending struct {
	Turns []Turn
	// Stop asks the seat to end.
	Stop bool
}

// The ways in which a turn is yielded.
const (
	Done    = "done"
	Blocked = "blocked"
	Handoff = "handoff"
)

// Yield is the seat's report on a turn that it was shown.
type Yield struct {
	GoalID string `json:"goalId"`
	Status string `json:"status"`
	// To names who takes over after a handoff.
	To   string `json:"to,omitempty"`
	Note string `json:"note,omitempty"`
}

// Config names the manager, and who hears from it.
type Config struct {
	Instance string
	Log      *slog.Logger
	// Listed gets each list, from Run's goroutine. The same turn comes again in
	// every list until it is settled.
	Listed func(Pending)
}

// Client is a seat's line to its manager. It is safe for concurrent use.
type Client struct {
	link     *mesh.Link
	config   Config
	contract atomic.Pointer[contract]
}

// New returns a client that fetches nothing until Run.
func New(link *mesh.Link, config Config) *Client { return &Client{link: link, config: config} }

// Run fetches the seat's turns after each join and each notice, until ctx ends.
// It polls only a manager that sends no notices or did not answer.
func (c *Client) Run(ctx context.Context) {
	for ctx.Err() == nil {
		conn, err := c.link.Await(ctx)
		if err != nil {
			return
		}
		c.follow(ctx, conn)
	}
}

// follow lasts as long as one connection.
func (c *Client) follow(ctx context.Context, conn *mesh.Conn) {
	noticed := make(chan struct{}, 1)
	_, err := conn.NATS.Subscribe(c.replySubject(noticeNonce), func(*nats.Msg) {
		select {
		case noticed <- struct{}{}:
		default:
		}
	})
	for hearsNotices := err == nil; ; {
		var poll <-chan time.Time
		if sendsNotices := c.pull(ctx); !sendsNotices || !hearsNotices {
			poll = time.After(pollInterval)
		}
		select {
		case <-noticed:
		case <-poll:
		case <-conn.Done():
			return
		case <-ctx.Done():
			return
		}
	}
}

// pull fetches the list once, and reports whether notices will tell of changes.
func (c *Client) pull(ctx context.Context) (notices bool) {
	var answer struct {
		Turns   []json.RawMessage `json:"turns"`
		Notices bool              `json:"notices"`
		Stop    bool              `json:"stop"`
	}
	if err := c.call(ctx, "turn-pending", nil, &answer); err != nil {
		if ctx.Err() == nil {
			c.config.Log.Warn("cannot fetch turns from the manager", "cause", err)
		}
		return false
	}
	if answer.Turns == nil && !answer.Stop {
		return answer.Notices
	}
	pending := Pending{Stop: answer.Stop}
	for _, row := range answer.Turns {
		turn, err := parseTurn(row)
		if err != nil {
			c.config.Log.Warn("dropped a malformed turn", "cause", err)
			continue
		}
		pending.Turns = append(pending.Turns, turn)
	}
	c.config.Listed(pending)
	return answer.Notices
}

func parseTurn(data []byte) (Turn, error) {
	var row struct {
		GoalID     string `json:"goalId"`
		Payload    string `json:"payload"`
		DeadlineAt int64  `json:"deadlineAt"`
		Once       bool   `json:"once"`
	}
	if err := json.Unmarshal(data, &row); err != nil {
		return Turn{}, err
	}
	var payload struct {
		Context *string `json:"context"`
		Once    struct {
			Spawner string `json:"spawner"`
		} `json:"once"`
	}
	switch err := json.Unmarshal([]byte(row.Payload), &payload); {
	case row.GoalID == "":
		return Turn{}, errors.New("it has no goalId")
	case err != nil || payload.Context == nil:
		return Turn{}, fmt.Errorf("the payload of %q is not JSON with a context", row.GoalID)
	case row.DeadlineAt == 0 && !row.Once:
		return Turn{}, fmt.Errorf("%q has no deadline, and is no once task", row.GoalID)
	}
	turn := Turn{GoalID: row.GoalID, Prompt: *payload.Context, Once: row.Once, Spawner: payload.Once.Spawner}
	if row.DeadlineAt != 0 {
		turn.Deadline = time.UnixMilli(row.DeadlineAt)
	}
	return turn, nil
}

// ErrNotCounted means that the manager had settled the turn in another way.
var ErrNotCounted = errors.New("the manager did not count the yield")

// Yield reports how a turn went. It keeps trying for a minute while the manager
// is away.
func (c *Client) Yield(ctx context.Context, yield Yield) error {
	state, err := c.report(ctx, "turn-yield", yield)
	if err == nil && state != "succeeded" {
		return fmt.Errorf("%w: the turn is %q", ErrNotCounted, state)
	}
	return err
}

// Unconfirmed reports that a once task may or may not have run. It keeps trying
// for a minute while the manager is away. After an error the seat must exit.
func (c *Client) Unconfirmed(ctx context.Context, goalID string) error {
	_, err := c.report(ctx, "turn-unconfirmed", struct {
		GoalID string `json:"goalId"`
	}{goalID})
	return err
}

func (c *Client) report(ctx context.Context, command string, args any) (state string, err error) {
	delays := &backoff.ExponentialBackOff{InitialInterval: firstReportRetry, Multiplier: 2, MaxInterval: maxReportRetry}
	return backoff.Retry(ctx, func() (string, error) {
		var answer struct {
			State string `json:"state"`
		}
		err := c.call(ctx, command, args, &answer)
		if refused := new(refusal); errors.As(err, &refused) && !refused.transient() {
			err = backoff.Permanent(err)
		}
		return answer.State, err
	}, backoff.WithBackOff(delays), backoff.WithMaxElapsedTime(reportLimit+maxReportRetry))
}
