package delivery

import "time"

// Attention is how much channel traffic the agent wants.
type Attention string

// The modes of attention.
const (
	Open  Attention = "open"
	DND   Attention = "dnd"
	Focus Attention = "focus"
)

// A ChannelMode overrides attention for one channel.
type ChannelMode string

// The channel modes.
const (
	Normal ChannelMode = "normal"
	Quiet  ChannelMode = "quiet"
	Muted  ChannelMode = "muted"
)

// A treatment is what is done with an item. It is chosen when the item arrives.
type treatment int

const (
	wakeSeat treatment = iota
	rideNextTurn
	keepForPull
	// wakeToPull drops the body, and wakes the seat to say that there was one.
	wakeToPull
	drop
)

type attention struct {
	mode       Attention
	focusSince time.Time
	channels   map[string]ChannelMode
	wake       *wake
}

// A wake stands for the mentions that focus has dropped. It names the first.
type wake struct {
	from, channel string
	others        int
	// recallable says that at least one of the bodies can be read from history.
	recallable bool
	retry
}

func newAttention(quiet, muted []string) attention {
	a := attention{mode: Open, channels: map[string]ChannelMode{}}
	for _, channel := range quiet {
		a.channels[channel] = Quiet
	}
	for _, channel := range muted {
		a.channels[channel] = Muted
	}
	return a
}

func (a *attention) treat(item Item) treatment {
	channelMode := a.channels[item.Target]
	switch {
	case item.Kind != Channel:
		return wakeSeat
	case channelMode == Muted:
		return drop
	case item.Historical, channelMode == Quiet && !item.Mention:
		return keepForPull
	case channelMode == Quiet:
		return wakeSeat
	case a.mode == Focus && item.Mention:
		return wakeToPull
	case a.mode == Focus:
		return drop
	case a.mode == DND && !item.Mention:
		return rideNextTurn
	}
	return wakeSeat
}

func wakeFor(item Item) *wake {
	return &wake{from: item.FromName, channel: item.Target, recallable: item.Replay}
}

// addWake merges w, which may be nil, into the one wake that waits.
func (a *attention) addWake(w *wake) {
	switch {
	case w == nil:
	case a.wake == nil:
		a.wake = w
	default:
		a.wake.others += 1 + w.others
		a.wake.recallable = a.wake.recallable || w.recallable
	}
}

func (a *attention) takeWake() *wake {
	w := a.wake
	a.wake = nil
	return w
}

// Attention returns the mode and, in focus, when focus began.
func (m *Machine) Attention() (mode Attention, focusSince time.Time) {
	return m.attention.mode, m.attention.focusSince
}

// SetAttention sets the mode for what arrives from now on.
func (m *Machine) SetAttention(mode Attention) {
	if mode == m.attention.mode {
		return
	}
	m.attention.mode, m.attention.focusSince = mode, time.Time{}
	if mode == Focus {
		m.attention.focusSince = m.now
	}
}

// SetChannelMode sets a channel's mode for what arrives from now on.
func (m *Machine) SetChannelMode(channel string, mode ChannelMode) {
	if mode == Normal {
		delete(m.attention.channels, channel)
	} else {
		m.attention.channels[channel] = mode
	}
}
