package seat

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/seatcheck/seatcheck/connector/internal/bridge"
	"github.com/seatcheck/seatcheck/connector/internal/settings"
)

func injected(t *testing.T, s *settings.Settings) (config object) {
	t.Helper()
	env, err := serverEnv(s, 2)
	if err != nil {
		t.Fatal(err)
	}
	text, _ := settings.Lookup(env, configVariable)
	if err := json.Unmarshal([]byte(text), &config); err != nil || strings.Contains(text, "password") {
		t.Fatalf("the config is %s: %v", text, err)
	}
	return config
}

func TestInheritedInlineConfigIsKept(t *testing.T) {
	config := injected(t, &settings.Settings{
		Mesh: true,
		Env:  []string{configVariable + `={"plugin":["theirs"],"permission":"ask","command":{"own":{}},"model":"a/b"}`},
		OpenCode: settings.OpenCode{
			Dir: "dir", Password: "password", Model: "p/m", Variant: "high", LaunchOptions: object{"steps": 3, "model": "x/y"},
		},
	})
	for key, want := range (object{
		"plugin":        []any{"theirs", bridge.Dir("dir")},
		"permission":    "allow",
		"model":         "p/m",
		"default_agent": "cotal",
		"agent":         object{"cotal": object{"mode": "primary", "model": "p/m", "variant": "high", "steps": 3.0}},
	}) {
		if !reflect.DeepEqual(config[key], want) {
			t.Errorf("%s is %v, want %v", key, config[key], want)
		}
	}
	if commands := section(config, "command"); commands["own"] == nil || commands["reconnect"] == nil {
		t.Errorf("the commands are %v", commands)
	}
}

func TestASeatWithoutAMeshAddsOnlyItsPlugin(t *testing.T) {
	if config := injected(t, &settings.Settings{}); len(config) != 2 || config["plugin"] == nil {
		t.Errorf("the config is %v", config)
	}
}

func TestUnreadableInlineConfigIsRefusedUnquoted(t *testing.T) {
	for _, text := range []string{`{"apiKey":secret}`, `["secret"]`, `null`} {
		_, err := serverEnv(&settings.Settings{Env: []string{configVariable + "=" + text}}, 1)
		if err == nil || !strings.Contains(err.Error(), configVariable) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
