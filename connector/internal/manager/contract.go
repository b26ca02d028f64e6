package manager

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/mesh"
)

const describeResend = 250 * time.Millisecond

// digests pin the schemas of a command. A manager refuses a call without them.
type digests struct {
	Input  string `json:"inputDigest,omitempty"`
	Output string `json:"outputDigest,omitempty"`
}

// contract holds the digests of a manager's turn commands, by name.
type contract map[string]digests

func (c *Client) digestsOf(ctx context.Context, conn *mesh.Conn, command string) (digests, error) {
	known := c.contract.Load()
	if known == nil {
		found, err := c.discover(ctx, conn)
		if err != nil {
			return digests{}, fmt.Errorf("describe: %w", err)
		}
		known = &found
		c.contract.Store(known)
	}
	found, ok := (*known)[command]
	if !ok {
		return digests{}, &refusal{Code: "not-found", Message: "it has no such command"}
	}
	return found, nil
}

// discover asks the manager for its clusters of commands, and reads those that
// are about turns from the contract store.
func (c *Client) discover(ctx context.Context, conn *mesh.Conn) (contract, error) {
	var described struct {
		Descriptor struct {
			Clusters []struct {
				Digest   string   `json:"digest"`
				Commands []string `json:"commands"`
			} `json:"clusters"`
		} `json:"descriptor"`
	}
	if err := c.ask(ctx, conn, question{command: "describe", resend: describeResend}, &described); err != nil {
		return nil, err
	}
	found := contract{}
	for _, cluster := range described.Descriptor.Clusters {
		if !slices.ContainsFunc(cluster.Commands, func(name string) bool { return strings.HasPrefix(name, "turn-") }) {
			continue
		}
		var manifest struct {
			Root string `json:"root"`
		}
		var document struct {
			Commands []struct {
				Name string `json:"name"`
				digests
			} `json:"commands"`
		}
		if err := c.fetch(ctx, conn, cluster.Digest, &manifest); err != nil {
			return nil, err
		}
		if err := c.fetch(ctx, conn, manifest.Root, &document); err != nil {
			return nil, err
		}
		for _, command := range document.Commands {
			found[command.Name] = command.digests
		}
	}
	return found, nil
}

// fetch reads an artifact, and checks that it is the one that the digest names.
// Artifacts are stored in canonical form, so their bytes are what was hashed.
func (c *Client) fetch(ctx context.Context, conn *mesh.Conn, digest string, artifact any) error {
	want, err := hex.DecodeString(strings.TrimPrefix(digest, "sha256:"))
	if err != nil || len(want) != sha256.Size {
		return fmt.Errorf("%q is not a SHA-256 digest", digest)
	}
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	space := c.link.Identity().Space
	msg, err := conn.NATS.RequestWithContext(ctx, fmt.Sprintf("$JS.API.DIRECT.GET.EPC_%s.cotal.%s.epc.%x", space, space, want), nil)
	switch {
	case err != nil:
		return fmt.Errorf("read %s from the contract store: %w", digest, err)
	case len(msg.Data) == 0:
		return fmt.Errorf("the contract store lacks %s", digest)
	case sha256.Sum256(msg.Data) != [sha256.Size]byte(want):
		return fmt.Errorf("what the contract store holds as %s has another digest", digest)
	}
	return json.Unmarshal(msg.Data, artifact)
}
