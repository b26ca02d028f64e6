package tools

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/delivery"
)

type recallCursor struct {
	focusSince time.Time
	sequence   uint64
}

type page struct {
	*delivery.Page
	// left counts what did not fit.
	left int
}

func (k *kit) inbox(ctx context.Context, _ none) (string, error) {
	var p page
	p.Page, p.left = k.seat.PullInbox()
	// What has been pulled is shown whatever becomes of the recall.
	recallErr := k.recall(ctx, &p)

	lines := append([]string{fmt.Sprintf("Messages: %d", len(p.Entries))}, p.Entries...)
	if p.left > 0 {
		lines = append(lines, fmt.Sprintf("(%d more: call cotal_inbox again.)", p.left))
	}
	if recallErr != nil {
		lines = append(lines, fmt.Sprintf("(What focus held back cannot be read now: %v.)", recallErr))
	}
	return strings.Join(lines, "\n"), nil
}

// recall adds the posts that focus has dropped, each once. A quiet or muted
// channel is not subject to focus.
func (k *kit) recall(ctx context.Context, p *page) error {
	attention, since := k.seat.Attention()
	if attention != delivery.Focus {
		return nil
	}
	modes := k.link.Self().ChannelModes
	posts, more, err := k.link.Recall(ctx, since, k.recalledIn(since), func(channel string) bool { return modes[channel] == "" })
	if err != nil {
		return err
	}
	p.left += more

	k.mu.Lock()
	defer k.mu.Unlock()
	for _, post := range posts {
		item := delivery.Item{
			Kind: delivery.Channel, Target: post.Target, FromName: post.From.Name, FromRole: post.From.Role,
			Text: post.Text, Mention: post.Mention, Historical: true,
		}
		switch {
		case post.Sequence <= k.recalled.sequence: // Another call has shown it meanwhile.
		case p.Add(item):
			k.recalled.sequence = post.Sequence
		default:
			p.left++
		}
	}
	return nil
}

// recalledIn is the sequence up to which a spell of focus has been recalled.
func (k *kit) recalledIn(focusSince time.Time) uint64 {
	k.mu.Lock()
	defer k.mu.Unlock()
	if !k.recalled.focusSince.Equal(focusSince) {
		k.recalled = recallCursor{focusSince: focusSince}
	}
	return k.recalled.sequence
}
