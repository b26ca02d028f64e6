package history

import (
	"regexp"
	"strconv"
	"strings"
)

// InboxCap is how many messages Cotal has a seat keep waiting before it may evict one.
const InboxCap = 200

// MessageKind is the way in which a text was put before a seat.
type MessageKind string

// The kinds of message.
const (
	DM          MessageKind = "dm"
	RoleRequest MessageKind = "role"
	Ambient     MessageKind = "ambient" // a channel post that mentions nobody
	Mention     MessageKind = "mention"
	OnceTask    MessageKind = "task"
	BootPrompt  MessageKind = "boot"
	TypedPrompt MessageKind = "typed"
)

// Durable reports whether the broker redelivers such a message until it is acked.
func (k MessageKind) Durable() bool { return k == DM || k == RoleRequest }

// FromPeer reports whether such a message rides in a batch.
func (k MessageKind) FromPeer() bool { return k.Durable() || k == Ambient || k == Mention }

// Message is a text that the world put before a seat.
type Message struct {
	Name string      `json:"name"`
	Kind MessageKind `json:"kind"`
	// ID is the envelope's id, or a task's goal id. It may be empty.
	ID   string `json:"id,omitempty"`
	From string `json:"from,omitempty"`
	// To is the seat, the role or the channel.
	To string `json:"to,omitempty"`
	// Text ends with the message's [Mark].
	Text string `json:"text"`
	// Bad is set for a malformed or spoofed envelope.
	Bad bool `json:"bad,omitempty"`
	// Owed is set for a valid DM whose consumer existed when it was sent, and
	// for a valid request to a role that a seat holds.
	Owed bool `json:"owed,omitempty"`
}

// Mark is the token by which a message is recognised in a prompt, however a connector words the rest.
func Mark(name string) string { return "{" + name + "}" }

var markPattern = regexp.MustCompile(`\{(m[0-9]+)\}`)

// Marked lists the names of the messages whose marks are in text, in order, with repeats.
func Marked(text string) []string {
	var names []string
	for _, match := range markPattern.FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	return names
}

func number(name string) int {
	n, _ := strconv.Atoi(strings.TrimPrefix(name, "m"))
	return n
}

// IsWake reports whether a prompt tells of a mention without showing it. The wording is
// the connector's own, so any line that speaks of one, and is no message, will do.
func IsWake(prompt string) bool {
	for line := range strings.Lines(strings.ToLower(prompt)) {
		if (strings.Contains(line, "mention") || strings.Contains(line, "cotal_inbox")) && len(Marked(line)) == 0 {
			return true
		}
	}
	return false
}
