package mesh

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/channel"
)

const defaultsKey = "=defaults"

// ChannelInfo is what a space's registry says of a channel, defaults filled in.
type ChannelInfo struct {
	Name       string
	Registered bool
	Replay     bool
	// ReplayWindow limits a replay to recent posts. Zero is no limit.
	ReplayWindow time.Duration
	// DeliveryClass is live or durable. This connector reads every channel live.
	DeliveryClass             string
	Description, Instructions string
}

type registryEntry struct {
	Replay        *bool  `json:"replay"`
	ReplayWindow  string `json:"replayWindow"`
	DeliveryClass string `json:"deliveryClass"`
	Description   string `json:"description"`
	Instructions  string `json:"instructions"`
}

// Registry is the space's channel registry at one moment. Its zero value is an
// empty one.
type Registry struct{ entries map[string]registryEntry }

// Names lists the registered channels in order.
func (r Registry) Names() []string {
	names := slices.Sorted(maps.Keys(r.entries))
	return slices.DeleteFunc(names, func(name string) bool { return channel.Check(name) != nil })
}

// Lookup describes a channel, registered or not.
func (r Registry) Lookup(name string) ChannelInfo {
	own, registered := r.entries[name]
	defaults := r.entries[defaultsKey]
	return ChannelInfo{
		Name: name, Registered: registered,
		Replay:        *cmp.Or(own.Replay, defaults.Replay, new(true)),
		ReplayWindow:  parseWindow(cmp.Or(own.ReplayWindow, defaults.ReplayWindow)),
		DeliveryClass: cmp.Or(own.DeliveryClass, defaults.DeliveryClass, "durable"),
		Description:   own.Description, Instructions: own.Instructions,
	}
}

// replaysAll tells whether each channel under a pattern keeps its history.
func (r Registry) replaysAll(pattern string) bool {
	return r.Lookup(pattern).Replay && !slices.ContainsFunc(r.Names(), func(name string) bool {
		return channel.Covers(pattern, name) && !r.Lookup(name).Replay
	})
}

// parseWindow reads a count of s, m, h or d. Anything else is no limit.
func parseWindow(text string) time.Duration {
	if text == "" {
		return 0
	}
	units := map[byte]time.Duration{'s': time.Second, 'm': time.Minute, 'h': time.Hour, 'd': 24 * time.Hour}
	unit := units[text[len(text)-1]]
	count, err := strconv.ParseUint(text[:len(text)-1], 10, 32)
	if window := time.Duration(count) * unit; err == nil && unit > 0 && window/unit == time.Duration(count) {
		return window
	}
	return 0
}

// Registry reads the channel registry.
func (l *Link) Registry(ctx context.Context) (Registry, error) {
	c, err := l.Conn()
	if err != nil {
		return Registry{}, err
	}
	return l.readRegistry(ctx, c)
}

func (l *Link) readRegistry(ctx context.Context, c *Conn) (Registry, error) {
	bucket := l.names.channelBucket()
	info, err := c.streamInfo(ctx, bucketStream(bucket))
	if err != nil {
		return Registry{}, err
	}
	state := info.State
	l.mu.Lock()
	known := l.registry
	l.mu.Unlock()
	// The registry seldom changes, and its stream's state tells when it has.
	version := registryVersion{state.Msgs, state.LastSeq, state.LastTime.UnixNano()}
	if version == known.version {
		return known.Registry, nil
	}

	registry := Registry{entries: map[string]registryEntry{}}
	if state.Msgs > 0 {
		values, err := c.readBucket(ctx, bucket)
		if err != nil {
			return Registry{}, err
		}
		for name, value := range values {
			var entry registryEntry
			if json.Unmarshal(value, &entry) == nil {
				registry.entries[name] = entry
			}
		}
	}
	l.mu.Lock()
	l.registry = knownRegistry{registry, version}
	l.mu.Unlock()
	return registry, nil
}

type registryVersion struct {
	entries, lastSequence uint64
	lastWrite             int64
}

// knownRegistry is the registry as it was last read.
type knownRegistry struct {
	Registry
	version registryVersion
}
