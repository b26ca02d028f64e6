package mesh

import (
	"slices"
	"sync"
)

const (
	rememberedSenders = 256
	rememberedAsks    = 32
	excerptLength     = 60
	// idsLength bounds the ids of a message that is remembered for its answer.
	idsLength = 1 << 10
)

// Ask is a DM or role request, as far as an answer needs it.
type Ask struct {
	ID, ContextID string
	// Excerpt is the start of its text.
	Excerpt  string
	Answered bool
}

// Correspondent is a member that has written to the seat or to its channels.
type Correspondent struct {
	Sender
	// Asks holds its latest DMs and role requests, oldest first.
	Asks []Ask
}

// senders remembers who wrote lately, the latest last, so that one who has left
// the roster can still be answered.
type senders struct {
	mu   sync.Mutex
	list []*Correspondent
}

func (s *senders) note(arrivals []Arrival) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, arrival := range arrivals {
		peer := &Correspondent{}
		if i := s.index(arrival.From.ID); i >= 0 {
			peer = s.list[i]
			s.list = slices.Delete(s.list, i, i+1)
		}
		peer.Sender = arrival.From
		s.list = appendLatest(s.list, peer, rememberedSenders)

		known := slices.ContainsFunc(peer.Asks, func(ask Ask) bool { return ask.ID == arrival.ID })
		if arrival.Kind != Channel && arrival.ID != "" && !known && len(arrival.ID)+len(arrival.ContextID) <= idsLength {
			excerpt := clip(arrival.Text, excerptLength)
			peer.Asks = appendLatest(peer.Asks, Ask{ID: arrival.ID, ContextID: arrival.ContextID, Excerpt: excerpt}, rememberedAsks)
		}
	}
}

func (s *senders) index(id string) int {
	return slices.IndexFunc(s.list, func(peer *Correspondent) bool { return peer.ID == id })
}

// appendLatest appends an item, and drops the oldest one of a full list.
func appendLatest[T any](list []T, item T, limit int) []T {
	if len(list) >= limit {
		list = slices.Delete(list, 0, 1)
	}
	return append(list, item)
}

// Correspondents lists those who have written lately.
func (l *Link) Correspondents() []Correspondent {
	l.senders.mu.Lock()
	defer l.senders.mu.Unlock()
	list := make([]Correspondent, len(l.senders.list))
	for i, peer := range l.senders.list {
		list[i] = Correspondent{Sender: peer.Sender, Asks: slices.Clone(peer.Asks)}
	}
	return list
}

// answered records that a peer's message has had its answer.
func (s *senders) answered(peerID, messageID string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := s.index(peerID); i >= 0 {
		for j, ask := range s.list[i].Asks {
			s.list[i].Asks[j].Answered = ask.Answered || ask.ID == messageID
		}
	}
}
