package script

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
)

// Version is the version of the script format.
const Version = 1

// A Script says how the fake behaves. The zero value answers every prompt with
// [DefaultReply].
type Script struct {
	Rules     []Rule          `json:"rules,omitempty" jsonschema:"The first rule that matches a prompt answers it."`
	Remote    string          `json:"remote,omitempty" jsonschema:"A loopback URL that answers every model call, in place of rules."`
	Gates     []control.Gate  `json:"gates,omitempty" jsonschema:"Gates that are set when the script is loaded."`
	Faults    []control.Fault `json:"faults,omitempty" jsonschema:"Faults that are switched on when the script is loaded."`
	UserShell bool            `json:"userShell,omitempty" jsonschema:"Runs the commands that clients send to the shell route, which are otherwise refused."`
}

// A Rule answers the prompts that it matches.
type Rule struct {
	When  When   `json:"when,omitzero" jsonschema:"All that is set here must hold."`
	Times int    `json:"times,omitempty" jsonschema:"Answers this many prompts and then no more; 0 answers all."`
	Steps []Step `json:"steps" jsonschema:"What the model does. A tool call ends a model call, and the next one goes on from there."`
}

// When selects prompts. The zero value selects all.
type When struct {
	Contains string `json:"contains,omitempty" jsonschema:"The prompt holds this text."`
	Matches  string `json:"matches,omitempty" jsonschema:"The prompt matches this regular expression, in RE2 syntax."`
	Model    string `json:"model,omitempty" jsonschema:"The call is to this provider/id."`
	Subagent *bool  `json:"subagent,omitempty" jsonschema:"The session is, or is not, a child of another."`
}

// A flaw is what is wrong with a script, at a YAML path.
type flaw struct {
	path  string
	cause error
}

// Validate reports the first thing that is wrong with the script.
func (s *Script) Validate() error {
	if found := s.firstFlaw(); found != nil {
		return fmt.Errorf("script: %s: %w", found.path, found.cause)
	}
	return nil
}

func (s *Script) firstFlaw() *flaw {
	if err := s.checkRemote(); err != nil {
		return &flaw{"remote", err}
	}
	for i, rule := range s.Rules {
		if found := rule.firstFlaw(); found != nil {
			return &flaw{fmt.Sprintf("rules[%d].%s", i, found.path), found.cause}
		}
	}
	for i, gate := range s.Gates {
		if err := gate.Validate(); err != nil {
			return &flaw{fmt.Sprintf("gates[%d]", i), err}
		}
	}
	for i, fault := range s.Faults {
		if err := fault.Validate(); err != nil {
			return &flaw{fmt.Sprintf("faults[%d]", i), err}
		}
	}
	return nil
}

// checkRemote keeps prompts, and the choice of commands to run, on this machine.
func (s *Script) checkRemote() error {
	if s.Remote == "" {
		return nil
	}
	if len(s.Rules) > 0 {
		return errors.New("a script has rules or a remote, not both")
	}
	remote, err := url.Parse(s.Remote)
	if err != nil || remote.Scheme != "http" || (remote.Hostname() != "localhost" && !net.ParseIP(remote.Hostname()).IsLoopback()) {
		return fmt.Errorf("%q is not an http URL on loopback", s.Remote)
	}
	return nil
}

func (r Rule) firstFlaw() *flaw {
	if _, err := regexp.Compile(r.When.Matches); err != nil {
		return &flaw{"when.matches", err}
	}
	if r.Times < 0 {
		return &flaw{"times", errors.New("times cannot be negative")}
	}
	if len(r.Steps) == 0 {
		return &flaw{"steps", errors.New("a rule needs at least one step")}
	}
	for i := range r.Steps {
		if err := checkPlace(r.Steps[:i], r.Steps[i]); err != nil {
			return &flaw{fmt.Sprintf("steps[%d]", i), err}
		}
	}
	return nil
}

// checkPlace checks a step, and that it can follow the steps before it.
func checkPlace(before []Step, step Step) error {
	if err := step.Validate(); err != nil {
		return err
	}
	var last Step
	if len(before) > 0 {
		last = before[len(before)-1]
	}
	switch {
	case last.Fail != nil && last.Fail.Times == 0:
		return errors.New("this step is never reached: the failure before it has no times")
	case step.Parallel && (!step.callsTool() || !last.callsTool()):
		return errors.New("parallel joins a tool call to the tool call before it")
	case step.Fail != nil && (last.Text != "" || last.Reasoning != ""):
		return errors.New("a provider cannot fail with a status once it has streamed text")
	}
	return nil
}
