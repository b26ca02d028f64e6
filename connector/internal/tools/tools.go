// Package tools holds the cotal_* tools, through which a model uses the mesh.
//
// Each tool is declared once: a name, a description and a method whose argument
// struct is also its schema. Results are text. Whatever a peer wrote is quoted
// or framed in them, so that it cannot pass for a line of ours.
package tools

import (
	"context"
	"sync"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/delivery"
	"github.com/seatcheck/seatcheck/connector/internal/host"
	"github.com/seatcheck/seatcheck/connector/internal/manager"
	"github.com/seatcheck/seatcheck/connector/internal/mesh"
)

const namespace = "cotal"

// Seat is what the tools need of the seat's own state. Its setters also show
// the change in presence.
type Seat interface {
	// PullInbox moves pull-only items to a page, and counts those that do not fit.
	PullInbox() (page *delivery.Page, left int)
	Inbox() delivery.Summary
	Attention() (mode delivery.Attention, focusSince time.Time)
	SetAttention(delivery.Attention)
	SetChannelMode(channel string, mode delivery.ChannelMode)
	// SetStatus leaves an empty status or a nil activity as it is.
	SetStatus(status mesh.Status, activity *string)
	// Yield settles a turn of the manager's. An empty GoalID means the running one.
	Yield(ctx context.Context, yield manager.Yield) error
}

// kit is the tools of one seat.
type kit struct {
	link  *mesh.Link
	seat  Seat
	tools []host.Tool

	mu sync.Mutex
	// recalled is how far cotal_inbox has read in the present spell of focus.
	recalled recallCursor
}

var catalog = sync.OnceValue(func() []declaration {
	return []declaration{
		declare("orientation", (*kit).orientation, "Find out who you are on the Cotal mesh: your identity, channels, peers and unread messages."),
		declare("connection_status", (*kit).connectionStatus, "Check the link to the mesh. Works when the link is down."),
		declare("reconnect", (*kit).reconnect, "Rebuild the link to the mesh, with the same identity. Use it when the link is stuck."),
		declare("roster", (*kit).roster, "List the peers on the mesh, with their roles and what they are doing."),
		declare("status", (*kit).status, "Set what peers see of you, and how much channel traffic reaches you. With no arguments, report it."),
		declare("inbox", (*kit).inbox, "Read and clear the messages that never wake you: quiet channels, history, and what focus held back."),
		declare("dm", (*kit).dm, "Send a direct message to one peer. It answers that peer's oldest unanswered message, if there is one."),
		declare("anycast", (*kit).anycast, "Send a request to a role. One holder of the role gets it; it waits if there is none."),
		declare("send", (*kit).send, "Post on a channel, for everyone who has joined it."),
		declare("channels", (*kit).channels, "List the channels that you have joined or that the space has registered."),
		declare("channel_info", (*kit).channelInfo, "Read a channel's description, instructions and replay setting."),
		declare("channel_mode", (*kit).channelMode, "Make a channel normal, quiet or muted for you, until you restart."),
		declare("join", (*kit).join, "Start reading a channel. Its history, if it keeps any, goes to cotal_inbox."),
		declare("leave", (*kit).leave, "Stop reading a channel."),
		declare("yield", (*kit).yield, "Report how a task from your manager went. Ending your turn without it reports done."),
	}
})

// New returns the tools of a seat.
func New(link *mesh.Link, seat Seat) []host.Tool {
	k := &kit{link: link, seat: seat}
	for _, declared := range catalog() {
		k.tools = append(k.tools, declared.boundTo(k))
	}
	return k.tools
}
