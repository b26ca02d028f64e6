package rig

import (
	"strings"

	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/scenarios/history"
)

// Real OpenCode keeps no journal. There a prompt is recorded when the model is
// first shown it, and an end when the rig causes it, which is never later than
// the seat can learn of it.

func (j *journal) sessionCreated(session, parent string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.createSession(session, parent)
}

func (j *journal) modelCalled(request script.Request, prompts []string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if _, known := j.children[request.Session]; !known {
		j.createSession(request.Session, request.Parent)
	}
	for _, text := range prompts {
		j.record(request.Session, history.Entry{Kind: history.Stored, Prompt: j.submit(request.Session, text).name, Text: text})
	}
	j.startTurn(request.Session)
	if len(prompts) > 0 {
		j.record(request.Session, history.Entry{Kind: history.Carried, Text: strings.Join(prompts, "\n")})
	}
}

func (j *journal) turnEnding(session string, outcome history.Outcome) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.endTurn(session, outcome)
}
