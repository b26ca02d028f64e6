package seat

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/seatcheck/seatcheck/connector/internal/bridge"
	"github.com/seatcheck/seatcheck/connector/internal/host"
	"github.com/seatcheck/seatcheck/connector/internal/settings"
)

const (
	configVariable = "OPENCODE_CONFIG_CONTENT"
	agentName      = "cotal"
)

// object is a part of OpenCode's config. Most of it is the operator's, and passes through.
type object = map[string]any

// serverEnv is the environment of the seat's server, but for the bridge's variables.
func serverEnv(s *settings.Settings, line int) ([]string, error) {
	config, err := inlineConfig(s)
	if err != nil {
		return nil, err
	}
	own := []string{
		configVariable + "=" + config,
		"OPENCODE_SERVER_USERNAME=" + host.Username,
		settings.PasswordVariable + "=" + s.OpenCode.Password,
		"COTAL_OPENCODE_LINE=" + strconv.Itoa(line),
	}
	if s.Mesh {
		own = append(own, "OPENCODE_DB="+filepath.Join(s.OpenCode.Dir, "opencode.db"))
	}
	replaced := []string{bridge.AddressVariable, bridge.TokenVariable}
	for _, entry := range own {
		name, _, _ := strings.Cut(entry, "=")
		replaced = append(replaced, name)
	}
	return append(settings.Without(s.Env, replaced...), own...), nil
}

// inlineConfig is OpenCode's highest layer of config: the seat's needs, laid over any
// inline config that it inherited. It uses the keys of 1.x, which 2.x translates.
func inlineConfig(s *settings.Settings) (string, error) {
	config, err := inheritedConfig(s.Env)
	if err != nil {
		return "", err
	}
	config["$schema"] = "https://opencode.ai/config.json"
	plugins, _ := config["plugin"].([]any)
	config["plugin"] = append(plugins, bridge.Dir(s.OpenCode.Dir))
	if s.Mesh {
		config["permission"] = "allow"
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

func inheritedConfig(env []string) (object, error) {
	text, _ := settings.Lookup(env, configVariable)
	if strings.TrimSpace(text) == "" {
		return object{}, nil
	}
	var config object
	if err := json.Unmarshal([]byte(text), &config); err != nil || config == nil {
		// The parser's message may quote the text, which can hold a provider's key.
		return nil, fmt.Errorf("%s must be one JSON object, without comments, for the seat to add its plugin to it", configVariable)
	}
	return config, nil
}

// section returns the object under a key, which it adds if there is none.
func section(parent object, key string) object {
	child, ok := parent[key].(object)
	if !ok {
		child = object{}
		parent[key] = child
	}
	return child
}
