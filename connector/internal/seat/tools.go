package seat

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/delivery"
	"github.com/seatcheck/seatcheck/connector/internal/host"
	"github.com/seatcheck/seatcheck/connector/internal/manager"
	"github.com/seatcheck/seatcheck/connector/internal/mesh"
	"github.com/seatcheck/seatcheck/connector/internal/tools"
)

// tools returns the mesh's tools, each counted among the work that a stop waits for.
func (c *courier) tools() []host.Tool {
	all := tools.New(c.mesh, c)
	for i, tool := range all {
		all[i].Run = func(ctx context.Context, call host.Call, args json.RawMessage) (string, error) {
			if !c.admitCall() {
				return "", host.ErrShuttingDown
			}
			defer c.finishing.Done()
			result, err := tool.Run(ctx, call, args)
			return delivery.Save(c.seat.saveText).Fit(result), err
		}
	}
	return all
}

func (c *courier) admitCall() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.seat.ending.Err() != nil {
		return false
	}
	c.finishing.Add(1)
	return true
}

// The rest of this file is tools.Seat.

func (c *courier) PullInbox() (page *delivery.Page, left int) {
	page = delivery.NewPage(c.seat.saveText)
	c.apply(func(m *delivery.Machine) { left = m.Pull(page) })
	return page, left
}

func (c *courier) Inbox() (summary delivery.Summary) {
	c.apply(func(m *delivery.Machine) { summary = m.Inbox() })
	return summary
}

func (c *courier) Attention() (mode delivery.Attention, focusSince time.Time) {
	c.apply(func(m *delivery.Machine) { mode, focusSince = m.Attention() })
	return mode, focusSince
}

func (c *courier) SetAttention(mode delivery.Attention) {
	c.apply(func(m *delivery.Machine) {
		m.SetAttention(mode)
		c.mesh.SetAttention(string(mode))
	})
}

func (c *courier) SetChannelMode(channel string, mode delivery.ChannelMode) {
	c.apply(func(m *delivery.Machine) {
		m.SetChannelMode(channel, mode)
		c.mesh.SetChannelMode(channel, string(mode))
	})
}

func (c *courier) SetStatus(status mesh.Status, activity *string) {
	c.apply(func(*delivery.Machine) { c.presence.state(status, activity) })
}

func (c *courier) Yield(ctx context.Context, yield manager.Yield) (err error) {
	c.apply(func(m *delivery.Machine) { yield.GoalID, err = m.TakeTask(yield.GoalID) })
	if err != nil {
		return err
	}
	// The report goes on if the turn is aborted: the task is closed, so nothing else would make it.
	reported := make(chan error, 1)
	c.seat.Go(func(life context.Context) {
		err := c.manager.Yield(life, yield)
		if err != nil && !errors.Is(err, manager.ErrNotCounted) {
			c.apply(func(m *delivery.Machine) { m.ReturnTask(yield.GoalID) })
		}
		reported <- err
	})
	select {
	case err = <-reported:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
