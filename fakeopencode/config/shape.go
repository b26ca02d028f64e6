package config

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// A shape lists what is wrong with the value at path.
type shape func(path []string, value any) []Issue

func expect(wanted string, fits func(any) bool) shape {
	return func(path []string, value any) []Issue {
		if fits(value) {
			return nil
		}
		return []Issue{{slices.Clone(path), fmt.Sprintf("Expected %s, got %s", wanted, encode(value))}}
	}
}

func is[T any](value any) bool {
	_, ok := value.(T)
	return ok
}

func oneOf(words ...string) shape {
	return expect(`"`+strings.Join(words, `" | "`)+`"`, func(value any) bool {
		word, _ := value.(string)
		return slices.Contains(words, word)
	})
}

// members is an object whose members have the shapes that of gives; nil accepts anything.
func members(of func(key string) shape) shape {
	return func(path []string, value any) []Issue {
		issues := anObject(path, value)
		fields, _ := value.(*object)
		for key, member := range fields.all() {
			if check := of(key); check != nil {
				issues = append(issues, check(append(path, key), member)...)
			}
		}
		return issues
	}
}

func fields(shapes map[string]shape) shape {
	return members(func(key string) shape { return shapes[key] })
}

func each(member shape) shape { return members(func(string) shape { return member }) }

var (
	anything = expect("", func(any) bool { return true })
	aString  = expect("string | undefined", is[string])
	aBoolean = expect("boolean | undefined", is[bool])
	aNumber  = expect("number | undefined", is[json.Number])
	aList    = expect("array | undefined", is[[]any])
	anObject = expect("object | undefined", is[*object])

	agentKeys = map[string]shape{
		"name": anything, "model": aString, "variant": aString, "temperature": aNumber, "top_p": aNumber,
		"prompt": aString, "tools": each(aBoolean), "disable": aBoolean, "description": aString,
		"mode": oneOf("subagent", "primary", "all"), "hidden": aBoolean, "options": anObject,
		"color": aString, "steps": aNumber, "maxSteps": aNumber, "permission": aPermission,
	}

	// keysV1 are the keys that 1.x knows. Values that the fake has no use for are checked only for their kind.
	keysV1 = map[string]shape{
		"$schema": aString, "shell": aString, "model": aString, "small_model": aString,
		"default_agent": aString, "username": aString, "snapshot": aBoolean, "autoshare": aBoolean,
		"share": oneOf("manual", "auto", "disabled"), "subagent_depth": aNumber,
		"plugin": aList, "instructions": aList, "enabled_providers": aList, "disabled_providers": aList,
		"command": each(aCommand), "agent": each(fields(agentKeys)), "mode": each(fields(agentKeys)),
		"provider":   each(fields(map[string]shape{"npm": aString, "name": aString, "options": anObject, "models": each(anObject)})),
		"permission": aPermission, "tools": each(aBoolean), "mcp": each(anObject),
		"server": anObject, "skills": anything, "references": anObject, "reference": anObject, "watcher": anObject,
		"attachment": anObject, "enterprise": anObject, "tool_output": anObject, "compaction": anObject,
		"experimental": anObject, "logLevel": aString, "layout": aString,
		"autoupdate": anything, "formatter": anything, "lsp": anything,
	}
)

func aCommand(path []string, value any) []Issue {
	if command, ok := value.(*object); ok && !command.has("template") {
		return []Issue{{append(slices.Clone(path), "template"), "Missing key"}}
	}
	return fields(map[string]shape{
		"template": aString, "description": aString, "agent": aString, "model": aString, "subtask": aBoolean,
	})(path, value)
}

// aPermission is an effect, or an object of permissions.
func aPermission(path []string, value any) []Issue {
	if is[*object](value) {
		return each(aPermission)(path, value)
	}
	return oneOf("ask", "allow", "deny")(path, value)
}

// misfits lists the values of a document that 1.x refuses.
func misfits(document *object) []Issue { return fields(keysV1)(nil, document) }
