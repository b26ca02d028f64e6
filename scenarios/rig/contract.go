package rig

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"sync"

	"github.com/gowebpki/jcs"
)

// contract is what the manager publishes about its commands: artifacts by digest, and the digests that a call must name.
type contract struct {
	artifacts map[string][]byte
	cluster   string
	commands  map[string]digests
}

type digests struct {
	Input  string `json:"inputDigest"`
	Output string `json:"outputDigest"`
}

var turnCommands = []string{"turn-pending", "turn-yield", "turn-unconfirmed"}

var managerContract = sync.OnceValue(func() *contract {
	c := &contract{artifacts: map[string][]byte{}, commands: map[string]digests{}}
	var commands []map[string]any
	for _, name := range turnCommands {
		// The titles give each command digests of its own, so that a mix-up shows.
		input := map[string]any{"type": "object", "title": name + " input"}
		if name == "turn-pending" {
			input = map[string]any{"type": "null"}
		}
		d := digests{Input: c.publish(input), Output: c.publish(map[string]any{"type": "object", "title": name + " output"})}
		c.commands[name] = d
		commands = append(commands, map[string]any{
			"name": name, "class": "ephemeral", "targeted": true, "modes": []string{"self"},
			"capability": "turn", "inputDigest": d.Input, "outputDigest": d.Output,
		})
	}
	c.cluster = c.publish(map[string]any{"urn": "test.seatcheck.turns", "revision": 1, "attributes": []any{}, "events": []any{}, "commands": commands})
	return c
})

// publish stores a document and the manifest that roots it, and returns the manifest's digest.
func (c *contract) publish(document any) string {
	return c.store(map[string]any{"v": 1, "root": c.store(document), "members": []any{}})
}

func (c *contract) store(value any) string {
	canonical := must(jcs.Transform(must(json.Marshal(value))))
	sum := sha256.Sum256(canonical)
	c.artifacts[hex.EncodeToString(sum[:])] = canonical
	return "sha256:" + hex.EncodeToString(sum[:])
}
