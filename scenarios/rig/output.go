package rig

import "sync"

// outputLimit bounds what is kept of each end of a stream, so that a seat that floods it costs no memory.
const outputLimit = 64 << 10

// output keeps the start and the end of what a process prints.
type output struct {
	mu         sync.Mutex
	head, tail []byte
	skipped    bool
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	room := min(outputLimit-len(o.head), len(p))
	o.head = append(o.head, p[:room]...)
	if o.tail = append(o.tail, p[room:]...); len(o.tail) > outputLimit {
		o.tail, o.skipped = o.tail[len(o.tail)-outputLimit:], true
	}
	return len(p), nil
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.skipped {
		return string(o.head) + "\n[…]\n" + string(o.tail)
	}
	return string(o.head) + string(o.tail)
}
