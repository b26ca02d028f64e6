package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/delivery"
	"github.com/seatcheck/seatcheck/connector/internal/manager"
	"github.com/seatcheck/seatcheck/connector/internal/mesh"
)

const (
	// stallLimit is how long the head of the queue may wait in a healthy seat.
	stallLimit     = 10 * time.Minute
	reconnectLimit = 10 * time.Second
	answerLimit    = 2 * time.Second
	// maxActivity keeps presence small: it is written every two seconds.
	maxActivity = 500
)

func (k *kit) orientation(ctx context.Context, _ none) (string, error) {
	roster, err := k.roster(ctx, none{})
	if err != nil {
		return "", err
	}
	me, inbox := k.link.Identity(), k.seat.Inbox()
	var channels, tools []string
	for _, joined := range k.link.Joined() {
		channels = append(channels, "#"+joined.Name)
	}
	for _, tool := range k.tools {
		tools = append(tools, namespace+"_"+tool.Name)
	}
	return strings.Join([]string{
		fmt.Sprintf("You are %s in space %s.", describePeer(mesh.Sender{ID: me.Principal(), Name: me.Name, Role: me.Role}), me.Space),
		k.describeStatus(),
		"Channels: " + listOr(channels, "none"),
		fmt.Sprintf("Unread: %d that will come by themselves, %d in cotal_inbox", inbox.Automatic, inbox.PullOnly),
		fmt.Sprintf("Posts not shown: %d for want of room, %d muted or out of focus", inbox.Dropped, inbox.Unwanted),
		"Tools: " + listOr(tools, "none"),
		roster,
	}, "\n"), nil
}

func (k *kit) connectionStatus(ctx context.Context, _ none) (string, error) {
	state, problem := k.link.State()
	conn, err := k.link.Conn()
	if err != nil {
		return fmt.Sprintf("%s: %v", state, cmp.Or(problem, err)), nil
	}
	ctx, cancel := context.WithTimeout(ctx, answerLimit)
	defer cancel()
	if conn.Flush(ctx) != nil {
		return "degraded: the link is open, but the broker does not answer; try cotal_reconnect", nil
	}
	if inbox := k.seat.Inbox(); inbox.Automatic > 0 && time.Since(inbox.Oldest) >= stallLimit {
		return fmt.Sprintf("stalled: the link is up, but a message has waited %s for a turn", time.Since(inbox.Oldest).Round(time.Second)), nil
	}
	return "ready: joined as " + k.link.Identity().Principal(), nil
}

func (k *kit) reconnect(ctx context.Context, _ none) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, reconnectLimit)
	defer cancel()
	if err := k.link.Reconnect(ctx); err != nil {
		return "", fmt.Errorf("not connected yet: %w", err)
	}
	return "Reconnected as " + k.link.Identity().Principal() + ".", nil
}

type statusArgs struct {
	Status    mesh.Status        `json:"status,omitempty" jsonschema:"What you are doing. It also follows your turns by itself."`
	Attention delivery.Attention `json:"attention,omitempty" jsonschema:"open: every post wakes you. dnd: only mentions do, and the rest rides your next turn. focus: posts are held back for cotal_inbox. DMs and role requests always wake you."`
	Activity  *string            `json:"activity,omitempty" jsonschema:"A few words for the roster. An empty string clears them."`
}

func (k *kit) status(_ context.Context, args statusArgs) (string, error) {
	if args.Activity != nil && len(*args.Activity) > maxActivity {
		return "", badArgument("activity", fmt.Errorf("it is over %d bytes", maxActivity))
	}
	if args.Attention != "" {
		k.seat.SetAttention(args.Attention)
	}
	if args.Status != "" || args.Activity != nil {
		k.seat.SetStatus(args.Status, args.Activity)
	}
	return k.describeStatus(), nil
}

func (k *kit) describeStatus() string {
	attention, _ := k.seat.Attention()
	return fmt.Sprintf("Status: %s. Attention: %s.", describeActivity(k.link.Self()), attention)
}

type yieldArgs struct {
	Status yieldStatus `json:"status" jsonschema:"done, blocked if you cannot go on, or handoff if a peer should."`
	To     string      `json:"to,omitempty" jsonschema:"The peer who takes over. A handoff needs it."`
	Note   string      `json:"note,omitempty" jsonschema:"What the manager should know."`
	Turn   string      `json:"turn,omitempty" jsonschema:"The turn's id. By default, the one that you are working on."`
}

func (k *kit) yield(ctx context.Context, args yieldArgs) (string, error) {
	if args.Status == manager.Handoff && strings.TrimSpace(args.To) == "" {
		return "", badArgument("to", errors.New("a handoff must name who takes over"))
	}
	if err := k.seat.Yield(ctx, manager.Yield{GoalID: args.Turn, Status: string(args.Status), To: args.To, Note: args.Note}); err != nil {
		return "", err
	}
	return fmt.Sprintf("The manager has recorded the turn as %s.", args.Status), nil
}
