package seat

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/delivery"
	"github.com/seatcheck/seatcheck/connector/internal/host"
	"github.com/seatcheck/seatcheck/connector/internal/manager"
	"github.com/seatcheck/seatcheck/connector/internal/mesh"
	"github.com/seatcheck/seatcheck/connector/internal/turn"
	"github.com/seatcheck/seatcheck/internal/opencodeid"
)

const (
	// disposeGrace is how far a 1.x dispose may trail the abort that it causes, which
	// looks exactly like the user's.
	disposeGrace = 500 * time.Millisecond
	// finishLimit is how long a stop waits for tool calls and reports under way.
	finishLimit = time.Second
	// gatherLimit is how long a prompt waits for the broker to add role requests.
	gatherLimit = time.Second
	// retractLimit is how long a typed prompt may have to wait for a retraction.
	retractLimit = 3 * time.Second
)

// A courier feeds the delivery machine what the mesh, the manager and the host
// report, and carries out what it decides. Nothing waits while its lock is held.
type courier struct {
	seat    *Seat
	mesh    *mesh.Link
	manager *manager.Client

	mu      sync.Mutex
	machine *delivery.Machine
	timer   *time.Timer
	// session is the driven one, and presence what peers are shown of it.
	session  string
	presence presence
	drops    drops
	// finishing counts the work that a stop gives a moment to finish.
	finishing sync.WaitGroup
}

func newCourier(s *Seat) *courier {
	var ids opencodeid.Generator
	config := delivery.Config{
		NewPromptID: func() string { return ids.Ascending(opencodeid.Message) },
		Save:        s.saveText,
		HasRole:     s.Settings.Identity.Role != "",
		BootPrompt:  s.Settings.OpenCode.Prompt,
		Quiet:       s.Settings.Channels.Quiet,
		Muted:       s.Settings.Channels.Muted,
	}
	if s.Host.Line() == 1 {
		config.StopGrace = disposeGrace
	}
	c := &courier{seat: s, machine: delivery.New(config)}
	c.mesh = mesh.New(mesh.Config{
		Identity: s.Settings.Identity, Broker: s.Settings.Broker, Channels: s.Settings.Channels,
		Model: s.Settings.OpenCode.Model, Variant: s.Settings.OpenCode.Variant,
		Dir: s.Settings.OpenCode.Dir, Dial: s.Dial, Log: s.Log, Arrived: c.arrived, Changed: c.linkChanged,
	})
	c.presence = presence{mesh: c.mesh, status: mesh.Idle}
	if instance := s.Settings.ManagerInstance; instance != "" {
		c.manager = manager.New(c.mesh, manager.Config{Instance: instance, Log: s.Log, Listed: c.listed})
	}
	c.mesh.SetIntake(mesh.Intake(c.machine.Intake()))
	s.Host.Observe(c.observe)
	s.Host.OnPrompt(c.prompted)
	s.Host.AddTools(c.tools()...)
	return c
}

func (c *courier) join() {
	c.seat.Go(func(ctx context.Context) {
		if err := c.mesh.Run(ctx); err != nil {
			c.seat.End(err)
		}
	})
	if c.manager != nil {
		c.seat.Go(c.manager.Run)
	}
}

// apply is the only way to the machine. Once a stop has begun the machine is stopped
// before it hears of anything else, so nothing is started or settled after that point.
func (c *courier) apply(input func(*delivery.Machine)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	c.machine.Advance(now)
	if c.seat.ending.Err() != nil {
		c.machine.Stop()
	}
	input(c.machine)
	for _, effect := range c.machine.Effects() {
		c.perform(effect)
	}
	c.mesh.SetIntake(mesh.Intake(c.machine.Intake()))
	c.showTrouble()
	if c.timer != nil {
		c.timer.Stop()
	}
	if deadline := c.machine.Deadline(); !deadline.IsZero() {
		c.timer = time.AfterFunc(deadline.Sub(now), c.tick)
	}
}

func (c *courier) tick() { c.apply(func(*delivery.Machine) {}) }

