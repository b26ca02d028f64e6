package seat

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/seatcheck/seatcheck/connector/internal/bridge"
	"github.com/seatcheck/seatcheck/connector/internal/host"
	"github.com/seatcheck/seatcheck/connector/internal/settings"
)

const (
	configVariable   = "OPENCODE_CONFIG_CONTENT"
	databaseVariable = "OPENCODE_DB"
	// These two let a seat that is started from this one's shell undo what this one has set.
	dirVariable            = "SEAT_DIR"
	operatorConfigVariable = "SEAT_OPERATOR_CONFIG"

	agentName = "cotal"
)

// object is a part of OpenCode's config. Most of it is the operator's, and passes through
// as a json.RawMessage: the order of a permission's keys decides which rule wins.
type object = map[string]any

// serverEnv is the environment of the seat's server, but for the bridge's variables.
func serverEnv(s *settings.Settings, line int) ([]string, error) {
	env := withoutOuterSeat(s.Env)
	inherited, _ := settings.Lookup(env, configVariable)
	config, err := inlineConfig(s, inherited)
	if err != nil {
		return nil, err
	}
	own := []string{
		configVariable + "=" + config,
		operatorConfigVariable + "=" + inherited,
		dirVariable + "=" + s.OpenCode.Dir,
		"OPENCODE_SERVER_USERNAME=" + host.Username,
		settings.PasswordVariable + "=" + s.OpenCode.Password,
		"COTAL_OPENCODE_LINE=" + strconv.Itoa(line),
	}
	if s.Mesh {
		own = append(own, databaseVariable+"="+database(s.OpenCode.Dir))
	}
	replaced := []string{bridge.AddressVariable, bridge.TokenVariable}
	for _, entry := range own {
		name, _, _ := strings.Cut(entry, "=")
		replaced = append(replaced, name)
	}
	return append(settings.Without(env, replaced...), own...), nil
}

func database(seatDir string) string { return filepath.Join(seatDir, "opencode.db") }

// withoutOuterSeat takes out of an agent's shell environment what is still its own seat's:
// the config, with that seat's plugin and pins, and the database.
func withoutOuterSeat(env []string) []string {
	dir, nested := settings.Lookup(env, dirVariable)
	if !nested {
		return env
	}
	if path, _ := settings.Lookup(env, databaseVariable); path == database(dir) {
		env = settings.Without(env, databaseVariable)
	}
	text, _ := settings.Lookup(env, configVariable)
	var config struct{ Plugin []any }
	if json.Unmarshal([]byte(text), &config) == nil && slices.Contains(config.Plugin, any(bridge.Dir(dir))) {
		operators, _ := settings.Lookup(env, operatorConfigVariable)
		env = append(settings.Without(env, configVariable), configVariable+"="+operators)
	}
	return env
}

// inlineConfig is OpenCode's highest layer of config: the seat's needs, laid over any
// inline config that it inherited. It uses the keys of 1.x, which 2.x translates.
func inlineConfig(s *settings.Settings, inherited string) (string, error) {
	config, ok := decodeObject([]byte(cmp.Or(strings.TrimSpace(inherited), "{}")))
	if !ok {
		// The parser's message may quote the text, which can hold a provider's key.
		return "", fmt.Errorf("%s must be one JSON object, without comments, for the seat to add its plugin to it", configVariable)
	}
	var plugins []any
	if listed, ok := config["plugin"].(json.RawMessage); ok && json.Unmarshal(listed, &plugins) != nil {
		return "", fmt.Errorf(`"plugin" in %s must be a list, for the seat to add its own to it`, configVariable)
	}
	config["$schema"] = "https://opencode.ai/config.json"
	config["plugin"] = append(plugins, bridge.Dir(s.OpenCode.Dir))
	if s.Mesh {
		if config["permission"] = "allow"; s.OpenCode.Headless {
			// These tools only put a question to a person.
			config["permission"] = object{"*": "allow", "question": "deny", "plan_enter": "deny", "plan_exit": "deny"}
		}
		section(config, "command")["reconnect"] = object{
			"description": "Rebuild this agent's link to the Cotal mesh",
			"template":    "Call the cotal_reconnect tool now, then say in one line how it went.",
		}
	}
	pins := s.OpenCode
	if pins.Model != "" || pins.Variant != "" || len(pins.LaunchOptions) > 0 {
		agent := section(section(config, "agent"), agentName)
		agent["mode"] = "primary"
		maps.Copy(agent, pins.LaunchOptions)
		if pins.Model != "" {
			config["model"], agent["model"] = pins.Model, pins.Model
		}
		if pins.Variant != "" {
			agent["variant"] = pins.Variant
		}
		config["default_agent"] = agentName
	}
	encoded, err := json.Marshal(config)
	if err != nil {
		return "", fmt.Errorf("the agent file's launchOptions cannot be written as JSON: %w", err)
	}
	return string(encoded), nil
}

// decodeObject reads one level, and leaves the values as they were written.
func decodeObject(text []byte) (decoded object, ok bool) {
	var fields map[string]json.RawMessage
	ok = json.Unmarshal(text, &fields) == nil && fields != nil
	decoded = object{}
	for key, value := range fields {
		decoded[key] = value
	}
	return decoded, ok
}

// section opens the inherited object under a key for edits, or adds an empty one.
func section(parent object, key string) object {
	inherited, _ := parent[key].(json.RawMessage)
	child, _ := decodeObject(inherited)
	parent[key] = child
	return child
}
