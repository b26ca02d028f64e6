package mesh

import (
	"strings"

	"github.com/seatcheck/seatcheck/connector/internal/settings"
)

// names spells the subjects, streams, buckets and consumers of one seat.
type names struct{ settings.Identity }

func (n names) subject(tokens ...string) string {
	return "cotal." + n.Space + "." + strings.Join(tokens, ".")
}

func (n names) post(channel string) string  { return n.subject("chat", n.Principal(), channel) }
func (n names) posts(pattern string) string { return n.subject("chat.*.*", pattern) }

func (n names) chatStream() string { return "CHAT_" + n.Space }
func (n names) dmStream() string   { return "DM_" + n.Space }
func (n names) taskStream() string { return "TASK_" + n.Space }

func (n names) presenceBucket() string { return "cotal_presence_" + n.Space }
func (n names) channelBucket() string  { return "cotal_channels_" + n.Space }
func (n names) presenceKey() string    { return "$KV." + n.presenceBucket() + "." + n.Principal() }

// consumer names a consumer that belongs to this life of the seat.
func (n names) consumer(prefix string) string {
	return prefix + "_" + n.Owner + "-" + n.Actor + "-" + n.UID
}

func bucketStream(bucket string) string { return "KV_" + bucket }
