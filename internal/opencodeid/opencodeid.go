// Package opencodeid mints ids in the form that OpenCode uses: a prefix, twelve
// hex digits that order the id in time, and fourteen random characters.
package opencodeid

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"time"
)

// Prefixes of the ids that OpenCode mints.
const (
	Session    = "ses"
	Message    = "msg"
	Part       = "prt"
	Event      = "evt"
	Permission = "per"
)

const (
	base62      = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	perMilli    = 4096
	stampMask   = 1<<48 - 1
	randomChars = 14
)

// A Generator mints ids that keep their order even within one millisecond.
// The zero value is ready, and safe for concurrent use.
type Generator struct {
	mu   sync.Mutex
	last uint64
}

// Ascending returns an id that sorts after every earlier one, as the ids of
// messages, parts and events do.
func (g *Generator) Ascending(prefix string) string {
	return format(prefix, g.stamp())
}

// Descending returns an id that sorts before every earlier one, as the ids of
// sessions do.
func (g *Generator) Descending(prefix string) string {
	return format(prefix, ^g.stamp())
}

func (g *Generator) stamp() uint64 {
	now := uint64(time.Now().UnixMilli()) * perMilli
	g.mu.Lock()
	defer g.mu.Unlock()
	g.last = max(g.last, now) + 1
	return g.last
}

func format(prefix string, stamp uint64) string {
	var random [randomChars]byte
	for i := range random {
		random[i] = base62[rand.IntN(len(base62))]
	}
	return fmt.Sprintf("%s_%012x%s", prefix, stamp&stampMask, random[:])
}
