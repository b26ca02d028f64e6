package invariant_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

// channelStory is a story in which m1 is a mention and m2 an ambient post. A presence
// step may name a mode, and a model call that carries "wake" tells of a mention.
func channelStory(steps string) *history.History {
	h := story(steps)
	h.Messages[0] = history.Message{Name: "m1", Kind: history.Mention, To: "team"}
	h.Messages[1] = history.Message{Name: "m2", Kind: history.Ambient, To: "team"}
	payloads := map[string]string{
		"idle":  `{"attention":"open"}`,
		"focus": `{"attention":"focus"}`,
		"quiet": `{"attention":"focus","channelModes":{"team":"quiet"}}`,
	}
	for i, e := range h.Entries {
		h.Entries[i].Payload = []byte(payloads[e.Detail])
		if e.Detail == "wake" {
			h.Entries[i].Text = "bob mentioned you"
		}
	}
	return h
}

func TestAttentionAndStopInvariants(t *testing.T) {
	const mentioned = "presence focus, delivered m1, 1s, "
	for name, c := range map[string]struct{ steps, verdict string }{
		"a wake":                        {mentioned + "carried t1 wake, turn-ended t1 finished, healed", ""},
		"no wake":                       {mentioned + "carried t1, turn-ended t1 finished, healed", "wake-not-lost"},
		"a wake that failed":            {mentioned + "carried t1 wake, turn-ended t1 failed, healed", "wake-not-lost"},
		"a wake before the mention":     {"carried t1 wake, " + mentioned + "turn-ended t1 finished, healed", "wake-not-lost"},
		"a mention before a crash":      {mentioned + "seat-crashed, healed", ""},
		"a mention as focus ends":       {"presence focus, delivered m1, presence idle, 1s, healed", ""},
		"a mention on a quiet channel":  {"presence quiet, delivered m1, 1s, submitted p1 m1, healed", ""},
		"ambient in a prompt":           {"delivered m2, 1s, submitted p1 m2", ""},
		"quiet ambient in a prompt":     {"presence quiet, delivered m2, 1s, submitted p1 m2", "pull-only"},
		"history in a prompt":           {"delivered m1 history, submitted p1 m1", "pull-only"},
		"history that also came live":   {"delivered m1, delivered m1 history, submitted p1 m1", ""},
		"a clean stop":                  {"stop-began, presence offline, 1s, seat-exited", ""},
		"presence after offline":        {"stop-began, presence offline, presence working", "last-word-offline"},
		"a prompt refused in a stop":    {"stop-began, presence offline, submitted p1, refused p1", ""},
		"a prompt stored in a stop":     {"stop-began, presence offline, submitted p1, stored p1", "last-word-offline"},
		"a prompt from before the stop": {"submitted p1, stop-began, presence offline, stored p1", ""},
		"a stop that hangs":             {"stop-began, 60s, healed", "last-word-offline"},
		"a dispose ignored":             {"stop-began dispose, 60s, healed", "last-word-offline"},
		"a dispose lost":                {"stop-began dispose, fault host-calls, 60s, healed", "hidden-host"},
	} {
		t.Run(name, func(t *testing.T) {
			claims := []string{"attention.focus-wake", "attention.rearm", "attention.quiet", "channel.replay", "stop", "stop.refuses-prompts"}
			NewWithT(t).Expect(verdictOn(channelStory(c.steps), claims...)).To(Equal(c.verdict))
		})
	}
}

func TestWhatIsNotClaimedIsNotAsked(t *testing.T) {
	for _, steps := range []string{
		"presence focus, delivered m1, 1s, carried t1 wake, turn-ended t1 failed, healed",
		"stop-began, presence offline, submitted p1, stored p1",
		"delivered m1 history, submitted p1 m1",
	} {
		NewWithT(t).Expect(verdictOn(channelStory(steps), "attention.focus-wake", "attention.quiet", "stop")).To(BeEmpty(), steps)
	}
}
