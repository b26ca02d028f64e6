package v1

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
)

const compactionAgent = "compaction"

type summarizeBody struct {
	Provider string `json:"providerID"`
	Model    string `json:"modelID"`
	// Auto has the turn go on after the summary.
	Auto bool `json:"auto,omitempty"`
}

// summarize has the model sum up the session. From then on, the summary stands for
// all that came before it.
func (d *Dialect) summarize(call *api.Call, s *engine.Session, sent summarizeBody) (any, error) {
	d.commitRevert(s)
	like := engine.Message{Agent: d.Open(s.Directory).DefaultAgent()}
	if last := latest(s, engine.User); last != nil {
		like.Agent = last.Agent
	}
	like.Model.Provider, like.Model.ID = sent.Provider, sent.Model
	d.addPrompt(s, "", &like, inputPart{"type": api.JSON(compactionPart), "auto": api.JSON(sent.Auto)})
	turn := d.Wake(s, nil)
	if !d.Await(call.Context(), turn.Done) {
		return nil, context.Canceled
	}
	return true, requestError(turn)
}

// prepareSummary turns a step's model call into the request for a summary.
func prepareSummary(s *engine.Step, request *script.Request) error {
	output, err := stepHook(s, "experimental.session.compacting", map[string]string{"sessionID": s.Session.ID}, struct {
		Context []string `json:"context"`
		Prompt  string   `json:"prompt,omitempty"`
	}{Context: []string{}})
	paragraphs := slices.Insert(output.Context, 0, cmp.Or(output.Prompt, "Sum up this conversation."))
	for _, message := range request.Messages {
		if message.ID != answerOf(s.Message).parent.ID {
			paragraphs = append(paragraphs, fmt.Sprintf("[%s]: %s", message.Role, message.Text))
		}
	}
	request.Messages = []script.Message{{Role: script.User, Text: strings.Join(paragraphs, "\n\n")}}
	return err
}

// compacted follows the step that wrote a summary.
func (d *Dialect) compacted(s *engine.Step) {
	noteCompaction(s.Message)
	prompt := answerOf(s.Message).parent
	if request := prompt.Part(compactionPart); request != nil && field[bool](written(request), "auto") {
		part, now := syntheticPart("Continue if you have next steps, or stop and ask for clarification if you are unsure how to proceed."), time.Now().UnixMilli()
		part["metadata"], part["time"] = api.JSON(map[string]bool{"compaction_continue": true}), api.JSON(partTime{now, now})
		d.addPrompt(s.Session, "", prompt, part)
	}
	d.emit(s.Session, "session.compacted", properties{})
}

func noteCompaction(m *engine.Message) {
	if m.Kind == engine.Assistant && answerOf(m).summary && m.Finish != "" {
		stateOf(m.Session).compactedAt = answerOf(m).parent.ID
	}
}

// sinceCompaction drops the messages that a summary stands for.
func sinceCompaction(s *engine.Session, messages []script.Message) []script.Message {
	if id := stateOf(s).compactedAt; id != "" {
		for i, message := range slices.Backward(messages) {
			if message.ID == id {
				return messages[i:]
			}
		}
	}
	return messages
}
