package invariant

import "github.com/seatcheck/seatcheck/scenarios/history"

var invariantWakeNotLost = Invariant{
	ID:       "wake-not-lost",
	Profiles: []string{"attention"},
	Holds:    "Each unmuted focus mention delivered to a seat that keeps running is followed by a wake in a turn that did not fail.",
	checkAll: wakeNotLost,
}

var invariantPullOnly = Invariant{
	ID:       "pull-only",
	Profiles: []string{"attention"},
	Holds:    "Quiet ambient and history ride no prompt.",
	check:    pullOnly,
}

func wakeNotLost(h *history.History, broken report) {
	for _, healed := range h.Of(history.Healed) {
		for _, mention := range h.OwedWakes() {
			broken(about(healed, mention.Message),
				"%s mentioned %s in focus, and no turn that ended well has told of it", mention.Message, mention.Seat)
		}
	}
}

func pullOnly(l *life, broken report) {
	// why has each message delivered so far. It is empty if any copy may ride a prompt.
	why := map[string]string{}
	for _, e := range l.entries {
		switch e.Kind {
		case history.Delivered:
			if earlier, again := why[e.Message]; !again || earlier != "" {
				why[e.Message] = l.whyPullOnly(e)
			}
		case history.Submitted, history.Stored, history.Carried:
			for _, message := range e.Messages {
				if why[message] != "" {
					broken(about(e, message), "%s is %s, which only cotal_inbox may show, yet it rode a prompt", message, why[message])
				}
			}
		}
	}
}

func (l *life) whyPullOnly(delivery history.Entry) string {
	message := l.Message(delivery.Message)
	if delivery.Detail == history.Replayed {
		return "history"
	}
	if message.Kind == history.Ambient {
		if attention, _ := l.AttentionAt(delivery); attention.Channels[message.To] == "quiet" {
			return "ambient on a quiet channel"
		}
	}
	return ""
}