// stop releases every batch, and gives work under way a moment to finish.
func (c *courier) stop() {
	c.tick()
	c.logDrops()
	finished := make(chan struct{})
	c.seat.Go(func(context.Context) {
		c.finishing.Wait()
		close(finished)
	})
	select {
	case <-finished:
	case <-time.After(finishLimit):
	}
}

func (c *courier) arrived(arrivals []mesh.Arrival) {
	c.apply(func(m *delivery.Machine) {
		for _, arrival := range arrivals {
			m.Arrive(itemOf(arrival))
		}
	})
}

func itemOf(a mesh.Arrival) delivery.Item {
	item := delivery.Item{
		ID: a.ID, FromID: a.From.ID, Kind: delivery.Kind(a.Kind), Target: a.Target, FromName: a.From.Name, FromRole: a.From.Role,
		Text: a.Text, Mention: a.Mention, Historical: a.Historical, Replay: a.Recallable,
	}
	if d := a.Delivery; d != nil {
		item.Receipt = &delivery.Receipt{Source: d.Source(), Count: d.Count, Behind: d.Behind, AckWait: d.AckWait, Age: time.Since(d.At), Handle: d}
	}
	return item
}

func (c *courier) linkChanged(up bool) {
	var briefing []delivery.ChannelNote
	for _, channel := range c.mesh.Joined() {
		if channel.Description != "" || channel.Instructions != "" {
			briefing = append(briefing, delivery.ChannelNote{
				Channel: channel.Name, Description: channel.Description, Instructions: channel.Instructions,
			})
		}
	}
	c.apply(func(m *delivery.Machine) {
		m.Link(up)
		m.Start(briefing)
	})
}

func (c *courier) listed(pending manager.Pending) {
	if pending.Stop {
		c.seat.Log.Info("stopping, as the manager asked")
		c.seat.End(nil)
	}
	tasks := make([]delivery.Task, len(pending.Turns))
	for i, t := range pending.Turns {
		tasks[i] = delivery.Task{ID: t.GoalID, Prompt: t.Prompt, Spawner: t.Spawner, Once: t.Once, Deadline: t.Deadline}
	}
	c.apply(func(m *delivery.Machine) { m.Tasks(tasks) })
}

func (c *courier) prompted(prompt host.Prompt) (prefix string, wanted bool) {
	c.apply(func(m *delivery.Machine) { prefix, wanted = m.Prompted(prompt.Session, prompt.ID, prompt.HasText) })
	return prefix, wanted
}

func (c *courier) doubt() { c.apply(func(m *delivery.Machine) { m.Doubt(c.session) }) }

func (c *courier) observe(event host.Event) {
	if _, frequent := event.(host.Output); frequent {
		return
	}
	c.apply(func(m *delivery.Machine) {
		switch e := event.(type) {
		case host.Driven:
			c.session = e.Session.ID
			c.mesh.SetContext(c.session)
			m.Drive(c.session, e.Prompted)
		case host.Deleted:
			m.SessionDeleted(e.Session)
			if e.Last {
				c.replaceSession()
			}
		case host.TurnStarted:
			m.TurnStarted(e.Session)
		case host.TurnEnded:
			c.seat.Log.Debug("a turn has ended", "outcome", e.Outcome, "session", e.Session)
			m.TurnEnded(e.Session, e.Outcome != turn.Failed && !e.Empty) // 2.x can follow a failure with an empty turn.
		case host.Retrying:
			c.seat.Log.Warn("a model call has failed, and OpenCode will try it again", "session", e.Session, "cause", fmt.Sprintf("%.300s", e.Cause))
		case host.EndHeard:
			m.EndHeard(e.Session)
		case host.Doubt:
			m.Doubt(e.Session)
		case host.Refused:
			m.Refused(e.Session)
		}
		c.presence.follow(event, c.session)
	})
}

// replaceSession keeps a seat whose session was deleted from sitting on its messages.
func (c *courier) replaceSession() {
	c.start(delivery.SubmitTimeout, func(ctx context.Context) {
		if _, err := c.seat.createSession(ctx); err != nil {
			c.seat.End(err)
		}
	})
}
