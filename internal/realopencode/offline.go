package realopencode

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
)

// The models that an offline OpenCode offers. Model is the default, and
// OtherModel has a variant.
const (
	ProviderID = "mock"
	ModelID    = "m1"
	Model      = ProviderID + "/" + ModelID
	OtherModel = ProviderID + "/m2"
	Variant    = "high"
)

// Environment is a whole environment in which either line stays off the
// network and writes only under home. It keeps this process's PATH.
func Environment(home string) []string {
	return []string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + home,
		// Without this, 1.x spends 70 s on a package install before it loads a plugin.
		"npm_config_offline=true",
		"OPENCODE_DISABLE_AUTOUPDATE=1",
		"OPENCODE_DISABLE_MODELS_FETCH=1",
		"OPENCODE_DISABLE_FREE_MODELS=1",
	}
}

// Config is an OpenCode config document for the line, with one provider: the
// OpenAI-compatible endpoint at modelURL. The keys of extra replace its own.
func Config(line int, modelURL string, extra map[string]any) ([]byte, error) {
	type object = map[string]any
	endpoint := object{"baseURL": modelURL, "apiKey": "unused"}
	variants := []any{1: object{Variant: object{}}, 2: []object{{"id": Variant}}}[line]
	models := object{ModelID: object{}, "m2": object{"variants": variants}}

	config := object{"model": Model}
	if line == 1 {
		config["enabled_providers"] = []string{ProviderID}
		config["provider"] = object{ProviderID: object{"npm": "@ai-sdk/openai-compatible", "options": endpoint, "models": models}}
	} else {
		config["providers"] = object{ProviderID: object{"package": "aisdk:@ai-sdk/openai-compatible", "settings": endpoint, "models": models}}
	}
	maps.Copy(config, extra)
	return json.Marshal(config)
}

// WriteConfig saves [Config] as the user's own config under home, which leaves
// OPENCODE_CONFIG_CONTENT free for whoever launches the server.
func WriteConfig(home string, line int, modelURL string, extra map[string]any) error {
	config, err := Config(line, modelURL, extra)
	if err != nil {
		return err
	}
	dir := filepath.Join(home, ".config", "opencode")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "opencode.json"), config, 0o600)
}
