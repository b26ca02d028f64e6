package seat

import (
	"context"
	"fmt"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/delivery"
	"github.com/seatcheck/seatcheck/connector/internal/host"
	"github.com/seatcheck/seatcheck/connector/internal/manager"
	"github.com/seatcheck/seatcheck/connector/internal/turn"
)

// perform runs under the courier's lock. Acks and renewals are sent from there, so
// they keep the machine's order; whatever waits for an answer gets a goroutine.
func (c *courier) perform(effect delivery.Effect) {
	switch e := effect.(type) {
	case delivery.Ack:
		e.Receipt.Handle.Ack()
	case delivery.Return:
		e.Receipt.Handle.Return()
	case delivery.Gather:
		c.start(gatherLimit, func(ctx context.Context) {
			c.mesh.Gather(ctx, e.Count, e.Bytes, e.AtLeastOne)
			c.apply((*delivery.Machine).Gathered)
		})
	case delivery.Dropped:
		c.dropped(e)
	case delivery.Failed:
		c.logFailure(e)
	case delivery.Retract:
		c.start(retractLimit, func(ctx context.Context) { c.retract(ctx, e) })
	case delivery.Branch:
		c.start(delivery.SubmitTimeout, func(ctx context.Context) { c.branch(ctx, e) })
	case delivery.Moved:
		c.seat.Log.Warn("the model refuses the session as it has grown, so the seat has moved to a new one", "from", e.From, "to", e.To)
		c.start(delivery.SubmitTimeout, func(ctx context.Context) {
			c.warn("cannot show the new session in the TUI", c.seat.Host.Show(ctx, e.To))
		})
	case delivery.Renew:
		c.renew(e)
	case delivery.Submit:
		c.start(delivery.SubmitTimeout, func(ctx context.Context) { c.submit(ctx, e) })
	case delivery.Inspect:
		c.start(e.Timeout, func(ctx context.Context) { c.inspect(ctx, e) })
	case delivery.Yield:
		c.report(func(ctx context.Context) { c.yield(ctx, e) })
	case delivery.ReportUnconfirmed:
		c.report(func(ctx context.Context) { c.reportUnconfirmed(ctx, e.Task) })
	}
}

// start runs work that a stop cuts short. It needs the courier's lock.
func (c *courier) start(timeout time.Duration, work func(context.Context)) {
	if c.seat.ending.Err() == nil {
		c.seat.Go(func(context.Context) {
			ctx, cancel := context.WithTimeout(c.seat.ending, timeout)
			defer cancel()
			work(ctx)
		})
	}
}

// report runs work that a stop gives a moment to finish. It needs the courier's lock.
func (c *courier) report(work func(context.Context)) {
	c.finishing.Add(1)
	c.seat.Go(func(ctx context.Context) {
		defer c.finishing.Done()
		work(ctx)
	})
}

func (c *courier) renew(renew delivery.Renew) {
	conn, err := c.mesh.Conn()
	if err != nil {
		return
	}
	var sent []*delivery.Receipt
	for _, receipt := range renew.Receipts {
		if receipt.Handle.Renew() == nil {
			sent = append(sent, receipt)
		}
	}
	renew.Receipts = sent
	c.start(delivery.SubmitTimeout, func(ctx context.Context) {
		if conn.Flush(ctx) == nil {
			c.apply(func(m *delivery.Machine) { m.Renewed(renew) })
		}
	})
}

func (c *courier) submit(ctx context.Context, submit delivery.Submit) {
	c.seat.Log.Debug("submitting a prompt", "session", submit.Session, "prompt", submit.Prompt)
	err := c.seat.Host.Submit(ctx, submit.Session, submit.Prompt, submit.Text)
	c.warn("OpenCode did not accept a prompt", err)
	c.apply(func(m *delivery.Machine) { m.Answered(submit, err == nil) })
}

func (c *courier) inspect(ctx context.Context, inspect delivery.Inspect) {
	query := host.Query{Session: inspect.Session, Prompt: inspect.Prompt, Nudged: inspect.Nudged, Since: inspect.Since, Routine: inspect.Routine}
	var known *turn.Report
	report, err := c.seat.Host.Inspect(ctx, query)
	if err == nil {
		known = &report
	}
	c.apply(func(m *delivery.Machine) {
		if !c.presence.hostSilent {
			c.warn("cannot read the session's state", err)
		}
		m.Inspected(inspect, known)
	})
}

func (c *courier) retract(ctx context.Context, retract delivery.Retract) {
	var empty bool
	var err error
	if retract.Whole {
		err = c.seat.Host.DeleteSession(ctx, retract.Session)
	} else {
		empty, err = c.seat.Host.Retract(ctx, retract.Session, retract.Prompts, retract.Since)
	}
	c.warn("a failed prompt stays in its session", err)
	c.apply(func(m *delivery.Machine) { m.Retracted(retract.Session, empty) })
}

func (c *courier) branch(ctx context.Context, branch delivery.Branch) {
	session, err := c.seat.createSession(ctx)
	c.warn("cannot try a refused batch in a new session", err)
	c.apply(func(m *delivery.Machine) { m.Branched(branch, session) })
}

func (c *courier) yield(ctx context.Context, yield delivery.Yield) {
	report := manager.Yield{GoalID: yield.Task, Status: manager.Done}
	if yield.Blocked != "" {
		report.Status, report.Note = manager.Blocked, yield.Blocked
	}
	c.warn("cannot yield a turn to the manager", c.manager.Yield(ctx, report))
}

// reportUnconfirmed ends a seat that cannot make its report, since the spawner would
// otherwise wait on it for good.
func (c *courier) reportUnconfirmed(ctx context.Context, task string) {
	if err := c.manager.Unconfirmed(ctx, task); err != nil {
		c.seat.End(fmt.Errorf("report once task %q as unconfirmed: %w", task, err))
	}
}

// warn logs an error, unless there is none or a stop has caused it.
func (c *courier) warn(what string, err error) {
	if err != nil && c.seat.ending.Err() == nil {
		c.seat.Log.Warn(what, "cause", err)
	}
}
