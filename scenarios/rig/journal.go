package rig

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/scenarios/history"
)

// journal writes one host's part of the history: from a fake's journal, or
// on real OpenCode from what the model sees and does.
type journal struct {
	world *World
	seat  string

	mu       sync.Mutex
	muted    bool
	children map[string]bool
	turns    map[string]string // the open turn of each session
	prompts  []*submission
}

// submission follows a prompt from its request, which may never give it an id.
type submission struct {
	name, session, text, id string
	request                 int
}

func newJournal(w *World, seat string) *journal {
	return &journal{world: w, seat: seat, children: map[string]bool{}, turns: map[string]string{}}
}

func (j *journal) mute() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.muted = true
}

// turn names the open turn of a session.
func (j *journal) turn(session string) string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.turns[session]
}

func (j *journal) record(session string, e history.Entry) {
	if j.muted {
		return
	}
	if session != "" {
		e.Session, e.Child, e.Turn = j.world.recorder.Name("s", session), j.children[session], j.turns[session]
	}
	if e.Text != "" {
		e.Messages = j.world.carriedBy(e.Text)
	}
	e.Seat = j.seat
	j.world.Record(e)
}

// observe takes in the next entry of a fake's journal.
func (j *journal) observe(e control.Entry) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.observePrompt(e)
	j.observeTurn(e)
	j.observeControl(e)
}

func (j *journal) observePrompt(e control.Entry) {
	switch {
	case e.Kind == control.KindRequest && e.Alias == control.AliasPrompt:
		j.submit(e.Session, promptText(e.Data)).request = e.Seq
	case e.Kind == control.KindAnswer && e.Alias == control.AliasPrompt:
		p := j.find(func(p *submission) bool { return p.request == e.Request })
		j.recordPrompt(p, history.Answered, strconv.Itoa(e.Status))
		if e.Status >= http.StatusBadRequest {
			j.recordPrompt(p, history.Refused, "")
		}
	case e.Kind == control.KindReceived:
		j.receive(e)
	case e.Kind == control.KindStored:
		p := j.withID(e.Prompt)
		p.text = e.Text
		j.record(e.Session, history.Entry{Kind: history.Stored, Prompt: p.name, Text: e.Text})
	case e.Kind == control.KindRefused:
		j.recordPrompt(j.withID(e.Prompt), history.Refused, "")
	case e.Kind == control.KindCancelled:
		j.recordPrompt(j.withID(e.Prompt), history.Refused, history.Cancelled)
	}
}

func (j *journal) observeTurn(e control.Entry) {
	switch e.Kind {
	case control.KindSession:
		j.createSession(e.Session, e.Parent)
	case control.KindStarted:
		j.startTurn(e.Session)
	case control.KindTaken:
		var texts []string
		for _, id := range e.Prompts {
			texts = append(texts, j.withID(id).text)
		}
		j.record(e.Session, history.Entry{Kind: history.Carried, Text: strings.Join(texts, "\n")})
	case control.KindTool:
		j.record(e.Session, history.Entry{Kind: history.ToolCalled, Detail: e.Name})
	case control.KindShell:
		j.watchShell(e.Session, e.Env)
	case control.KindEnded:
		j.endTurn(e.Session, history.Outcome(e.Outcome))
	case control.KindDelivery:
		j.record(e.Session, history.Entry{Kind: history.EndSeen, Detail: e.Name})
	}
}

func (j *journal) observeControl(e control.Entry) {
	place := strings.TrimSpace(string(e.Stage) + " " + e.Name)
	switch {
	case e.Kind == control.KindAnswer && e.Alias == control.AliasEnvironment:
		j.record(e.Session, history.Entry{Kind: history.EnvironmentPut, Detail: strconv.Itoa(e.Status)})
	case e.Kind == control.KindUnmodelled:
		j.record("", history.Entry{Kind: history.Unmodelled, Detail: e.Name})
	case e.Kind == control.KindFault:
		withheld, lasting := withheldBy(e)
		j.record("", history.Entry{Kind: history.Fault, Detail: string(e.Fault), Withheld: withheld, Lasting: lasting})
	case e.Stage == control.StageModel:
	case e.Kind == control.KindParked:
		held := history.Entry{Kind: history.GateHeld, Detail: place, Withheld: withheldAt(e.Point)}
		if e.Prompt != "" {
			held.Prompt = j.withID(e.Prompt).name
		}
		j.record(e.Session, held)
	case e.Kind == control.KindReleased:
		j.record(e.Session, history.Entry{Kind: history.GateOpened, Detail: place, Withheld: withheldAt(e.Point)})
		if e.Verdict != control.Pass && e.Verdict != "" {
			fault := history.Entry{Kind: history.Fault, Detail: string(e.Verdict) + " at " + place}
			if e.Verdict != control.Twice {
				fault.Withheld = withheldAt(e.Point)
			}
			j.record("", fault)
		}
	}
}

// promptText reads the body of a prompt's request on either line.
func promptText(body json.RawMessage) string {
	var prompt struct {
		Text  string
		Parts []struct{ Text string }
	}
	_ = json.Unmarshal(body, &prompt) // a bad body holds no text
	for _, part := range prompt.Parts {
		prompt.Text += "\n" + part.Text
	}
	return strings.TrimPrefix(prompt.Text, "\n")
}

// receive ties a prompt's id to the request that brought it. A plugin's or a subagent's prompt has none.
func (j *journal) receive(e control.Entry) {
	marks := history.Marked(e.Text)
	p := j.find(func(p *submission) bool {
		return p.id == "" && p.session == e.Session && slices.Equal(history.Marked(p.text), marks)
	})
	if p.name == "" {
		p = j.submit(e.Session, e.Text)
		j.recordPrompt(p, history.Answered, "")
	}
	p.id = e.Prompt
}

func (j *journal) submit(session, text string) *submission {
	p := &submission{name: j.world.recorder.Next("p"), session: session, text: text}
	j.prompts = append(j.prompts, p)
	j.record(session, history.Entry{Kind: history.Submitted, Prompt: p.name, Text: text})
	return p
}

// find returns the newest prompt that matches, or one with no name.
func (j *journal) find(match func(*submission) bool) *submission {
	for _, p := range slices.Backward(j.prompts) {
		if match(p) {
			return p
		}
	}
	return &submission{}
}

func (j *journal) withID(id string) *submission {
	return j.find(func(p *submission) bool { return p.id == id })
}

func (j *journal) recordPrompt(p *submission, kind history.Kind, detail string) {
	j.record(p.session, history.Entry{Kind: kind, Prompt: p.name, Detail: detail})
}

func (j *journal) createSession(session, parent string) {
	j.children[session] = parent != ""
	j.record(session, history.Entry{Kind: history.SessionCreated})
}

func (j *journal) startTurn(session string) {
	if j.turns[session] == "" {
		j.turns[session] = j.world.recorder.Next("t")
		j.record(session, history.Entry{Kind: history.TurnStarted})
	}
}

func (j *journal) endTurn(session string, outcome history.Outcome) {
	if j.turns[session] != "" {
		j.record(session, history.Entry{Kind: history.TurnEnded, Outcome: outcome})
		delete(j.turns, session)
	}
}
