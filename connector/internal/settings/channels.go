package settings

import (
	"math"
	"slices"

	"github.com/seatcheck/seatcheck/connector/internal/channel"
)

func (s *sources) channels() Channels {
	subscribe := list(s.raw("COTAL_SUBSCRIBE"), s.file.fields["subscribe"], s.link.channels)
	quiet := list(s.raw("COTAL_QUIET"), s.file.fields["quiet"])
	muted := list(s.raw("COTAL_MUTED"), s.file.fields["muted"])
	readable := list(s.raw("COTAL_ALLOW_SUBSCRIBE"), s.file.fields["allowSubscribe"])

	channels := Channels{
		Subscribe:      s.channelList(subscribe, channel.CheckPattern),
		AllowSubscribe: s.channelList(readable, channel.CheckPattern),
		AllowPublish:   s.channelList(list(s.raw("COTAL_ALLOW_PUBLISH"), s.file.fields["allowPublish"]), channel.CheckPattern),
		Quiet:          s.channelList(quiet, channel.Check),
		Muted:          s.channelList(muted, channel.Check),
		BackfillFloor:  s.number("COTAL_BACKFILL_FLOOR", 0, math.MaxUint64),
	}
	if len(channels.AllowSubscribe) == 0 {
		channels.AllowSubscribe = channels.Subscribe
	} else {
		s.requireReadable(subscribe, channels.Subscribe, channels.AllowSubscribe)
	}
	s.requireReadable(quiet, channels.Quiet, channels.AllowSubscribe)
	s.requireReadable(muted, channels.Muted, channels.AllowSubscribe)
	for _, name := range channels.Muted {
		if slices.Contains(channels.Quiet, name) {
			s.refuse(muted, "%q is also quiet (%s); keep it in one of the two", name, quiet.origin)
		}
	}
	return channels
}

// channelList returns the entries of a list that pass a check, and refuses the others.
func (s *sources) channelList(v value, check func(string) error) []string {
	const maxEntries = 1000
	entries := v.items()
	if len(entries) > maxEntries {
		s.refuse(v, "a list holds at most %d channels; use a pattern such as team.>", maxEntries)
		return nil
	}
	return slices.DeleteFunc(entries, func(entry string) bool {
		err := check(entry)
		if err != nil {
			s.refuse(v, "%w", err)
		}
		return err != nil
	})
}

func (s *sources) requireReadable(v value, entries, readable []string) {
	for _, entry := range entries {
		if !channel.Allowed(readable, entry) {
			s.refuse(v, "%q is outside the channels that the agent may read; "+
				"add it to allowSubscribe (COTAL_ALLOW_SUBSCRIBE)", entry)
		}
	}
}

func (s *sources) events(identity Identity, channels Channels, creds staticCreds) Events {
	wanted := s.boolean("COTAL_EVENTS", true)
	required := s.boolean("COTAL_EVENTS_REQUIRED", false) || s.material.eventsRequired
	if !wanted && !required {
		return Events{}
	}
	if !wanted {
		s.note("%s has no effect: this registration requires events", s.get("COTAL_EVENTS").origin)
	}

	root := scalar(s.get("COTAL_WORKSPACE_ROOT"), s.flag("COTAL_OPENCODE_HOME"))
	if !root.given() {
		s.refuse(value{origin: "COTAL_WORKSPACE_ROOT"},
			"not set; name the folder that holds the event plane's state, or pass --home or --no-events")
	}
	events := identity.EventChannel()
	switch {
	case required && !channel.Allowed(channels.AllowPublish, events):
		s.refuse(value{origin: "COTAL_ALLOW_PUBLISH"},
			"events are required, but the publish grant does not cover %s; add it there, or to allowPublish", events)
	case !creds.mayPublish("cotal." + identity.Space + ".chat." + identity.Principal() + "." + events):
		s.refuse(creds.origin, "the creds' grant does not cover the event channel %s; have it added, or pass --no-events", events)
	}
	return Events{Enabled: true, Required: required, Reasoning: s.flags.reasoning, Root: s.absolute(root)}
}
