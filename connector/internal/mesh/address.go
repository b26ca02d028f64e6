package mesh

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	// homeKey is the key in a card's meta that tells one folder's seat from another's.
	homeKey = "home"
	// addressPoll is how often another seat's entry is looked at for a heartbeat.
	addressPoll = 250 * time.Millisecond
)

// homeOf names the agent's folder on this machine, and gives away neither.
func homeOf(config Config) string {
	machine, _ := os.Hostname() // Without one the folder alone must do.
	digest := sha256.Sum256([]byte(machine + "\x00" + config.Dir + "\x00" + config.Identity.UID))
	return hex.EncodeToString(digest[:8])
}

// checkAddress refuses to join beside a live seat with the same address, with which the DMs would be shared.
// An entry from another folder may be a dead seat's, so it is watched until it beats or has expired.
func (l *Link) checkAddress(c *Conn) error {
	var first uint64
	for began := time.Now(); ; {
		record, revision, err := l.ownEntry(c)
		if first == 0 {
			first = revision
		}
		switch {
		case err != nil:
			return err
		case record.Card.Meta[homeKey] == homeOf(l.config): // It is this seat's, or a dead one's.
			return nil
		case revision == 0, record.Status == Offline, revision == first && time.Since(began) > presenceLifetime:
			c.presenceRevision = &revision
			return nil
		case revision != first:
			return refusal{fmt.Errorf("another seat, %q, is running with the address %s: stop it, or launch this one with another --id or with --fresh",
				record.Card.Name, l.names.Principal())}
		}
		select {
		case <-time.After(addressPoll):
		case <-c.Done():
			return context.Cause(c.ctx)
		}
	}
}

// ownEntry reads what presence has under the seat's address. The revision is 0 if there is nothing.
func (l *Link) ownEntry(c *Conn) (record Record, revision uint64, err error) {
	ctx, cancel := context.WithTimeout(c.ctx, answerLimit)
	defer cancel()
	request := fmt.Appendf(nil, `{"last_by_subj":%q}`, l.names.presenceKey())
	msg, err := c.NATS.RequestWithContext(ctx, "$JS.API.STREAM.MSG.GET."+bucketStream(l.names.presenceBucket()), request)
	var answer struct {
		Message struct {
			Seq  uint64
			Data []byte
		}
		Error *jetstream.APIError
	}
	if err == nil {
		err = json.Unmarshal(msg.Data, &answer)
	}
	if err == nil && answer.Error != nil && answer.Error.ErrorCode != jetstream.JSErrCodeMessageNotFound {
		err = answer.Error
	}
	if err != nil {
		return Record{}, 0, fmt.Errorf("read presence: %w", err)
	}
	if json.Unmarshal(answer.Message.Data, &record) != nil {
		record.Status = Offline // A deleted key has no record.
	}
	return record, answer.Message.Seq, nil
}
