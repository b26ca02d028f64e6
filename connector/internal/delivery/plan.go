package delivery

import (
	"cmp"
	"slices"
)

// A plan is what the next prompt would hold.
type plan struct {
	entries []*entry
	// shared says that it is no retry of a part, and so takes a wake, a task and new requests too.
	shared bool
	// wakes says that it is worth a turn of its own.
	wakes bool
	// room is what role requests have left of the page.
	room Size
}

// alone tells a role request that has failed here before. It may be what made its whole batch fail.
func alone(e *entry) bool { return e.Kind == Role && e.tries > 0 }

// plan is the next prompt, with its long texts shortened. One whose whole cannot be saved has to wait.
func (m *Machine) plan(room Size) plan {
	for {
		p := m.choose(room)
		i := slices.IndexFunc(p.entries, func(e *entry) bool { return e.fit(m.config.Save) != nil })
		if i < 0 {
			return p
		}
		e := p.entries[i]
		e.tries, e.notBefore = e.tries+1, m.now.Add(maxRetryDelay)
	}
}

// choose picks the entries of one prompt, in the order of their arrival.
func (m *Machine) choose(room Size) plan {
	var ready []*entry
	for _, e := range m.inbox.entries {
		if automatic(e) && !m.now.Before(e.notBefore) {
			ready = append(ready, e)
		}
	}
	first := m.firstInLine(ready)
	p := plan{shared: first == nil || first.lot == 0, wakes: first != nil}
	if i := slices.IndexFunc(ready, alone); i >= 0 && m.tasks.next(m.now) == nil {
		return plan{entries: ready[i : i+1], wakes: true}
	}
	ready = slices.DeleteFunc(ready, func(e *entry) bool { return alone(e) || e.lot != cmp.Or(first, &entry{}).lot })

	taken := make(map[*entry]bool, len(ready))
	fill := func(class func(*entry) bool) (all bool) {
		for _, e := range ready {
			if class(e) {
				if !room.take(e.size()) {
					return false
				}
				taken[e] = true
			}
		}
		return true
	}
	if fill(waitingRequest) {
		p.room = room
	}
	if fill(func(e *entry) bool { return !waitingRequest(e) && !chatter(e) }) {
		fill(chatter)
	}
	p.entries = slices.DeleteFunc(ready, func(e *entry) bool { return !taken[e] })
	return p
}

// firstInLine is the waking entry whose lot goes next. It is nil if there is none, and an
// entry of the shared lot stands for a wake or a task.
func (m *Machine) firstInLine(ready []*entry) *entry {
	waking := slices.DeleteFunc(slices.Clone(ready), func(e *entry) bool { return e.treatment != wakeSeat })
	if m.tasks.next(m.now) != nil {
		return &entry{}
	}
	if w := m.attention.wake; w != nil {
		waking = append(waking, &entry{retry: w.retry})
	}
	if len(waking) == 0 {
		return nil
	}
	return slices.MinFunc(waking, func(a, b *entry) int { return cmp.Compare(m.rank(a), m.rank(b)) })
}
