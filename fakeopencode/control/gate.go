package control

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A Stage is a place where a gate can park work.
type Stage string

// The stages, in the order in which a prompt meets them.
const (
	// StageBoot is before a directory loads its plugins. Name is the directory.
	StageBoot Stage = "boot"
	// StageRequest is before an HTTP request is handled. Name is the operation.
	StageRequest Stage = "request"
	// StageHook is before a plugin's hook is called. Name is the hook.
	StageHook Stage = "hook"
	// StageStore is after a prompt's hooks and before it is stored.
	StageStore Stage = "store"
	// StageAnswer is after a request took effect and before its answer is written.
	StageAnswer Stage = "answer"
	// StageStart is after a prompt is stored and before its turn begins.
	StageStart Stage = "start"
	// StageModel is where a hold step parks, with no gate. Name is the step's.
	StageModel Stage = "model"
	// StageEvent is before one subscriber gets one event. Name is the event's type.
	StageEvent Stage = "event"
	// StageEnd is after a turn's last step and before its closing events.
	StageEnd Stage = "end"
	// StageSecondIdle is between the two idles of a failed or aborted 1.x turn. The
	// session can run further turns meanwhile.
	StageSecondIdle Stage = "second-idle"
)

// Stages lists every stage.
func Stages() []Stage {
	return []Stage{
		StageBoot, StageRequest, StageHook, StageStore, StageAnswer,
		StageStart, StageModel, StageEvent, StageEnd, StageSecondIdle,
	}
}

// Aliases name an operation, a hook or an event in the same way on both lines.
const (
	// AliasPrompt is the operations that submit a prompt, and the hook that sees it.
	AliasPrompt = "prompt"
	// AliasEnvironment is the 2.x operation that sets a session's environment.
	AliasEnvironment = "environment"
	// AliasAbort is the operation that stops a turn.
	AliasAbort = "abort"
	// AliasStatus is the operation that lists busy sessions.
	AliasStatus = "status"
	// AliasMessages is the operation that lists a session's messages.
	AliasMessages = "messages"
	// AliasSystem is the hook that edits the system prompt.
	AliasSystem = "system"
	// AliasEnd is the events that close a turn: on 1.x each event of an idle pair.
	AliasEnd = "end"
)

// A Point is where some work stands. Fields that do not apply are empty.
type Point struct {
	Stage   Stage  `json:"stage,omitempty"`
	Session string `json:"session,omitempty"`
	// Name is an operation id, a hook's name or an event's type.
	Name  string `json:"name,omitempty"`
	Alias string `json:"alias,omitempty"`
	// Subscriber is "plugin:ID" or "stream:N", with streams counted from 1.
	Subscriber string `json:"subscriber,omitempty"`
	// Prompt is a prompt's id, and Text its text. At StageRequest and StageAnswer,
	// Text is the body of the request.
	Prompt string `json:"prompt,omitempty"`
	Text   string `json:"text,omitempty"`
}

// A Match selects points. An empty field matches anything.
type Match struct {
	Stage      Stage  `json:"stage,omitempty" jsonschema:"The stage."`
	Session    string `json:"session,omitempty" jsonschema:"A session's id."`
	Name       string `json:"name,omitempty" jsonschema:"An operation id, a hook, an event type, or an alias such as prompt or end."`
	Subscriber string `json:"subscriber,omitempty" jsonschema:"plugin, stream, plugin:ID or stream:N."`
	Text       string `json:"text,omitempty" jsonschema:"Part of the prompt's text or of the request's body."`
}

// Matches tells whether m selects the point.
func (m Match) Matches(p Point) bool {
	kind, _, _ := strings.Cut(p.Subscriber, ":")
	return (m.Stage == "" || m.Stage == p.Stage) &&
		(m.Session == "" || m.Session == p.Session) &&
		(m.Name == "" || m.Name == p.Name || m.Name == p.Alias) &&
		(m.Subscriber == "" || m.Subscriber == p.Subscriber || m.Subscriber == kind) &&
		strings.Contains(p.Text, m.Text)
}

var subscriber = regexp.MustCompile(`^(plugin(:.+)?|stream(:[1-9]\d*)?)$`)

// Validate reports what is wrong with the match.
func (m Match) Validate() error {
	if m.Stage != "" && !slices.Contains(Stages(), m.Stage) {
		return fmt.Errorf("unknown stage %q; the stages are %v", m.Stage, Stages())
	}
	if m.Subscriber != "" && !subscriber.MatchString(m.Subscriber) {
		return fmt.Errorf("unknown subscriber %q; use plugin, stream, plugin:ID or stream:N", m.Subscriber)
	}
	return m.Stage.checkName(m.Name)
}

// A Gate parks the work that it matches. Where several match, the oldest parks it.
type Gate struct {
	Match    `json:",inline"`
	Times    int  `json:"times,omitempty" jsonschema:"Parks this many and lets later ones pass; 0 parks all."`
	Overtake bool `json:"overtake,omitempty" jsonschema:"Lets a subscriber's later events pass a parked one; otherwise they wait behind it."`
}

// Validate reports what is wrong with the gate.
func (g Gate) Validate() error {
	switch {
	case g.Stage == "":
		return fmt.Errorf("a gate needs a stage, one of %v", Stages())
	case g.Stage == StageModel:
		return fmt.Errorf("stage %s takes no gate; use a hold step", g.Stage)
	case g.Times < 0:
		return fmt.Errorf("times is %d; it cannot be negative", g.Times)
	case g.Stage != StageEvent && (g.Overtake || g.Subscriber != ""):
		return fmt.Errorf("overtake and subscriber apply only to stage %s", StageEvent)
	}
	return g.Match.Validate()
}

// Parked is a piece of work that waits to be released.
type Parked struct {
	ID int `json:"id"`
	// Gate is the gate that parked it, or 0 for a hold step.
	Gate int `json:"gate,omitempty"`
	Point
}

// A Verdict says how parked work goes on.
type Verdict string

// The verdicts. Every stage takes Pass.
const (
	// Pass goes on as if nothing had happened.
	Pass Verdict = "pass"
	// Fail answers 500 at StageRequest, where the request has no effect, and at
	// StageAnswer, where it had. At StageHook the hook throws. At StageStore the
	// prompt is refused.
	Fail Verdict = "fail"
	// Drop never answers at StageRequest and StageAnswer, loses the event at
	// StageEvent, starts no turn at StageStart, and sends no closing event at StageEnd.
	Drop Verdict = "drop"
	// Cut closes the connection at StageRequest and StageAnswer.
	Cut Verdict = "cut"
	// Twice delivers the event twice at StageEvent.
	Twice Verdict = "twice"
	// Unpositioned strips a 2.x event's log position at StageEvent and StageEnd.
	Unpositioned Verdict = "unpositioned"
)

// Verdicts lists what work parked at the stage can be released with.
func (s Stage) Verdicts() []Verdict {
	switch s {
	case StageRequest, StageAnswer:
		return []Verdict{Pass, Fail, Drop, Cut}
	case StageHook, StageStore:
		return []Verdict{Pass, Fail}
	case StageStart:
		return []Verdict{Pass, Drop}
	case StageEvent:
		return []Verdict{Pass, Drop, Twice, Unpositioned}
	case StageEnd:
		return []Verdict{Pass, Drop, Unpositioned}
	default:
		return []Verdict{Pass}
	}
}
