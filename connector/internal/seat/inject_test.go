package seat

import (
	"encoding/json"
	"reflect"
	"slices"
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
	if commands, _ := config["command"].(object); commands["own"] == nil || commands["reconnect"] == nil {
		t.Errorf("the commands are %v", commands)
	}
}

func TestInheritedRulesKeepTheirOrder(t *testing.T) {
	const rules = `{"permission":{"read":"allow","*":"deny"}}`
	config, err := inlineConfig(&settings.Settings{OpenCode: settings.OpenCode{Model: "p/m"}}, `{"agent":{"cotal":`+rules+`,"own":`+rules+`}}`)
	if err != nil || strings.Count(config, strings.Trim(rules, "{}")) != 2 {
		t.Errorf("the config is %s: %v", config, err)
	}
}

func TestASeatInAnotherSeatsShellInheritsOnlyTheOperatorsConfig(t *testing.T) {
	operators := []string{configVariable + `={"plugin":[["theirs",{}]]}`}
	shell, err := serverEnv(&settings.Settings{Mesh: true, Env: operators, OpenCode: settings.OpenCode{Dir: "outer", Model: "p/m"}}, 1)
	if err != nil {
		t.Fatal(err)
	}
	inner := func(env []string) []string {
		env, err := serverEnv(&settings.Settings{Env: env, OpenCode: settings.OpenCode{Dir: "inner"}}, 1)
		if err != nil {
			t.Fatal(err)
		}
		return slices.Sorted(slices.Values(env))
	}
	if got, want := inner(shell), inner(operators); !slices.Equal(got, want) {
		t.Errorf("the environment is %q, want %q", got, want)
	}

	own := []string{configVariable + `={"model":"a/b"}`, databaseVariable + "=own.db"}
	if got, want := inner(append(settings.Without(shell, configVariable, databaseVariable), own...)), inner(own); !slices.Equal(got, want) {
		t.Errorf("with variables that the shell has set, the environment is %q, want %q", got, want)
	}
}

func TestASeatWithoutAMeshAddsOnlyItsPlugin(t *testing.T) {
	if config := injected(t, &settings.Settings{}); len(config) != 2 || config["plugin"] == nil {
		t.Errorf("the config is %v", config)
	}
}

func TestUnreadableInlineConfigIsRefusedUnquoted(t *testing.T) {
	for _, text := range []string{`{"apiKey":secret}`, `["secret"]`, `null`, `{"plugin":"secret"}`} {
		_, err := serverEnv(&settings.Settings{Env: []string{configVariable + "=" + text}}, 1)
		if err == nil || !strings.Contains(err.Error(), configVariable) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
