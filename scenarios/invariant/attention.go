package invariant

import (
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

var wakeNotLost = Invariant{
	ID:     "wake-not-lost",
	Claims: []string{"attention.focus-wake"},
	Says:   "Each unmuted focus mention delivered to a seat that keeps running is followed by a wake: where attention.rearm is claimed, in a turn that did not fail.",
	check: inEachLife(func(l *life, t *tally) {
		told, owed := l.wakes()
		if told > 0 {
			t.holds()
		}
		if len(owed) > 0 && happened(l.healed) {
			t.breaks(l.healed, owed[0].Message, "%s mentioned %s in focus, and no turn that ended well has told of it", owed[0].Message, l.seat)
		}
	}),
}

var pullOnly = Invariant{
	ID:     "pull-only",
	Claims: []string{"attention.quiet", "channel.replay"},
	Says:   "Quiet ambient and history ride no prompt.",
	check:  inEachLife(checkPullOnly),
}

// attention is what a seat's presence says of the channel traffic that it wants.
type attention struct {
	Mode     string            `json:"attention"`
	Channels map[string]string `json:"channelModes"`
}

// attentions returns the attention under which the seat took a delivery. That is the zero value
// before its first presence, and if it changed too soon after to tell the order.
func (l *life) attentions() func(delivery *history.Entry) attention {
	var (
		changes steps
		shown   = map[*history.Entry]attention{}
	)
	read := sync.OnceFunc(func() {
		for _, e := range l.of[history.Presence] {
			var now attention
			_ = json.Unmarshal(e.Payload, &now) // what is no entry shows none
			if last := shown[changes.before(e.Step)]; now.Mode != last.Mode || !maps.Equal(now.Channels, last.Channels) {
				changes, shown[e] = append(changes, e), now
			}
		}
	})
	return func(delivery *history.Entry) attention {
		if read(); changes.after(delivery.Step).At <= delivery.At+l.Slack {
			return attention{}
		}
		return shown[changes.before(delivery.Step)]
	}
}

func (r *record) owesWake() bool {
	return slices.ContainsFunc(r.lives, func(l *life) bool {
		_, owed := l.wakes()
		return len(owed) > 0
	})
}

// wakes counts the focus mentions that a turn has told of, and lists the deliveries of the others. A seat that stops or crashes owes none.
func (l *life) wakes() (told int, owed steps) {
	attentionAt, seen := l.attentions(), map[string]bool{}
	// woken has, for each turn, the last step at which it took a wake in.
	woken := map[string]int{}
	for _, e := range l.entries {
		switch message := l.Message(e.Message); {
		case e.Kind == history.Delivered && message.Kind == history.Mention && !message.Bad:
			taken := attentionAt(e)
			mode := taken.Channels[message.To]
			live := e.Detail == "" || e.Detail == history.Missed && l.claims("channel.catch-up")
			if !seen[e.Message] && live && taken.Mode == "focus" && mode != "quiet" && mode != "muted" {
				owed = append(owed, e)
			}
			seen[e.Message] = true
		case e.Kind == history.Carried && !e.Child && len(owed) > 0 && history.IsWake(e.Text):
			woken[e.Turn] = e.Step
		case e.Kind == history.TurnEnded && (e.Outcome.Acks() || !l.claims("attention.rearm")):
			settled := owed.index(woken[e.Turn])
			told, owed = told+settled, owed[settled:]
		}
	}
	if happened(l.ending()) {
		return told, nil
	}
	return told, owed
}

func checkPullOnly(l *life, t *tally) {
	attentionAt := l.attentions()
	// why has each message delivered so far. It is empty if any copy may ride a prompt.
	why := map[string]string{}
	for _, e := range l.entries {
		switch message := l.Message(e.Message); e.Kind {
		case history.Delivered:
			reason := ""
			if e.Detail == history.Replayed && l.claims("channel.replay") {
				reason = "history"
			} else if message.Kind == history.Ambient && l.claims("attention.quiet") && attentionAt(e).Channels[message.To] == "quiet" {
				reason = "ambient on a quiet channel"
			}
			if earlier, again := why[e.Message]; !again || earlier != "" {
				why[e.Message] = reason
			}
			if reason != "" {
				t.holds()
			}
		case history.Submitted, history.Stored, history.Carried:
			for _, name := range e.Messages {
				if why[name] != "" {
					t.breaks(e, name, "%s is %s, which only cotal_inbox may show, yet it rode a prompt", name, why[name])
				}
			}
		}
	}
}
