package config

import (
	"cmp"
	"slices"
)

// keptV2 are the keys that 2.x takes as they are.
var keptV2 = []string{
	"$schema", "shell", "default_agent", "update", "share", "enterprise", "username", "timezone", "snapshots",
	"watcher", "formatter", "lsp", "media", "tool_output", "instructions", "references", "websearch", "worktree",
	"warming", "experimental",
}

var (
	actionsV2 = map[string]string{"bash": "shell", "task": "subagent"}
	updatesV2 = map[any]string{false: "disable", true: "auto", "notify": "notify"}
)

// upgrade restates a document in the keys of 2.x. What is malformed is left out, and 2.x keys win.
func upgrade(document *object) *object {
	old := wellFormed(document)
	info := newObject().copyAs(old, "snapshot", "snapshots", "attachment", "media", "reference", "references")
	if update := old.get("autoupdate"); !is[[]any](update) && updatesV2[update] != "" {
		info.set("update", updatesV2[update])
	}
	if old.flag("autoshare") {
		info.set("share", "auto")
	}
	info.merge(old.only(keptV2...))
	withModelObject(info, document)
	if old.has("compaction") {
		info.set("compaction", old.child("compaction").only("auto", "keep", "buffer"))
	}
	info.add("skills", slices.Concat(old.list("skills"), old.child("skills").list("paths"), old.child("skills").list("urls"))...)
	info.add("permissions", slices.Concat(upgradeRules(old), old.list("permissions"))...)
	info.add("policies", slices.Concat(providerPolicies(old), old.list("policies"))...)
	entries := slices.Clone(old.list("plugin"))
	for i, entry := range entries {
		if pair, ok := entry.([]any); ok && len(pair) == 2 {
			entries[i] = newObject("package", pair[0], "options", pair[1])
		}
	}
	info.add("plugins", append(entries, old.list("plugins")...)...)
	upgradeEntries(info, old)
	upgradeServers(info, old.child("mcp"))
	return info
}

// wellFormed is a document without the keys, or the entries of a collection, that 1.x would refuse.
func wellFormed(document *object) *object {
	badKeys, badEntries := map[string]bool{}, map[[2]string]bool{}
	for _, issue := range misfits(document) {
		if len(issue.Path) == 1 {
			badKeys[issue.Path[0]] = true
		} else {
			badEntries[[2]string(issue.Path)] = true
		}
	}
	kept := newObject().merge(document.filter(func(key string) bool { return !badKeys[key] }))
	for key, collection := range kept.children() {
		kept.set(key, collection.filter(func(name string) bool { return !badEntries[[2]string{key, name}] }))
	}
	return kept
}

func upgradeEntries(info, old *object) {
	if ref := modelRef(old.get("small_model")); ref.ID != "" {
		info.ensure("agents").set("title", withModelObject(newObject(), newObject("model", old.get("small_model"))))
	}
	for _, collection := range []struct {
		from, to string
		upgrade  func(*object) *object
	}{
		{"agent", "agents", upgradeAgent},
		{"mode", "agents", func(mode *object) *object { return upgradeAgent(mode).merge(newObject("mode", "primary")) }},
		{"agents", "agents", func(agent *object) *object { return withModelObject(agent, agent) }},
		{"command", "commands", func(command *object) *object {
			return withModelObject(command.only("template", "description", "agent").copyAs(command, "subtask", "subagent"), command)
		}},
		{"commands", "commands", func(command *object) *object { return withModelObject(command, command) }},
		{"provider", "providers", upgradeProvider},
		{"providers", "providers", func(provider *object) *object { return provider }},
	} {
		if old.child(collection.from) != nil {
			info.ensure(collection.to)
		}
		for name, entry := range old.child(collection.from).children() {
			info.child(collection.to).set(name, collection.upgrade(entry))
		}
	}
}

func withModelObject(entry, from *object) *object {
	if ref := modelRef(from.get("model")); ref.ID != "" {
		model := newObject("providerID", ref.Provider, "model", ref.ID)
		if variant := cmp.Or(ref.Variant, from.text("variant")); variant != "" {
			model.set("variant", variant)
		}
		entry.set("model", model)
	}
	return entry
}

func upgradeRules(owner *object) []any {
	var upgraded []any
	for _, rule := range append(rules(toolPermission(owner)), rules(permissionObject(owner.get("permission")))...) {
		action := cmp.Or(actionsV2[rule.Action], rule.Action)
		upgraded = append(upgraded, newObject("action", action, "resource", rule.Resource, "effect", rule.Effect))
	}
	return upgraded
}

// providerPolicies restates the 1.x lists of enabled and disabled providers.
func providerPolicies(old *object) []any {
	var policies []any
	add := func(effect string, providers ...any) {
		for _, provider := range providers {
			policies = append(policies, newObject("action", "provider.use", "resource", provider, "effect", effect))
		}
	}
	if old.has("enabled_providers") {
		add("deny", "*")
	}
	add("allow", old.list("enabled_providers")...)
	add("deny", old.list("disabled_providers")...)
	return policies
}

func upgradeAgent(old *object) *object {
	agent := old.only("description", "mode", "hidden", "color", "steps").copyAs(old, "prompt", "system", "disable", "disabled")
	body := unknownAgentKeys(old).without("system", "permissions", "request", "disabled")
	if body.merge(old.child("options")).merge(old.only("temperature", "top_p")); !body.empty() {
		agent.set("request", newObject("body", body))
	}
	agent.add("permissions", upgradeRules(old)...)
	// Markdown agents come this way whichever keys they use.
	agent.merge(old.only("system", "request", "disabled")).add("permissions", old.list("permissions")...)
	return withModelObject(agent, old)
}

func upgradeProvider(old *object) *object {
	provider := old.only("name", "env")
	if npm := old.text("npm"); npm != "" {
		provider.set("package", "aisdk:"+npm)
	}
	if settings := old.child("options").without("headers", "body").copyAs(old, "api", "baseURL"); !settings.empty() {
		provider.set("settings", settings)
	}
	provider.merge(old.child("options").only("headers", "body"))
	for id, model := range old.child("models").children() {
		provider.ensure("models").set(id, upgradeModel(model))
	}
	return provider
}

func upgradeModel(old *object) *object {
	model := old.only("name", "family", "headers", "limit").copyAs(old, "id", "modelID", "options", "body")
	if old.has("options") {
		model.ensure("settings")
	}
	if old.has("tool_call") || old.has("modalities") {
		defaults := newObject("tools", true, "input", []any{"text", "image"}, "output", []any{"text"})
		model.set("capabilities", defaults.copyAs(old, "tool_call", "tools").merge(old.child("modalities")))
	}
	var variants []any
	for id, settings := range old.child("variants").children() {
		variants = append(variants, newObject("id", id, "settings", settings))
	}
	model.add("variants", variants...)
	if cost := old.child("cost"); cost != nil {
		cache := newObject().copyAs(cost, "cache_read", "read", "cache_write", "write")
		model.add("cost", cost.only("input", "output").merge(newObject("cache", cache)))
	}
	if old.text("status") == "deprecated" {
		model.set("disabled", true)
	}
	return model
}

func upgradeServers(info, mcp *object) {
	for name, server := range mcp.children() {
		switch {
		case server.has("type"):
			upgraded := server.without("enabled")
			if server.has("enabled") {
				upgraded.set("disabled", !server.flag("enabled"))
			}
			info.ensure("mcp").ensure("servers").set(name, upgraded)
		case name == "servers" || name == "timeout":
			info.ensure("mcp").ensure(name).merge(server)
		}
	}
}
