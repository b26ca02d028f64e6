package mcpx

import (
	"context"
	"time"
)

const (
	maxChores    = 256
	choreTimeout = 10 * time.Second
	// lastChores is how long a stop waits for the chores that are left.
	lastChores = 500 * time.Millisecond
)

// chores runs, in order, work that nothing waits for and that may be lost.
type chores struct {
	queue          chan func(context.Context)
	stopping, done chan struct{}
	cancel         context.CancelFunc
}

func (c *chores) start() {
	ctx, cancel := context.WithCancel(context.Background())
	*c = chores{queue: make(chan func(context.Context), maxChores), stopping: make(chan struct{}), done: make(chan struct{}), cancel: cancel}
	go func() {
		defer close(c.done)
		for chore := c.next(); chore != nil && ctx.Err() == nil; chore = c.next() {
			limited, cancel := context.WithTimeout(ctx, choreTimeout)
			chore(limited)
			cancel()
		}
	}()
}

// next is nil once a stop has begun and the queue is empty.
func (c *chores) next() func(context.Context) {
	select {
	case chore := <-c.queue:
		return chore
	case <-c.stopping:
	}
	if len(c.queue) == 0 {
		return nil
	}
	return <-c.queue
}

// add drops the chore if too many wait.
func (c *chores) add(chore func(context.Context)) {
	select {
	case c.queue <- chore:
	default:
	}
}

func (c *chores) stop() {
	close(c.stopping)
	defer time.AfterFunc(lastChores, c.cancel).Stop()
	<-c.done
	c.cancel()
}
