package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/internal/opencodeid"
)

// The effects of a rule, and the replies to a request.
const (
	Allow = "allow"
	Ask   = "ask"
	Deny  = "deny"

	Once   = "once"
	Always = "always"
	Reject = "reject"
)

// A Permission is a request to the user.
type Permission struct {
	ID      string
	Session *Session
	Agent   string
	Action  string
	// Resources is what is asked for, and Save what the reply "always" allows.
	Resources, Save []string
	Metadata        map[string]json.RawMessage
	// MessageID and CallID name the tool call that asks, if one does.
	MessageID, CallID string
	Reply, Feedback   string

	replied chan struct{}
}

// A SavedRule is a resource that the user has allowed for good.
type SavedRule struct {
	ID, ProjectID    string
	Action, Resource string
	Created, Updated time.Time
}

// Rules returns the rules for an agent in a session. The last one that matches wins.
// The caller must not change them.
func (in *Instance) Rules(s *Session, agent string) []config.Rule {
	var rules []config.Rule
	if found := in.FindAgent(agent); found != nil {
		rules = found.Permissions
	}
	return append(slices.Clip(rules), s.Rules...)
}

// RulesAbout returns those of the rules that bear on an action.
func RulesAbout(rules []config.Rule, action string) []config.Rule {
	return slices.DeleteFunc(slices.Clone(rules), func(rule config.Rule) bool { return !wildcard(rule.Action, action) })
}

// forbids tells whether the last rule for a tool denies all of it.
func forbids(rules []config.Rule, tool string) bool {
	if tool == "write" || tool == "patch" {
		tool = "edit"
	}
	for _, rule := range slices.Backward(rules) {
		if wildcard(rule.Action, tool) {
			return rule.Resource == "*" && rule.Effect == Deny
		}
	}
	return false
}

// Effect is what the rules say about a request: the strictest for any of its resources.
func (in *Instance) Effect(p *Permission) string {
	rules, effect := in.Rules(p.Session, p.Agent), Allow
	for _, resource := range p.Resources {
		switch lastEffect(rules, p.Action, resource) {
		case Deny:
			return Deny
		case Ask:
			if !in.saved(p.Action, resource) {
				effect = Ask
			}
		}
	}
	return effect
}

func lastEffect(rules []config.Rule, action, resource string) string {
	for _, rule := range slices.Backward(rules) {
		if wildcard(rule.Action, action) && wildcard(rule.Resource, resource) {
			return rule.Effect
		}
	}
	return Ask
}

func (in *Instance) saved(action, resource string) bool {
	return slices.ContainsFunc(in.engine.Saved, func(rule *SavedRule) bool {
		return rule.ProjectID == cmp.Or(in.Scope, in.ProjectID) && wildcard(rule.Action, action) && wildcard(rule.Resource, resource)
	})
}

// Request lists a permission request and announces it.
func (e *Engine) Request(p *Permission) {
	if p.ID == "" {
		p.ID = e.IDs.Ascending(opencodeid.Permission)
	}
	p.replied = make(chan struct{})
	e.permissions = append(e.permissions, p)
	e.Dialect.Asked(p)
}

// Authorize applies an effect to a request, and asks the user if that is the effect.
// A request that ctx ends stays listed.
func (e *Engine) Authorize(ctx context.Context, p *Permission, effect string) error {
	switch effect {
	case Allow:
		return nil
	case Deny:
		return &Error{Kind: Denied}
	}
	e.Request(p)
	switch {
	case !e.Await(ctx, p.replied):
		return context.Canceled
	case p.Reply != Reject:
		return nil
	case p.Feedback != "":
		return &Error{Kind: Corrected, Message: p.Feedback}
	default:
		return &Error{Kind: Rejected, Message: "the user rejected the permission"}
	}
}

// Permissions returns the pending requests that keep accepts, oldest first.
func (e *Engine) Permissions(keep func(*Permission) bool) []*Permission {
	return slices.DeleteFunc(slices.Clone(e.permissions), func(p *Permission) bool { return !keep(p) })
}

// Withdraw takes a request off the list without a reply.
func (e *Engine) Withdraw(p *Permission) {
	e.permissions = slices.DeleteFunc(e.permissions, func(other *Permission) bool { return other == p })
}

// Reply answers a request. A rejection answers the session's other requests too, and
// "always" those that it now allows: on 2.x in any session of the directory.
func (e *Engine) Reply(p *Permission, reply, feedback string) {
	in := e.Open(p.Session.Directory)
	p.Feedback = feedback
	e.Settle(p, reply)
	for _, resource := range p.Save {
		if reply == Always && !in.saved(p.Action, resource) {
			now := time.Now()
			e.Saved = append(e.Saved, &SavedRule{e.IDs.Ascending("psv"), cmp.Or(in.Scope, in.ProjectID), p.Action, resource, now, now})
		}
	}
	for _, other := range e.Permissions(func(other *Permission) bool {
		return other.Session == p.Session || (e.Line == 2 && reply == Always && other.Session.Directory == in.Directory)
	}) {
		if e.Line == 2 && reply == Reject {
			other.Feedback = feedback
		}
		if reply == Reject || (reply == Always && in.Effect(other) == Allow) {
			e.Settle(other, reply)
		}
	}
}

// Settle answers one request and no other.
func (e *Engine) Settle(p *Permission, reply string) {
	e.Withdraw(p)
	p.Reply = reply
	e.Dialect.Replied(p)
	close(p.replied)
}

// wildcard matches text against a pattern in which * is any run of characters and ?
// is one. A pattern that ends in " *" also matches without that ending.
func wildcard(pattern, text string) bool {
	if head, found := strings.CutSuffix(pattern, " *"); found && glob([]rune(head), []rune(text)) {
		return true
	}
	return pattern == "*" || pattern == text || (strings.ContainsAny(pattern, "*?") && glob([]rune(pattern), []rune(text)))
}

func glob(pattern, text []rune) bool {
	p, t, star, resume := 0, 0, -1, 0
	for t < len(text) {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			star, resume = p, t
			p++
		case p < len(pattern) && (pattern[p] == '?' || pattern[p] == text[t]):
			p, t = p+1, t+1
		case star >= 0:
			resume++
			p, t = star+1, resume
		default:
			return false
		}
	}
	return strings.Trim(string(pattern[p:]), "*") == ""
}
