package mesh

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/seatcheck/seatcheck/connector/internal/channel"
)

// Kind is how a message was addressed.
type Kind string

// The kinds of message.
const (
	DM      Kind = "dm"
	Role    Kind = "role"
	Channel Kind = "channel"
)

// Sender is the author of a message. The subject vouches for ID alone: Name and
// Role are the sender's own words, and may hold anything.
type Sender struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Role string `json:"role,omitempty"`
}

// Arrival is a valid message for the seat.
type Arrival struct {
	// ID may be empty. Such a message is never the same as another.
	ID   string
	Kind Kind
	// Target is the channel or the role. It is empty for a DM.
	Target string
	From   Sender
	// Text is every part of the message, as the sender wrote it.
	Text               string
	ReplyTo, ContextID string

	// Mention is set on a channel post that names the seat. Recallable then says
	// whether the channel replays, so that the post can be read again.
	Mention, Recallable bool
	// Historical is set on what a backfill or a recall read. Sequence is then the
	// post's place in the chat stream.
	Historical bool
	Sequence   uint64
	// Delivery is nil for a channel post, which needs no ack.
	Delivery *Delivery

	// frame is set on a message that holds nothing but a frame of an event plane.
	frame bool
}

// FrameKind is the kind of the part in which an event plane publishes.
const FrameKind = "ag-ui.frame"

// envelope is a message on the wire. Part is what one element of parts holds.
type envelope[Part any] struct {
	ID        string   `json:"id"`
	TS        int64    `json:"ts"`
	Space     string   `json:"space"`
	From      Sender   `json:"from"`
	Channel   string   `json:"channel,omitempty"`
	To        string   `json:"to,omitempty"`
	ToService string   `json:"toService,omitempty"`
	Mentions  []string `json:"mentions,omitempty"`
	Parts     []Part   `json:"parts"`
	ReplyTo   string   `json:"replyTo,omitempty"`
	ContextID string   `json:"contextId,omitempty"`
}

type part struct {
	Kind      string          `json:"kind"`
	Text      string          `json:"text"`
	Data      json.RawMessage `json:"data,omitempty"`
	Name      string          `json:"name,omitempty"`
	MediaType string          `json:"mediaType,omitempty"`
	Digest    string          `json:"digest,omitempty"`
}

func (p part) String() string {
	switch p.Kind {
	case "text":
		return p.Text
	case "data":
		return string(p.Data)
	case "artifact":
		return fmt.Sprintf("(artifact %s, %s, %s)", p.Name, p.MediaType, p.Digest)
	}
	return fmt.Sprintf("(a part of kind %q)", p.Kind)
}

// parse takes kind, target and sender from the subject, which the broker
// polices, and the rest from the body.
func (n names) parse(subject string, body []byte) (Arrival, error) {
	arrival, sender, err := n.parseSubject(subject)
	if err != nil {
		return Arrival{}, err
	}
	// A field of the wrong type is left empty, and the rest is still read: an
	// extension part may use a known name in its own way.
	var message struct {
		envelope[part]
		ID any `json:"id"` // Tells a missing or mistyped id from an empty one.
	}
	if err := json.Unmarshal(body, &message); err != nil && !errors.As(err, new(*json.UnmarshalTypeError)) {
		return Arrival{}, errors.New("the body is not JSON")
	}
	id, hasID := message.ID.(string)
	switch {
	case !hasID:
		return Arrival{}, errors.New("the id is missing or not a string")
	case message.From.ID != sender:
		return Arrival{}, errors.New("from.id is not the sender in the subject")
	case message.Parts == nil:
		return Arrival{}, errors.New("parts is missing or not a list")
	}

	texts := make([]string, len(message.Parts))
	for i, part := range message.Parts {
		texts[i] = part.String()
	}
	arrival.ID, arrival.From, arrival.Text = id, message.From, strings.Join(texts, "\n")
	if arrival.From.Name == "" {
		arrival.From.Name = sender
	}
	arrival.From.Name, arrival.From.Role = clip(arrival.From.Name, nameLength), clip(arrival.From.Role, nameLength)
	arrival.ReplyTo, arrival.ContextID = message.ReplyTo, message.ContextID
	arrival.frame = len(message.Parts) == 1 && message.Parts[0].Kind == FrameKind
	arrival.Mention = arrival.Kind == Channel && slices.Contains(normalMentions(message.Mentions), normalName(n.Name))
	return arrival, nil
}

func (n names) parseSubject(subject string) (arrival Arrival, sender string, err error) {
	rest, inSpace := strings.CutPrefix(subject, n.subject())
	tokens := strings.Split(rest, ".")
	var from []string
	switch {
	case !inSpace:
	case tokens[0] == "inst" && len(tokens) == 5:
		arrival.Kind, from = DM, tokens[3:]
	case tokens[0] == "svc" && len(tokens) == 4:
		arrival.Kind, arrival.Target, from = Role, tokens[1], tokens[2:]
	case tokens[0] == "chat" && len(tokens) >= 4:
		arrival.Kind, arrival.Target = Channel, strings.Join(tokens[3:], ".")
		if channel.Check(arrival.Target) == nil {
			from = tokens[1:3]
		}
	}
	if sender = strings.Join(from, "."); !isPrincipal(sender) {
		return Arrival{}, "", errors.New("the subject names no valid sender and target")
	}
	return arrival, sender, nil
}

// isPrincipal reports whether id is an address of the form owner.actor.
func isPrincipal(id string) bool {
	owner, actor, _ := strings.Cut(id, ".")
	user, isUser := strings.CutPrefix(owner, "u_")
	isUser = isUser && len(user) == 26 && strings.Trim(user, "abcdefghijklmnopqrstuvwxyz234567") == ""
	return (owner == "local" || isUser) && channel.IsToken(actor) && !strings.Contains(actor, "-")
}

// nameLength is more than the bytes of any name that a seat may have.
const nameLength = 512

// clip copies the start of a text, so that the whole is not kept alive.
func clip(text string, bytes int) string {
	return strings.Clone(strings.ToValidUTF8(text[:min(len(text), bytes)], ""))
}

func normalName(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// normalMentions trims and lowercases names, and drops blanks and repeats.
func normalMentions(names []string) []string {
	var normal []string
	seen := map[string]bool{"": true}
	for _, name := range names {
		if name = normalName(name); !seen[name] {
			seen[name] = true
			normal = append(normal, name)
		}
	}
	return normal
}
