package connector

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/events"
	"github.com/seatcheck/seatcheck/connector/internal/host"
	"github.com/seatcheck/seatcheck/connector/internal/mcpx"
	"github.com/seatcheck/seatcheck/connector/internal/seat"
)

// addFeatures gives a seat what its settings ask for, before its server starts.
func addFeatures(s *seat.Seat) {
	if s.Settings.Events.Enabled {
		addEvents(s)
	}
	if s.Settings.MCPX {
		integration := mcpx.Attach(s.Host, mcpx.Options{Env: s.Settings.Env, Dial: s.Dial, Headless: s.Settings.OpenCode.Headless, Log: s.Log})
		s.OnLeave(func(context.Context) { integration.Close() })
	}
}

func addEvents(s *seat.Seat) {
	identity, settings := s.Settings.Identity, s.Settings.Events
	emitter := events.New(events.Options{
		Path:      filepath.Join(settings.Root, ".cotal", "events", identity.Space+"."+identity.Principal()+".jsonl"),
		Reasoning: settings.Reasoning, Source: s.Host, Feed: s.Mesh.Feed(identity.EventChannel()), Logger: s.Log,
		Halted: func(cause error) {
			if settings.Required {
				s.End(fmt.Errorf("AG-UI emitter stopped, and events are required: %w", cause))
			} else {
				s.Log.Error("AG-UI emitter stopped", "cause", cause)
			}
		},
	})
	// Not sooner: a launch that is about to be refused must not take the log from the one that runs.
	s.Host.OnSetup(func(context.Context) { emitter.Start() })
	s.OnLeave(emitter.Close)

	var driven string
	s.Host.Observe(func(event host.Event) {
		switch event := event.(type) {
		case host.Driven:
			// What a fork has copied, or a session holds from before the seat came to it, is history.
			driven = event.Session.ID
			emitter.Follow(event.Session.ID, time.Now())
		case host.ModelSeen: // It comes from a hook, so it is heard even when events are lost.
			emitter.Expect(event.Session)
		case host.Submitted:
			emitter.Expect(event.Session)
		case host.Doubt:
			emitter.Expect(event.Session)
		case host.Unloaded: // A whole turn may pass while the plugin is away.
			emitter.Expect(driven)
		case host.Output:
			emitter.Output(event.Session, event.Step)
		case host.TurnEnded:
			emitter.Ended(event.Session, event.Outcome)
		}
	}, host.Outputs)
}
