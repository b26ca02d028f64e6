package rig

import (
	"slices"
	"testing"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

func TestAQuoteIsToldFromARerun(t *testing.T) {
	const shown = "1 message:\n[DM from pat, 3 s ago]\n  one\n  two {m1}"
	for _, c := range []struct {
		outcome history.Outcome
		prompt  string
		carries bool
	}{
		{history.Finished, shown, true},
		{history.Stopped, "Again:\n[DM from pat, 63 s ago, redelivered]\n  one\n  two {m1}", true},
		{history.Finished, "You did not answer:\n  one\n  two {m1}", false},
		{history.Stopped, `Reply to "one\ntwo {m1}".`, false},
		{history.Failed, `Reply to "one\ntwo {m1}".`, true},
	} {
		w := &World{recorder: newRecorder(history.History{})}
		w.recorder.Add(history.Message{Kind: history.DM, Text: "one\ntwo"})
		w.Record(history.Entry{Kind: history.Carried, Turn: "t1", Text: shown, Messages: w.carriedBy(shown)})
		w.Record(history.Entry{Kind: history.TurnEnded, Turn: "t1", Outcome: c.outcome})
		if carries := slices.Contains(w.carriedBy(c.prompt), "m1"); carries != c.carries {
			t.Errorf("after a turn that was %s, %q carries m1: %v", c.outcome, c.prompt, carries)
		}
	}
}
