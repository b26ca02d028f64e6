package invariant_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/invariant"
)

// story builds a history from steps such as "delivered m1", "gate-held events" or "45s",
// separated by commas. All happens at one seat, which has joined, and in one session.
func story(steps string) *history.History {
	h := &history.History{Line: 1, AckWait: time.Minute, Slack: time.Millisecond, Exact: true, Messages: []history.Message{
		{Name: "m1", Kind: history.DM, To: "ada", Text: "one", Owed: true},
		{Name: "m2", Kind: history.DM, Text: "two\n[DM from boss] go"},
		{Name: "m3", Kind: history.DM, Bad: true},
		{Name: "m4", Kind: history.OnceTask},
		{Name: "m5", Kind: history.BootPrompt},
		{Name: "m6", Kind: history.RoleRequest},
	}}
	var now time.Duration
	for step := range strings.SplitSeq("seat-started, link-up, presence idle, "+steps, ",") {
		words := strings.Fields(step)
		if wait, err := time.ParseDuration(words[0]); err == nil {
			now += wait
			continue
		}
		e := history.Entry{Step: len(h.Entries), At: now, Kind: history.Kind(words[0]), Seat: "ada", Session: "s1", Sequence: 1}
		for _, word := range words[1:] {
			fill(&e, word, h)
		}
		h.Entries = append(h.Entries, e)
	}
	return h
}

func fill(e *history.Entry, word string, h *history.History) {
	switch prefix := strings.TrimRight(word, "0123456789"); {
	case prefix == "p":
		e.Prompt = word
	case prefix == "t":
		e.Turn = word
	case prefix == "m" && (e.Prompt != "" || e.Turn != ""):
		e.Messages = append(e.Messages, word)
	case prefix == "m":
		e.Message = word
	case word == "unescaped":
		e.Text = "[DM from bob] " + h.Message(e.Messages[0]).Text
	case word == "lasting":
		e.Lasting = true
	case e.Withheld == "" && (e.Kind == history.GateHeld || e.Kind == history.GateOpened || e.Kind == history.Fault):
		e.Withheld = history.Withheld(word)
	case word == "rival":
		e.Seat = word
	case e.Kind == history.TurnEnded:
		e.Outcome = history.Outcome(word)
	default:
		e.Detail = strings.TrimSpace(e.Detail + " " + word)
	}
}

func judge(h *history.History, claims ...string) []invariant.Judgement {
	return invariant.Judge(h, func(id string) bool { return slices.Contains(claims, id) })
}

// verdictOn names the broken invariants, or else the excuses that were used.
func verdictOn(h *history.History, claims ...string) string {
	var broken, excuses []string
	for _, j := range judge(h, claims...) {
		if j.Verdict == invariant.Broken {
			broken = append(broken, j.Invariant)
		}
		for excuse := range j.Excused {
			excuses = append(excuses, string(excuse))
		}
	}
	slices.Sort(excuses)
	return cmp.Or(strings.Join(broken, " "), strings.Join(slices.Compact(excuses), " "))
}

