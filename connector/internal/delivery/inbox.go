package delivery

import (
	"slices"
	"time"
)

const (
	// inboxSize is how many items a seat keeps, carried ones included.
	inboxSize     = 200
	rememberedIDs = 4096
)

// A Kind is the way in which a message was addressed.
type Kind string

// The kinds.
const (
	DM      Kind = "dm"
	Role    Kind = "role"
	Channel Kind = "channel"
)

// An Item is a peer's message.
type Item struct {
	// ID may be empty. Two messages without one are never taken for the same.
	ID   string
	Kind Kind
	// Target is the channel or the role.
	Target             string
	FromName, FromRole string
	Text               string

	Mention, Historical bool
	// Replay says that the channel's history can be read again.
	Replay bool
	// Receipt is nil for a message that the broker will never deliver again.
	Receipt *Receipt
}

// key is what duplicates have in common. It is empty if there can be none.
func (i Item) key() string {
	switch {
	case i.ID != "":
		return "id " + i.ID
	case i.Receipt != nil:
		return "source " + i.Receipt.Source
	}
	return ""
}

// An entry is an item in the inbox.
type entry struct {
	Item
	key       string
	arrived   time.Time
	treatment treatment
	holds     []*hold
	carried   bool
}

func automatic(e *entry) bool { return !e.carried && e.treatment != keepForPull }
func pullable(e *entry) bool  { return e.treatment == keepForPull }

// An inbox holds what has arrived and is not yet settled, oldest first.
type inbox struct {
	entries []*entry
	handled recent
}

// Arrive reports a delivery.
func (m *Machine) Arrive(item Item) {
	if m.stopped {
		return
	}
	e := &entry{Item: item, key: item.key(), arrived: m.now, treatment: m.attention.treat(item)}
	pending := m.inbox.find(e.key)
	if item.Receipt != nil {
		m.ackWait = item.Receipt.AckWait
		e.keep(item.Receipt, m.now)
	}
	switch {
	case pending != nil:
		if item.Receipt != nil {
			pending.keep(item.Receipt, m.now)
			m.news = m.news || !pending.carried && pending.treatment == wakeSeat
		}
	case m.inbox.handled.has(e.key), e.treatment == drop:
		m.ack(e)
	case e.treatment == wakeToPull:
		m.attention.addWake(wakeFor(item))
		m.news = true
		m.ack(e)
	default:
		m.inbox.entries = append(m.inbox.entries, e)
		m.news = m.news || e.treatment == wakeSeat
		if len(m.inbox.entries) > inboxSize {
			m.evict()
		}
	}
}

// evict drops the oldest item of the least urgent class. The newest entry is never
// carried, so there always is one.
func (m *Machine) evict() {
	ambient := func(e *entry) bool { return !e.carried && e.Kind == Channel }
	for _, class := range []func(*entry) bool{pullable, ambient, automatic} {
		if i := slices.IndexFunc(m.inbox.entries, class); i >= 0 {
			if e := m.inbox.entries[i]; e.Kind == Channel {
				m.ack(e)
			} else {
				m.inbox.remove(e)
			}
			return
		}
	}
}

// ack is the end of an item: it leaves the inbox, and later copies are skipped.
func (m *Machine) ack(e *entry) {
	m.inbox.remove(e)
	m.inbox.handled.add(e.key)
	for _, h := range e.holds {
		m.emit(Ack{h.receipt})
	}
}

// Pull removes and returns up to limit pull-only items, and counts the rest.
func (m *Machine) Pull(limit int) (items []Item, left int) {
	for _, e := range slices.Clone(m.inbox.entries) {
		if pullable(e) && len(items) < limit {
			items = append(items, e.Item)
			m.ack(e)
		}
	}
	return items, m.inbox.count(pullable)
}

// A Summary counts the items that wait.
type Summary struct {
	Automatic, PullOnly int
	// Oldest is when the first of the automatic items arrived, if there is one.
	Oldest time.Time
}

// Inbox sums up what waits. Items that a turn carries are left out.
func (m *Machine) Inbox() Summary {
	summary := Summary{Automatic: m.inbox.count(automatic), PullOnly: m.inbox.count(pullable)}
	if i := slices.IndexFunc(m.inbox.entries, automatic); i >= 0 {
		summary.Oldest = m.inbox.entries[i].arrived
	}
	return summary
}

func (in *inbox) find(key string) *entry {
	for _, e := range in.entries {
		if key != "" && e.key == key {
			return e
		}
	}
	return nil
}

func (in *inbox) count(class func(*entry) bool) (n int) {
	for _, e := range in.entries {
		if class(e) {
			n++
		}
	}
	return n
}

func (in *inbox) wakes() bool {
	return slices.ContainsFunc(in.entries, func(e *entry) bool { return !e.carried && e.treatment == wakeSeat })
}

// take marks every automatic item as carried, and returns them.
func (in *inbox) take() (taken []*entry) {
	for _, e := range in.entries {
		if automatic(e) {
			e.carried = true
			taken = append(taken, e)
		}
	}
	return taken
}

// release puts the items of a failed batch back in their places. Role requests are
// left to the broker, which may know a holder that does not fail.
func (in *inbox) release(entries []*entry) {
	for _, e := range entries {
		e.carried, e.treatment = false, wakeSeat
		if e.Kind == Role {
			in.remove(e)
		}
	}
}

func (in *inbox) remove(e *entry) {
	if i := slices.Index(in.entries, e); i >= 0 {
		in.entries = slices.Delete(in.entries, i, i+1)
	}
}
