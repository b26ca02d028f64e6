package v2

import (
	"cmp"
	"encoding/json"
	"maps"
	"strings"

	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/shape"
)

type providerInfo struct {
	ID         string       `json:"id"`
	Name       string       `json:"name"`
	Activation string       `json:"activation"`
	Package    string       `json:"package"`
	Settings   shape.Object `json:"settings,omitzero"`
	Headers    shape.Object `json:"headers,omitzero"`
	Body       shape.Object `json:"body,omitzero"`
}

type modelInfo struct {
	ID           string            `json:"id"`
	ModelID      string            `json:"modelID"`
	ProviderID   string            `json:"providerID"`
	Family       string            `json:"family,omitempty"`
	Name         string            `json:"name"`
	Package      string            `json:"package,omitempty"`
	Settings     shape.Object      `json:"settings,omitzero"`
	Headers      shape.Object      `json:"headers,omitzero"`
	Body         shape.Object      `json:"body,omitzero"`
	Capabilities modelCapabilities `json:"capabilities"`
	Variants     []variant         `json:"variants"`
	Time         map[string]int64  `json:"time"`
	Cost         []json.RawMessage `json:"cost"`
	Status       string            `json:"status"`
	Enabled      bool              `json:"enabled"`
	Limit        map[string]int    `json:"limit"`
}

type modelCapabilities struct {
	Tools  bool     `json:"tools"`
	Input  []string `json:"input"`
	Output []string `json:"output"`
}

type variant struct {
	ID       string       `json:"id"`
	Settings shape.Object `json:"settings,omitzero"`
}

const compatiblePackage = "@opencode/ai/providers/openai-compatible"

func describeProvider(provider config.Provider) providerInfo {
	info := providerInfo{Name: provider.ID, Activation: "enabled", Package: compatiblePackage}
	_ = json.Unmarshal(provider.JSON, &info) // What does not fit keeps its default.
	info.ID, info.Package = provider.ID, strings.Replace(info.Package, "aisdk:@ai-sdk/", "@opencode/ai/providers/", 1)
	if info.Package == compatiblePackage {
		info.Settings = overlay(info.Settings, shape.Object{"provider": api.JSON(provider.ID)})
	}
	return info
}

// overlay returns base with the keys of top, and nil if both are.
func overlay(base, top shape.Object) shape.Object {
	if base == nil {
		return top
	}
	base = maps.Clone(base)
	maps.Copy(base, top)
	return base
}

func describeModel(provider providerInfo, model config.Model) modelInfo {
	info := modelInfo{
		Name: model.ID, Status: "active", Enabled: true, Cost: []json.RawMessage{},
		Capabilities: modelCapabilities{true, []string{"text", "image"}, []string{"text"}},
		Time:         map[string]int64{"released": 0},
		Limit:        map[string]int{"context": 200_000, "output": 32_000},
	}
	_ = json.Unmarshal(model.JSON, &info) // What does not fit keeps its default.
	info.ID, info.ModelID, info.ProviderID, info.Package = model.ID, cmp.Or(info.ModelID, model.ID), provider.ID, provider.Package
	info.Settings, info.Headers, info.Body = overlay(provider.Settings, info.Settings), overlay(provider.Headers, info.Headers), overlay(provider.Body, info.Body)
	if info.Variants == nil {
		info.Variants = api.List([]string{"low", "medium", "high"}, func(effort string) variant {
			return variant{effort, shape.Object{"reasoningEffort": api.JSON(effort)}}
		})
	}
	return info
}

func models(in *engine.Instance) []modelInfo {
	list := []modelInfo{}
	for _, provider := range in.Config.Providers {
		described := describeProvider(provider)
		for _, model := range provider.Models {
			list = append(list, describeModel(described, model))
		}
	}
	return list
}

func (d *Dialect) listModels(_ *api.Call, in *engine.Instance) (any, error) { return models(in), nil }

func (d *Dialect) defaultModel(_ *api.Call, in *engine.Instance) (any, error) {
	chosen := in.DefaultModel()
	for _, model := range models(in) {
		if model.ProviderID == chosen.Provider && model.ID == chosen.ID {
			return model, nil
		}
	}
	return nil, nil
}

func baseURL(in *engine.Instance, providerID string) (url string) {
	for _, provider := range in.Config.Providers {
		if provider.ID == providerID {
			_ = json.Unmarshal(describeProvider(provider).Settings["baseURL"], &url) // It may have none.
		}
	}
	return url
}
