package v1

import (
	"cmp"
	"encoding/json"
	"maps"

	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
)

type providerInfo struct {
	ID      string               `json:"id"`
	Name    string               `json:"name"`
	Source  string               `json:"source"`
	Env     []string             `json:"env"`
	Options shape.Object         `json:"options"`
	Models  map[string]modelInfo `json:"models"`
}

// modelInfo has its keys in the order in which `models --verbose` prints them.
type modelInfo struct {
	ID           string       `json:"id"`
	API          modelAPI     `json:"api"`
	Status       string       `json:"status"`
	Name         string       `json:"name"`
	ProviderID   string       `json:"providerID"`
	Capabilities capabilities `json:"capabilities"`
	Cost         modelCost    `json:"cost"`
	Options      shape.Object `json:"options"`
	Limit        modelLimit   `json:"limit"`
	Headers      shape.Object `json:"headers"`
	Family       string       `json:"family"`
	ReleaseDate  string       `json:"release_date"`
	Variants     shape.Object `json:"variants"`
}

type modelAPI struct {
	ID  string `json:"id"`
	NPM string `json:"npm"`
	URL string `json:"url"`
}

type capabilities struct {
	Temperature bool       `json:"temperature"`
	Reasoning   bool       `json:"reasoning"`
	Attachment  bool       `json:"attachment"`
	Toolcall    bool       `json:"toolcall"`
	Input       modalities `json:"input"`
	Output      modalities `json:"output"`
	Interleaved bool       `json:"interleaved"`
}

type modalities struct {
	Text  bool `json:"text"`
	Audio bool `json:"audio"`
	Image bool `json:"image"`
	Video bool `json:"video"`
	PDF   bool `json:"pdf"`
}

type modelCost struct {
	Input  float64   `json:"input"`
	Output float64   `json:"output"`
	Cache  api.Cache `json:"cache"`
}

type modelLimit struct {
	Context int `json:"context"`
	Output  int `json:"output"`
}

func describeProvider(provider config.Provider) providerInfo {
	entry := struct {
		Name, NPM, API string
		Env            []string
		Options        shape.Object
	}{Name: provider.ID, NPM: "@ai-sdk/openai-compatible", Env: []string{}, Options: shape.Object{}}
	_ = json.Unmarshal(provider.JSON, &entry) // What does not fit keeps its default.
	info := providerInfo{provider.ID, entry.Name, "config", entry.Env, entry.Options, map[string]modelInfo{}}
	for _, model := range provider.Models {
		info.Models[model.ID] = describeModel(provider.ID, modelAPI{URL: entry.API, NPM: entry.NPM}, model)
	}
	return info
}

func describeModel(provider string, endpoint modelAPI, model config.Model) modelInfo {
	text := modalities{Text: true}
	info := modelInfo{Name: model.ID, Status: "active", Options: shape.Object{}, Headers: shape.Object{}}
	entry := struct {
		Temperature, Reasoning, Attachment bool
		ToolCall                           bool `json:"tool_call"`
	}{ToolCall: true}
	// What does not fit keeps its default.
	_, _ = json.Unmarshal(model.JSON, &info), json.Unmarshal(model.JSON, &entry)

	endpoint.ID = cmp.Or(info.ID, model.ID)
	info.ID, info.ProviderID, info.API = model.ID, provider, endpoint
	info.Capabilities = capabilities{entry.Temperature, entry.Reasoning, entry.Attachment, entry.ToolCall, text, text, false}
	variants := shape.Object{}
	if entry.Reasoning {
		for _, effort := range []string{"low", "medium", "high"} {
			variants[effort] = api.JSON(map[string]string{"reasoningEffort": effort})
		}
	}
	maps.Copy(variants, info.Variants)
	info.Variants = variants
	return info
}

func findProvider(in *engine.Instance, id string) providerInfo {
	for _, provider := range in.Config.Providers {
		if provider.ID == id {
			return describeProvider(provider)
		}
	}
	return providerInfo{}
}

func baseURL(in *engine.Instance, provider string) (url string) {
	_ = json.Unmarshal(findProvider(in, provider).Options["baseURL"], &url) // It may have none.
	return url
}

// catalog lists the providers, and the model that each would default to: not the
// configured one, but the last by name.
func catalog(in *engine.Instance) (providers []providerInfo, defaults map[string]string, ids []string) {
	defaults = map[string]string{}
	for _, provider := range in.Config.Providers {
		providers, ids = append(providers, describeProvider(provider)), append(ids, provider.ID)
		for _, model := range provider.Models {
			defaults[provider.ID] = max(defaults[provider.ID], model.ID)
		}
	}
	return providers, defaults, ids
}

func (d *Dialect) listProviders(_ *api.Call, in *engine.Instance) (any, error) {
	providers, defaults, ids := catalog(in)
	return struct {
		All       []providerInfo    `json:"all"`
		Default   map[string]string `json:"default"`
		Connected []string          `json:"connected"`
	}{providers, defaults, ids}, nil
}

func (d *Dialect) configProviders(_ *api.Call, in *engine.Instance) (any, error) {
	providers, defaults, _ := catalog(in)
	return struct {
		Providers []providerInfo    `json:"providers"`
		Default   map[string]string `json:"default"`
	}{providers, defaults}, nil
}
