package delivery

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"
)

const (
	// inboxSize is how many channel posts may wait, and how many DMs.
	inboxSize     = 200
	postBytes     = 4 << 20
	rememberedIDs = 4096
	// An id over longestID is kept as its start and a digest.
	longestID = 256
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
	// ID is its sender's choice. It may be empty: two messages without one are never taken for the same.
	ID, FromID string
	Kind       Kind
	// Target is the channel or the role.
	Target             string
	FromName, FromRole string
	Text               string

	Mention, Historical bool
	// Replay says that the channel's history can be read again.
	Replay bool
	// Receipt is nil for a message that the broker will never deliver again.
	Receipt *Receipt

	// deliveries is the broker's count when the message first reached this seat.
	deliveries uint64
	// rest says where the whole of a shortened text is.
	rest string
}

// key is what duplicates have in common. It is empty if there can be none.
func (i Item) key() string {
	switch {
	case i.ID != "":
		return "id " + i.FromID + " " + i.ID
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
	retry
}

// weight is the memory that a peer can make an entry take.
func (e *entry) weight() int { return len(e.Text) }

func automatic(e *entry) bool      { return !e.carried && e.treatment != keepForPull }
func pullable(e *entry) bool       { return e.treatment == keepForPull }
func historical(e *entry) bool     { return e.Historical }
func waitingPost(e *entry) bool    { return !e.carried && e.Kind == Channel }
func chatter(e *entry) bool        { return waitingPost(e) && !e.Mention }
func waitingRequest(e *entry) bool { return !e.carried && e.Kind == Role }

// An inbox holds what has arrived and is not yet settled, oldest first.
type inbox struct {
	entries []*entry
	handled recent
	// dropped counts the posts that there was no room for, and untold those of them that no prompt has told of.
	dropped, untold int
	// unwanted counts those that attention has turned away.
	unwanted int
}

// Arrive reports a delivery.
func (m *Machine) Arrive(item Item) {
	if m.stopped {
		return
	}
	if len(item.ID) > longestID {
		item.ID = fmt.Sprintf("%.64s… %x", item.ID, sha256.Sum256([]byte(item.ID)))
	}
	e := &entry{Item: item, key: item.key(), arrived: m.now, treatment: m.attention.treat(item)}
	e.retry = m.intake.failed[e.key]
	pending := m.inbox.find(e.key)
	if item.Receipt != nil {
		m.ackWait, e.deliveries = item.Receipt.AckWait, item.Receipt.Count
		m.intake.more = m.intake.more || item.Kind == Role && item.Receipt.Behind > 0
		e.keep(item.Receipt, m.now)
	}
	switch {
	case pending != nil:
		if item.Receipt != nil {
			pending.keep(item.Receipt, m.now)
			m.news = m.news || !pending.carried && pending.treatment == wakeSeat
		}
	case m.inbox.handled.has(e.key):
		m.ack(e)
	case e.treatment == drop:
		m.inbox.unwanted++
		m.ack(e)
	case e.treatment == wakeToPull:
		m.attention.addWake(wakeFor(item))
		m.news = true
		m.ack(e)
	default:
		m.inbox.entries = append(m.inbox.entries, e)
		m.news = m.news || e.treatment == wakeSeat
		if e.Kind == Channel {
			m.evict()
		}
	}
}

// evict drops the oldest posts of the least urgent class until the rest fit. It leaves
// DMs and role requests alone: no more of those are taken than there is room for.
func (m *Machine) evict() {
	for _, class := range []func(*entry) bool{historical, pullable, chatter, waitingPost} {
		for m.inbox.count(waitingPost) > inboxSize || m.inbox.weight(waitingPost) > postBytes {
			i := slices.IndexFunc(m.inbox.entries, class)
			if i < 0 {
				break
			}
			e := m.inbox.entries[i]
			if m.ack(e); !e.Historical { // The channel still has its history.
				m.inbox.dropped++
				m.inbox.untold++
				m.emit(Dropped{1, "the inbox is full"})
			}
		}
	}
}

// ack is the end of an item: it leaves the inbox, and later copies are skipped.
func (m *Machine) ack(e *entry) {
	m.inbox.remove(e)
	m.inbox.handled.add(e.key)
	delete(m.intake.failed, e.key)
	for _, h := range e.holds {
		m.emit(Ack{h.receipt})
	}
}

// Pull moves pull-only items to a page, oldest first, and counts those that do not fit.
func (m *Machine) Pull(page *Page) (left int) {
	for _, e := range slices.Clone(m.inbox.entries) {
		if !pullable(e) || e.fit(m.config.Save) != nil || !page.Add(e.Item) {
			continue
		}
		m.ack(e)
		if b := m.batchIn(m.session); b != nil {
			b.pulled = append(b.pulled[max(0, len(b.pulled)+1-inboxSize):], e)
		}
	}
	return m.inbox.count(pullable)
}

// A Summary counts the items that wait.
type Summary struct {
	Automatic, PullOnly int
	// Oldest is when the first of the automatic items arrived, if there is one.
	Oldest time.Time
	// Dropped counts the posts that there was no room for, and Unwanted those that were muted or out of focus.
	Dropped, Unwanted int
}

// Inbox sums up what waits. Items that a turn carries are left out.
func (m *Machine) Inbox() Summary {
	summary := Summary{Automatic: m.inbox.count(automatic), PullOnly: m.inbox.count(pullable), Dropped: m.inbox.dropped, Unwanted: m.inbox.unwanted}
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

func (in *inbox) weight(class func(*entry) bool) (bytes int) {
	for _, e := range in.entries {
		if class(e) {
			bytes += e.weight()
		}
	}
	return bytes
}

func (in *inbox) remove(e *entry) {
	if i := slices.Index(in.entries, e); i >= 0 {
		in.entries = slices.Delete(in.entries, i, i+1)
	}
}
