package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/seatcheck/seatcheck/connector/internal/mesh"
)

type dmArgs struct {
	To      string `json:"to" jsonschema:"The peer's name or id."`
	Text    string `json:"text" jsonschema:"The message."`
	ReplyTo string `json:"replyTo,omitempty" jsonschema:"The id of the message that this answers. Needed only if the tool asks for it."`
}

func (k *kit) dm(ctx context.Context, args dmArgs) (string, error) {
	directory, err := k.directory(ctx)
	if err != nil {
		return "", err
	}
	peer, err := directory.one(args.To)
	if err != nil {
		return "", badArgument("to", err)
	}
	ask, err := k.answering(peer.ID, args.ReplyTo)
	if err != nil {
		return "", badArgument("replyTo", err)
	}
	receipt, err := k.link.Publish(ctx, mesh.Message{Kind: mesh.DM, Target: peer.ID, Text: args.Text, ReplyTo: ask.ID, ContextID: ask.ContextID})
	if err != nil {
		return "", err
	}
	result := fmt.Sprintf("Sent to %s, sequence %d.", describePeer(peer), receipt.Sequence)
	if !slices.Contains(directory.present, peer) {
		result += " That peer is not on the mesh now, and may never read it."
	}
	return result, nil
}

// answering picks the peer's message that a DM answers. It may be none.
func (k *kit) answering(peerID, replyTo string) (mesh.Ask, error) {
	var waiting []mesh.Ask
	for _, peer := range k.link.Correspondents() {
		if peer.ID != peerID {
			continue
		}
		for _, ask := range peer.Asks {
			if ask.ID == replyTo {
				return ask, nil
			}
			sameConversation := func(earlier mesh.Ask) bool { return earlier.ContextID == ask.ContextID }
			if !ask.Answered && !slices.ContainsFunc(waiting, sameConversation) {
				waiting = append(waiting, ask)
			}
		}
	}
	switch {
	case replyTo != "" || len(waiting) == 0:
		return mesh.Ask{ID: replyTo}, nil
	case len(waiting) == 1:
		return waiting[0], nil
	}
	var choices []string
	for _, ask := range waiting {
		choices = append(choices, fmt.Sprintf("%q, which began %q", ask.ID, ask.Excerpt))
	}
	return mesh.Ask{}, fmt.Errorf("several conversations with that peer wait, so name one: %s", strings.Join(choices, "; "))
}

type anycastArgs struct {
	Role string `json:"role" jsonschema:"The role, as cotal_roster shows it."`
	Text string `json:"text" jsonschema:"The request."`
}

func (k *kit) anycast(ctx context.Context, args anycastArgs) (string, error) {
	if err := k.link.CheckTarget(mesh.Role, args.Role); err != nil {
		return "", badArgument("role", err)
	}
	directory, err := k.directory(ctx)
	if err != nil {
		return "", err
	}
	receipt, err := k.link.Publish(ctx, mesh.Message{Kind: mesh.Role, Target: args.Role, Text: args.Text})
	if err != nil {
		return "", err
	}
	holders := slices.DeleteFunc(directory.present, func(peer mesh.Sender) bool { return peer.Role != args.Role })
	return fmt.Sprintf("Queued for @%s, sequence %d. Holders on the mesh now: %d.", args.Role, receipt.Sequence, len(holders)), nil
}

type sendArgs struct {
	Text     string   `json:"text" jsonschema:"The post."`
	Channel  string   `json:"channel,omitempty" jsonschema:"By default, the first channel that you have joined."`
	Mentions []string `json:"mentions,omitempty" jsonschema:"Names of peers to wake. A name in the text alone wakes nobody."`
}

func (k *kit) send(ctx context.Context, args sendArgs) (string, error) {
	name, err := k.postTarget(args.Channel)
	if err != nil {
		return "", badArgument("channel", err)
	}
	mentions, err := k.mentionedNames(ctx, args.Mentions)
	if err != nil {
		return "", err
	}
	receipt, err := k.link.Publish(ctx, mesh.Message{Kind: mesh.Channel, Target: name, Text: args.Text, Mentions: mentions})
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("Posted on #%s, sequence %d.", name, receipt.Sequence), nil
}

func (k *kit) postTarget(given string) (string, error) {
	if name := channelName(given); name != "" {
		return name, k.link.CheckTarget(mesh.Channel, name)
	}
	for _, joined := range k.link.Joined() {
		if k.link.CheckTarget(mesh.Channel, joined.Name) == nil {
			return joined.Name, nil
		}
	}
	return "", errors.New("name one, since you have joined none that you may post on")
}

// mentionedNames refuses a mention that would wake nobody.
func (k *kit) mentionedNames(ctx context.Context, mentions []string) ([]string, error) {
	if len(mentions) == 0 {
		return nil, nil
	}
	directory, err := k.directory(ctx)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, who := range mentions {
		found := directory.find(strings.TrimPrefix(who, "@"))
		if len(found) == 0 {
			return nil, badArgument("mentions", unknownPeer(who))
		}
		names = append(names, found[0].Name)
	}
	return names, nil
}