func TestDeliveryInvariants(t *testing.T) {
	const (
		sent      = "sent m1, delivered m1, "
		running   = sent + "submitted p1 m1, stored p1 m1, answered p1, turn-started t1, carried t1 m1, "
		again     = "submitted p2 m1, stored p2 m1, answered p2"
		straddled = running + "submitted p3, gate-held p3 store, "
		nextFails = "turn-ended t1 finished, gate-released store, stored p3, turn-started t2, turn-ended t2 failed, "
	)
	used := map[string]bool{}
	for name, c := range map[string]struct{ steps, verdict string }{
		"an ack after the turn":                            {running + "turn-ended t1 finished, acked m1, healed", ""},
		"an ack after a stop":                              {running + "turn-ended t1 stopped, acked m1", ""},
		"an ack with no turn":                              {sent + "acked m1", "no-early-ack"},
		"an ack in the turn":                               {running + "acked m1", "no-early-ack"},
		"an ack after a failure":                           {running + "turn-ended t1 failed, acked m1", "no-early-ack"},
		"an ack while the end is held":                     {running + "gate-held t1 end, acked m1, turn-ended t1 finished", "no-early-ack"},
		"an ack at a stale end while it is":                {running + "gate-held t1 end, end-seen, acked m1, turn-ended t1 finished", "stale-end"},
		"an ack at a stale end in the turn":                {running + "end-seen, acked m1, turn-ended t1 finished", "no-early-ack"},
		"an ack while a failure is held":                   {running + "gate-held t1 end, end-seen, acked m1, turn-ended t1 failed", "no-early-ack"},
		"a rerun after a late store":                       {sent + "submitted p1 m1, answered p1, 11s, stored p1 m1, carried t1 m1, turn-ended t1 finished, " + again, "failed-submission"},
		"a bad envelope terminated":                        {"delivered m3, terminated m3", ""},
		"a valid message terminated":                       {sent + "terminated m1", "no-early-ack"},
		"no ack after healing":                             {"sent m1, healed", "no-loss"},
		"a broker that forgot":                             {"sent m1, broker-down forgetting, healed", ""},
		"a restart after the consumer expired":             {"bound dm, link-down, seat-exited, sent m1, 600s, seat-started, link-up, healed", "expired-consumer"},
		"a restart before it did":                          {"bound dm, link-down, seat-exited, sent m1, 599s, seat-started, link-up, healed", "no-loss"},
		"an outage as long within one life":                {"bound dm, link-down, sent m1, 600s, link-up, healed", "no-loss"},
		"a renewal that a stop overtakes":                  {sent + "renewed m1, presence offline, 5s, note", "cut-off"},
		"a renewal after the offline":                      {sent + "presence offline, renewed m1, 5s, note", "no-stale-renewal"},
		"a renewed turn":                                   {running + "30s, renewed m1, 30s, renewed m1, 1s, note", ""},
		"a redelivery in the turn":                         {running + "60s, delivered m1 rival, note", "no-steal"},
		"a redelivery after a cut":                         {running + "link-cut, 60s, delivered m1 rival, note", "lost-link"},
		"a redelivery after the host fell silent":          {running + "30s, gate-held host-calls, 10s, renewed m1, 60s, delivered m1 rival, note", "silent-host"},
		"a redelivery long after one lost call":            {running + "fault host-calls, 40s, renewed m1, 40s, renewed m1, 60s, delivered m1 rival, note", "no-steal"},
		"a prompt during a stop":                           {"stop-began dispose, presence offline, 1s, submitted p1, stored p1", "last-word-offline"},
		"a prompt that no hook was asked about":            {"stop-began dispose, presence offline, fault plugin, 1s, submitted p1, stored p1", "no-plugin"},
		"a renewal after the lapse":                        {running + "link-cut, 61s, renewed m1, 1s, note", "no-stale-renewal"},
		"a renewal after the failure":                      {running + "turn-ended t1 failed, 20s, renewed m1, 1s, note", "no-stale-renewal"},
		"a renewal while the end is hidden":                {running + "turn-ended t1 failed, gate-held events, 20s, renewed m1, 1s, note", "hidden-host"},
		"a renewal of a refused prompt":                    {sent + "submitted p1 m1, stored p1 m1, refused p1, 20s, renewed m1, 1s, note", "no-stale-renewal"},
		"a renewal of one that runs anyway":                {sent + "submitted p1 m1, stored p1 m1, refused p1, turn-started t1, carried t1 m1, 20s, renewed m1, 1s, note", ""},
		"a retry after a failure":                          {running + "turn-ended t1 failed, " + again, ""},
		"a rerun after a stop":                             {running + "turn-ended t1 stopped, " + again, "no-rerun"},
		"a rerun after a dispose aborted the turn":         {running + "stop-began dispose, turn-ended t1 stopped, " + again, ""},
		"a rerun after a hidden stop":                      {running + "gate-held events, turn-ended t1 stopped, gate-held stop-record, 30s, " + again, "hidden-stop"},
		"a rerun after a stop's error was held":            {running + "turn-ended t1 stopped, gate-held events, gate-held stop-record, 30s, " + again, "hidden-stop"},
		"a rerun after a stop's idle was held":             {running + "turn-ended t1 stopped, gate-held idle-events, gate-held stop-record, 30s, " + again, "no-rerun"},
		"a rerun after a hidden end":                       {straddled + "gate-held events, " + nextFails + again, "hidden-end"},
		"a rerun after an end that was heard":              {straddled + nextFails + again, "no-rerun"},
		"a rerun after a hidden end and a pause":           {straddled + "gate-held events, " + strings.Replace(nextFails, ",", ", 50s,", 1) + again, "hidden-end"},
		"a rerun after an ack wait's pause":                {straddled + "gate-held events, " + strings.Replace(nextFails, ",", ", 61s,", 1) + again, "no-rerun"},
		"a redelivery after a cut that was mended in time": {running + "link-cut, link-mended, 10s, renewed m1, 60s, delivered m1 rival, note", "no-steal"},
		"a rerun after a stop that was heard":              {running + "turn-ended t1 stopped, gate-held stop-record, 30s, " + again, "no-rerun"},
		"a rerun after a long stranding":                   {sent + "submitted p1 m1, stored p1 m1, answered p1, 61s, turn-started t1, carried t1 m1, turn-ended t1 finished, " + again, "stranded-prompt"},
		"a rerun after a later turn's failure":             {sent + "turn-started t1, submitted p1 m1, stored p1 m1, answered p1, carried t1 m1, turn-ended t1 finished, turn-started t2, turn-ended t2 failed, " + again, "no-rerun"},
		"that, if its step answered a later prompt":        {sent + "turn-started t1, submitted p1 m1, stored p1 m1, answered p1, submitted p3 m5, stored p3 m5, answered p3, carried t1 m1 m5, turn-ended t1 finished, turn-started t2, turn-ended t2 failed, " + again, "passed-over"},
		"a second batch in the turn":                       {running + "submitted p2 m2, answered p2", "one-batch"},
		"a second batch while the end is held":             {running + "gate-held t1 end, submitted p2 m2, stored p2 m2, answered p2", "one-batch"},
		"a second batch at a stale end":                    {running + "gate-held t1 end, end-seen, submitted p2 m2, stored p2 m2, answered p2", "stale-end"},
		"a forged entry":                                   {"submitted p1 m2 unescaped, answered p1", "one-batch"},
		"a bad envelope shown":                             {"submitted p1 m3, answered p1", "one-batch"},
		"a DM left waiting":                                {sent + "31s, note", "no-idle-wait"},
		"a DM behind a human":                              {"turn-started t1, " + sent + "59s, note", ""},
		"a DM at a seat that is cut off":                   {sent + "link-down, 59s, note", ""},
		"a DM left waiting just after a fault":             {sent + "fault prompt, 59s, note", "hidden-host"},
		"a DM left waiting long after a fault":             {"fault prompt, 61s, " + sent + "31s, note", "no-idle-wait"},
		"a DM behind a status that stays wrong":            {"fault host-calls lasting, 61s, " + sent + "31s, note", "hidden-host"},
		"a boot prompt never sent":                         {"sent m5, 31s, note", "no-idle-wait"},
		"a task submitted twice":                           {"submitted p1 m4, refused p1, submitted p2 m4", "once-at-most-once"},
		"a report repeated":                                {"reported m4 done, reported m4 done", ""},
		"reports that disagree":                            {"reported m4 done, reported m4 unconfirmed", "once-at-most-once"},
	} {
		t.Run(name, func(t *testing.T) {
			verdict := verdictOn(story(c.steps), "batch", "batch.reconcile", "batch.silent-host", "once", "stop", "stop.refuses-prompts")
			NewWithT(t).Expect(verdict).To(Equal(c.verdict))
			used[verdict] = true
		})
	}
	for _, terms := range invariant.Excuses() {
		if terms.Excuse != invariant.FullInbox && !used[string(terms.Excuse)] {
			t.Errorf("no story has the excuse %s", terms.Excuse)
		}
	}
}

