package history_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

const (
	started  = `"RUN_STARTED","threadId":"ses","runId":"r"`
	finished = `"RUN_FINISHED","threadId":"ses","runId":"r"`
	callsTo  = `"TOOL_CALL_START","toolCallId":"c","toolCallName":"bash"`
)

// envelope holds events, each given from its type on.
func envelope(seq int, events ...string) []byte {
	return fmt.Appendf(nil, `{"id":"f","parts":[{"kind":"ag-ui.frame","protocol":"ag-ui/0.0.57","threadId":"ses","runId":"r","epoch":"e","seq":%d,
		"events":[{"timestamp":1,"type":%s}]}]}`, seq, strings.Join(events, `},{"timestamp":1,"type":`))
}

func read(envelopes ...[]byte) ([]history.Run, error) {
	var reader history.RunReader
	for _, payload := range envelopes {
		frame, err := history.ParseFrame(payload)
		if err == nil {
			err = reader.Read(frame)
		}
		if err != nil {
			return nil, err
		}
	}
	return reader.Runs, nil
}

func TestARunMaySpanFrames(t *testing.T) {
	NewWithT(t).Expect(read(
		envelope(1, started, callsTo, `"TEXT_MESSAGE_START","messageId":"c","role":"assistant"`, `"TEXT_MESSAGE_CONTENT","messageId":"c","delta":"he"`),
		envelope(2, `"TEXT_MESSAGE_CONTENT","messageId":"c","delta":"llo"`, `"TEXT_MESSAGE_END","messageId":"c"`, `"TOOL_CALL_END","toolCallId":"c"`, finished),
	)).To(Equal([]history.Run{{Thread: "ses", ID: "r", Texts: []string{"hello"}, Tools: []string{"bash"}, Close: history.RunFinished}}))
}

func TestWhatMayNotFollowARunsStart(t *testing.T) {
	for _, c := range []struct {
		next []byte
		want string
	}{
		{envelope(1, finished), "seq is 1 where 2 was due"},
		{envelope(3, finished), "seq is 3 where 2 was due"},
		{envelope(2, finished, started), "reuses a run's id"},
		{envelope(2, finished, callsTo), "is outside its run"},
		{envelope(2, callsTo, callsTo), "opens an id that is open"},
		{envelope(2, callsTo, finished), "while a message or a tool call is open"},
		{envelope(2, `"TOOL_CALL_END","toolCallId":"c"`), "has no start"},
		{envelope(2, callsTo, `"TOOL_CALL_ARGS","toolCallId":"c","delta":"{}"`), "not an event that a seat may publish"},
		{envelope(2, `"TEXT_MESSAGE_START","messageId":"m","role":"user"`), "not an event that a seat may publish"},
		{envelope(2, `"STEP_STARTED"`), "not an event that a seat may publish"},
		{envelope(2, `"RUN_ERROR","message":"APIError"`), "says more than"},
		{envelope(2, `"RUN_ERROR","message":"run failed","code":"401"`), `unknown field "code"`},
		{[]byte(`{"id":"f","parts":[{"kind":"ag-ui.frame"}]}`), "it lacks"},
	} {
		NewWithT(t).Expect(read(envelope(1, started), c.next)).Error().To(MatchError(ContainSubstring(c.want)))
	}
}

func FuzzFrames(f *testing.F) {
	f.Add(envelope(1, started, callsTo), envelope(2, `"TOOL_CALL_END","toolCallId":"c"`, finished))
	f.Fuzz(func(t *testing.T, first, second []byte) {
		if runs, err := read(first, second); err == nil {
			NewWithT(t).Expect(runs).NotTo(BeEmpty())
			NewWithT(t).Expect(runs[:len(runs)-1]).NotTo(ContainElement(HaveField("Close", "")))
		}
	})
}
