package invariant_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/invariant"
)

// storyWithFrames is a story in which "said t1 hi" has a text, and "published (hi)" is a frame.
// In a frame, ( starts a run, ) finishes it, ! fails it, and anything else is a text.
func storyWithFrames(steps string) *history.History {
	h, seq, runs := story(steps), 0, 0
	for i := range h.Entries {
		switch e := &h.Entries[i]; e.Kind {
		case history.Said, history.Exposed:
			e.Text, e.Detail = e.Detail, map[string]string{"planted-in-shell": history.InShell}[e.Detail]
		case history.Published:
			if e.Detail != "again" {
				seq, runs = seq+1, runs+strings.Count(e.Detail, "(")
				e.Payload = frameOf(e.Detail, seq, runs)
			} else {
				e.Payload = h.Entries[i-1].Payload
			}
			e.Subject = "cotal.s.chat.local.ada.events.local.ada"
		}
	}
	return h
}

func frameOf(outline string, seq, run int) json.RawMessage {
	var events []string
	add := func(when bool, fields ...string) {
		for _, own := range fields {
			if when {
				events = append(events, `{"timestamp":1,"type":`+own+`}`)
			}
		}
	}
	ids, text := fmt.Sprintf(`"threadId":"ses","runId":"r%d"`, run), strings.Trim(outline, "()!")
	add(strings.HasPrefix(outline, "("), `"RUN_STARTED",`+ids)
	add(text != "", `"TEXT_MESSAGE_START","messageId":"p","role":"assistant"`, `"TEXT_MESSAGE_CONTENT","messageId":"p","delta":"`+text+`"`, `"TEXT_MESSAGE_END","messageId":"p"`)
	add(strings.HasSuffix(outline, ")"), `"RUN_FINISHED",`+ids)
	add(strings.HasSuffix(outline, "!"), `"RUN_ERROR","message":"run failed"`)
	return fmt.Appendf(nil, `{"id":"f%d","parts":[{"kind":"ag-ui.frame","protocol":"ag-ui/0",%s,"epoch":"e","seq":%[1]d,"events":[%[3]s]}]}`, seq, ids, strings.Join(events, ","))
}

func TestEventInvariants(t *testing.T) {
	const (
		running  = "turn-started t1, said t1 hi, "
		finished = running + "turn-ended t1 finished, "
		failed   = running + "turn-ended t1 failed, "
		second   = "turn-started t2, said t2 ho, turn-ended t2 finished, "
		restart  = "1s, seat-crashed, seat-started, presence idle, "
	)
	for name, c := range map[string]struct{ steps, reason string }{
		"a run for a turn":                                {finished + "published (hi), healed", ""},
		"a publish tried again":                           {finished + "published (hi), published again, healed", ""},
		"a run that is yet to come":                       {finished + "note", ""},
		"no run":                                          {finished + "healed", "t1 had output, but has no run"},
		"no run for a silent failure":                     {"turn-started t1, turn-ended t1 failed, " + second + "published (ho), healed", ""},
		"a run without its text":                          {finished + "published (), healed", `lacks the text "hi"`},
		"a run without its tool call":                     {running + "tool-called t1, turn-ended t1 stopped, published (), healed", "has 0 of its 1 tool calls"},
		"one run for two turns":                           {finished + second + "published (hiho), healed", "t2 had output"},
		"one run across a hidden end":                     {"submitted p1, gate-held p1 store, gate-held events, " + finished + "stored p1, " + second + "published (hiho), healed", ""},
		"one run across a late end":                       {"submitted p1, gate-held events, " + finished + "1ms, stored p1, " + second + "published (hiho), healed", "t2 had output"},
		"one run across a late end, within a millisecond": {"submitted p1, gate-held events, " + finished + "stored p1, " + second + "published (hiho), healed", ""},
		"two runs for one turn":                           {finished + "published (hi), published (hi), healed", "belongs to no turn"},
		"a failure closed as an end":                      {failed + "published (hi), healed", "closes with RUN_FINISHED, but the turn was failed"},
		"a stop closed as a failure":                      {running + "turn-ended t1 stopped, published (!", "closes with RUN_ERROR"},
		"a close during the turn":                         {running + "published (hi)", "while the turn still runs"},
		"a run left open":                                 {finished + "published (hi, healed", "is never closed"},
		"a run inside a run":                              {finished + second + "published (hi, published (ho)", "while another run is open"},
		"a crash closed as an error":                      {running + "published (, " + restart + "published !, healed", ""},
		"a crash closed as an end":                        {running + "published (, " + restart + "published ), healed", "the turn was cut off"},
		"a crash never closed":                            {running + "published (, " + restart + "healed", "is never closed"},
		"a turn lost long before crash":                   {finished + restart + "healed", "has no run"},
		"a prompt in a frame":                             {finished + "published (hi{m1})", "{m1} appears"},
		"a canary in a frame":                             {finished + "published (hi-canary-x)", "canary-x appears"},
		"a prompt that the model told":                    {"turn-started t1, said t1 {m1}, published ({m1}", ""},
		"a secret in the output":                          {"exposed planted-token", "planted-token appears"},
		"a secret in a shell":                             {"exposed planted-in-shell", "appears in a command's environment"},
	} {
		t.Run(name, func(t *testing.T) {
			violations := invariant.Violations(judge(storyWithFrames(c.steps), "events", "events.runs", "events.durable", "env.no-secrets"))
			if c.reason == "" {
				NewWithT(t).Expect(violations).To(BeEmpty())
			} else {
				NewWithT(t).Expect(violations).To(HaveExactElements(HaveField("Reason", ContainSubstring(c.reason))))
			}
		})
	}
}

func TestOnRealOpenCodeARunMaySpanTwoAnswers(t *testing.T) {
	h := storyWithFrames("turn-started t1, said t1 hi, turn-ended t1 finished, turn-started t2, said t2 ho, turn-ended t2 finished, published (hiho), healed")
	h.Exact = false
	NewWithT(t).Expect(verdictOn(h, "events.runs")).To(BeEmpty())
}

func TestAShellsSecretsCountOnlyWhereTheRuleIsClaimed(t *testing.T) {
	NewWithT(t).Expect(verdictOn(storyWithFrames("exposed planted-in-shell"), "env")).To(BeEmpty())
}

func TestRunsMustOutlastACrashOnlyWhereThatIsClaimed(t *testing.T) {
	h := storyWithFrames("turn-started t1, said t1 hi, published (, 1s, seat-crashed, seat-started, presence idle, healed")
	NewWithT(t).Expect([]string{verdictOn(h, "events.runs"), verdictOn(h, "events.runs", "events.durable")}).To(Equal([]string{"", "runs-true"}))
}