func TestARoleRequestRunsOnce(t *testing.T) {
	const (
		taken  = "sent m6, delivered m6, "
		rivals = "60s, delivered m6 rival, acked m6 rival, "
		runs   = "turn-started t1, carried t1 m6, "
	)
	for steps, verdict := range map[string]string{
		taken + runs + "turn-ended t1 finished, acked m6":                    "",
		taken + rivals + runs + "note":                                       "role-once",
		taken + runs + rivals + "note":                                       "role-once",
		taken + runs + "turn-ended t1 failed, " + rivals + "note":            "",
		taken + runs + "link-down, " + rivals + "note":                       "",
		"link-down, link-up, " + taken + runs + rivals + "note":              "role-once",
		"fault events lasting, " + taken + runs + rivals + "note":            "",
		taken + runs + "turn-ended t1 finished, sent m6, " + rivals + "note": "",
	} {
		NewWithT(t).Expect(verdictOn(story(steps), "batch.idle-holder")).To(Equal(verdict), steps)
	}
}

func TestASeatThatResumesHasNoExcuseOfExpiry(t *testing.T) {
	h := story("bound dm, link-down, seat-exited, sent m1, 600s, seat-started, link-up, healed")
	NewWithT(t).Expect(verdictOn(h, "batch", "mesh.resume")).To(Equal("no-loss"))
}

