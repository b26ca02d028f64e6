package tools

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/seatcheck/seatcheck/connector/internal/mesh"
)

func (k *kit) roster(ctx context.Context, _ none) (string, error) {
	roster, err := k.link.Roster(ctx)
	if err != nil {
		return "", err
	}
	lines := []string{"On the mesh:"}
	for _, record := range roster {
		line := "- " + describePeer(senderOf(record)) + ": " + describeActivity(record)
		if record.Attention != "" && record.Attention != "open" {
			line += fmt.Sprintf(", attention %q", record.Attention)
		}
		if model, ok := record.Card.Meta["model"].(string); ok {
			line += fmt.Sprintf(", model %q", model)
		}
		if record.Card.ID == k.link.Identity().Principal() {
			line += " (you)"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n"), nil
}

func senderOf(record mesh.Record) mesh.Sender {
	return mesh.Sender{ID: record.Card.ID, Name: record.Card.Name, Role: record.Card.Role}
}

func describePeer(peer mesh.Sender) string {
	if peer.Role == "" {
		return fmt.Sprintf("%q (id %s)", peer.Name, peer.ID)
	}
	return fmt.Sprintf("%q (role %q, id %s)", peer.Name, peer.Role, peer.ID)
}

func describeActivity(record mesh.Record) string {
	if record.Activity == "" {
		return string(record.Status)
	}
	return fmt.Sprintf("%s on %q", record.Status, record.Activity)
}

// directory is everyone whom a name can mean.
type directory struct {
	present []mesh.Sender
	// absent holds those who are offline, or are known only by what they wrote.
	absent []mesh.Sender
}

func (k *kit) directory(ctx context.Context) (directory, error) {
	roster, err := k.link.Roster(ctx)
	var d directory
	listed := map[string]bool{}
	for _, record := range roster {
		if listed[record.Card.ID] = true; record.Status == mesh.Offline {
			d.absent = append(d.absent, senderOf(record))
		} else {
			d.present = append(d.present, senderOf(record))
		}
	}
	for _, peer := range k.link.Correspondents() {
		if !listed[peer.ID] {
			d.absent = append(d.absent, peer.Sender)
		}
	}
	return d, err
}

// find lists who goes by an id or a name. An id beats a name, since anybody can
// take any name, and one who is present beats an earlier bearer of the name.
func (d directory) find(who string) []mesh.Sender {
	who = strings.TrimSpace(who)
	for _, peer := range slices.Concat(d.present, d.absent) {
		if peer.ID == who {
			return []mesh.Sender{peer}
		}
	}
	for _, peers := range [][]mesh.Sender{d.present, d.absent} {
		other := func(peer mesh.Sender) bool { return !strings.EqualFold(strings.TrimSpace(peer.Name), who) }
		if found := slices.DeleteFunc(slices.Clone(peers), other); len(found) > 0 {
			return found
		}
	}
	return nil
}

// one returns the only peer who goes by an id or a name.
func (d directory) one(who string) (mesh.Sender, error) {
	switch found := d.find(who); len(found) {
	case 0:
		return mesh.Sender{}, unknownPeer(who)
	case 1:
		return found[0], nil
	default:
		var bearers []string
		for _, peer := range found {
			bearers = append(bearers, describePeer(peer))
		}
		return mesh.Sender{}, fmt.Errorf("%q is ambiguous, so give an id: %s", who, strings.Join(bearers, "; "))
	}
}

func unknownPeer(who string) error {
	return fmt.Errorf("%q is unknown here; cotal_roster lists the peers", who)
}
