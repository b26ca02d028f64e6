package script

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	// DefaultReply answers a prompt that no rule matches, and follows a rule's last
	// tool call.
	DefaultReply = "Hello from the fake."
	// ContinuePrefix starts the message with which 2.x asks the model to go on after
	// a length stop. A script does not take that message for a prompt.
	ContinuePrefix = "Your last response hit the output"
	// SummaryPrefix starts the prompt with which 2.x asks for a summary. If no rule
	// matches it, the reply is one that 2.x accepts.
	SummaryPrefix = "You MUST summarize the conversation above"
)

// Model returns a model that plays the script from its start.
func (s *Script) Model() (Model, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	if s.Remote != "" {
		return Remote{URL: s.Remote}, nil
	}
	p := &player{sessions: map[string]*place{}}
	for _, rule := range s.Rules {
		p.rules = append(p.rules, &liveRule{Rule: rule, pattern: regexp.MustCompile(rule.When.Matches)})
	}
	return p, nil
}

type player struct {
	mu       sync.Mutex
	rules    []*liveRule
	sessions map[string]*place
}

type liveRule struct {
	Rule
	pattern *regexp.Regexp
	used    int
}

// A place is how far a session has come in the answer to its latest prompt.
type place struct {
	prompt   promptKey
	left     []Step
	failures int
}

// A promptKey has the prompt's index only if it has no id: a plugin that prunes earlier
// messages moves the prompt, and that must not start its rule over.
type promptKey struct {
	index    int
	id, text string
}

func (p *player) Respond(_ context.Context, request Request) ([]Step, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	prompt, at := latestPrompt(request.Messages), p.sessions[request.Session]
	if at == nil || at.prompt != prompt {
		at = &place{prompt: prompt, left: p.choose(request, prompt.text)}
		p.sessions[request.Session] = at
	}
	return at.nextCall(), nil
}

func latestPrompt(messages []Message) promptKey {
	for i, message := range slices.Backward(messages) {
		if message.Role == User && !strings.HasPrefix(message.Text, ContinuePrefix) {
			if message.ID != "" {
				return promptKey{id: message.ID, text: message.Text}
			}
			return promptKey{index: i, text: message.Text}
		}
	}
	return promptKey{}
}

func (p *player) choose(request Request, prompt string) []Step {
	for _, rule := range p.rules {
		if (rule.Times == 0 || rule.used < rule.Times) && rule.matches(request, prompt) {
			rule.used++
			return rule.Steps
		}
	}
	if strings.HasPrefix(prompt, SummaryPrefix) {
		return []Step{{Text: "## Objective\n- " + DefaultReply}}
	}
	return nil
}

func (r *liveRule) matches(request Request, prompt string) bool {
	return strings.Contains(prompt, r.When.Contains) && r.pattern.MatchString(prompt) &&
		(r.When.Model == "" || r.When.Model == request.Model) &&
		(r.When.Subagent == nil || *r.When.Subagent == (request.Parent != ""))
}

// nextCall takes the steps of one model call off what is left.
func (p *place) nextCall() []Step {
	if len(p.left) == 0 {
		return []Step{{Text: DefaultReply}}
	}
	end := 1
	for end < len(p.left) && !endsCall(p.left[end-1], p.left[end]) {
		end++
	}
	call := p.left[:end:end]
	if failure := call[end-1].Fail; failure != nil {
		if p.failures++; failure.Times == 0 || p.failures < failure.Times {
			p.left = p.left[end-1:]
			return call
		}
	}
	p.left, p.failures = p.left[end:], 0
	return call
}

func endsCall(step, next Step) bool {
	return step.Fail != nil || step.Length || (step.callsTool() && !next.Parallel)
}
