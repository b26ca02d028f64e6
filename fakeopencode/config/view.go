package config

import (
	"cmp"
	"path"
)

func viewV1(merged *object) *Config {
	config := &Config{
		JSON:         encode(merged),
		Model:        modelRef(merged.get("model")),
		SmallModel:   modelRef(merged.get("small_model")),
		DefaultAgent: merged.text("default_agent"),
		Permissions:  rules(permissionObject(merged.get("permission"))),
		Providers:    providers(merged.child("provider"), ruleList(providerPolicies(merged))),
		Commands:     commands(merged.child("command")),
	}
	for name, entry := range merged.child("agent").children() {
		agent := agent(name, entry)
		agent.Prompt, agent.Disabled = entry.text("prompt"), entry.flag("disable")
		agent.Permissions = rules(permissionObject(entry.get("permission")))
		config.Agents = append(config.Agents, agent)
	}
	return config
}

func viewV2(merged *object) *Config {
	config := &Config{
		Model:        modelRef(merged.get("model")),
		SmallModel:   modelRef(merged.child("agents").child("title").get("model")),
		DefaultAgent: merged.text("default_agent"),
		Permissions:  ruleList(merged.list("permissions")),
		Providers:    providers(merged.child("providers"), ruleList(merged.list("policies"))),
		Commands:     commands(merged.child("commands")),
	}
	for name, entry := range merged.child("agents").children() {
		agent := agent(name, entry)
		agent.Prompt, agent.Disabled = entry.text("system"), entry.flag("disabled")
		agent.Permissions = ruleList(entry.list("permissions"))
		config.Agents = append(config.Agents, agent)
	}
	return config
}

// agent reads the fields that both lines name alike.
func agent(name string, entry *object) Agent {
	return Agent{
		Name: name, Description: entry.text("description"), Mode: entry.text("mode"),
		Model: modelOf(entry), Hidden: entry.flag("hidden"), JSON: encode(entry),
	}
}

func modelOf(entry *object) ModelRef {
	ref := modelRef(entry.get("model"))
	ref.Variant = cmp.Or(ref.Variant, entry.text("variant"))
	return ref
}

func commands(entries *object) []Command {
	var list []Command
	for name, entry := range entries.children() {
		list = append(list, Command{
			Name: name, Template: entry.text("template"), Description: entry.text("description"),
			Agent: entry.text("agent"), Model: modelOf(entry), Subtask: entry.flag("subtask") || entry.flag("subagent"),
		})
	}
	return list
}

func providers(entries *object, policies []Rule) []Provider {
	var list []Provider
	for id, entry := range entries.children() {
		if providerDenied(id, policies) {
			continue
		}
		provider := Provider{ID: id, JSON: encode(entry)}
		for id, model := range entry.child("models").children() {
			provider.Models = append(provider.Models, Model{id, encode(model)})
		}
		list = append(list, provider)
	}
	return list
}

func providerDenied(id string, policies []Rule) bool {
	denied := false
	for _, policy := range policies {
		if matches, _ := path.Match(policy.Resource, id); matches && policy.Action == "provider.use" {
			denied = policy.Effect == "deny"
		}
	}
	return denied
}

// rules flattens a 1.x permission object.
func rules(permission *object) []Rule {
	var list []Rule
	for action, value := range permission.all() {
		for resource, effect := range permissionObject(value).all() {
			effect, _ := effect.(string)
			list = append(list, Rule{action, resource, effect})
		}
	}
	return list
}

// ruleList reads a 2.x list of rules.
func ruleList(items []any) []Rule {
	var list []Rule
	for _, item := range items {
		if rule, ok := item.(*object); ok {
			list = append(list, Rule{rule.text("action"), rule.text("resource"), rule.text("effect")})
		}
	}
	return list
}

func plugins(entries []any) []Plugin {
	var list []Plugin
	for _, entry := range entries {
		if plugin := plugin(entry); plugin.Spec != "" {
			list = append(list, plugin)
		}
	}
	return list
}

// plugin reads an entry in any of its forms: spec, [spec, options] or {package, options}.
func plugin(entry any) Plugin {
	var options any
	switch form := entry.(type) {
	case []any:
		if len(form) == 2 {
			entry, options = form[0], form[1]
		}
	case *object:
		entry, options = form.get("package"), form.get("options")
	}
	spec, _ := entry.(string)
	if options == nil {
		return Plugin{Spec: spec}
	}
	return Plugin{Spec: spec, Options: encode(options)}
}