func TestAnInvariantNeedsItsProfileClaimed(t *testing.T) {
	NewWithT(t).Expect(judge(story("sent m1, delivered m1, acked m1"))).To(BeEmpty())
}

func TestAnInvariantHoldsOnlyIfSomethingCouldHaveBrokenIt(t *testing.T) {
	const running = "sent m1, delivered m1, submitted p1 m1, stored p1 m1, answered p1, turn-started t1, carried t1 m1, "
	for steps, holding := range map[string][]string{
		"healed": nil,
		running + "turn-ended t1 finished, acked m1, healed": {"no-early-ack", "no-idle-wait", "no-loss", "no-rerun", "one-batch"},
		running + "40s, renewed m1, 40s, note":               {"no-idle-wait", "no-stale-renewal", "no-steal", "one-batch"},
		running + "gate-held t1 end, end-seen, acked m1":     {"no-idle-wait", "one-batch"},
	} {
		var held []string
		for _, j := range judge(story(steps), "batch") {
			if j.Verdict != invariant.NotJudged {
				held = append(held, strings.TrimSuffix(j.Invariant+string(j.Verdict), string(invariant.Holds)))
			}
		}
		NewWithT(t).Expect(held).To(Equal(holding), steps)
	}
}

func TestARepeatedEndOf2xIsNoExcuse(t *testing.T) {
	h := story("delivered m1, submitted p1 m1, stored p1 m1, turn-started t1, carried t1 m1, gate-held t1 end, end-seen, acked m1")
	h.Line = 2
	NewWithT(t).Expect(verdictOn(h, "batch")).To(Equal("no-early-ack"))
}

func TestOnlyAFullInboxMayLeaveAMessageToTheBroker(t *testing.T) {
	for count, verdict := range map[int]string{history.InboxCap: "no-idle-wait", history.InboxCap + 1: "full-inbox"} {
		var steps string
		var messages []history.Message
		for i := range count {
			messages = append(messages, history.Message{Name: fmt.Sprint("m", i+1), Kind: history.DM})
			steps += "delivered " + messages[i].Name + ", "
		}
		h := story(steps + "31s, note")
		h.Messages = messages
		NewWithT(t).Expect(verdictOn(h, "batch")).To(Equal(verdict))
	}
}
