package v2

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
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
	Cost         []price           `json:"cost"`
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

type price struct {
	Tier   json.RawMessage `json:"tier,omitempty"`
	Input  float64         `json:"input"`
	Output float64         `json:"output"`
	Cache  api.Cache       `json:"cache"`
}

// prices reads a model's cost, which is one price or a list of tiers.
func prices(cost json.RawMessage) []price {
	var one price
	if json.Unmarshal(cost, &one) == nil {
		return []price{one}
	}
	tiers := []price{}
	_ = json.Unmarshal(cost, &tiers) // A model need not have a cost.
	return tiers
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
		Name: model.ID, Status: "active",
		Capabilities: modelCapabilities{true, []string{"text", "image"}, []string{"text"}},
		Time:         map[string]int64{"released": 0},
		Limit:        map[string]int{"context": 200_000, "output": 32_000},
	}
	var entry struct {
		Disabled bool
		Cost     json.RawMessage
	}
	// What does not fit keeps its default.
	_, _ = json.Unmarshal(model.JSON, &info), json.Unmarshal(model.JSON, &entry)
	info.Enabled, info.Cost = !entry.Disabled, prices(entry.Cost)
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
			if info := describeModel(described, model); info.Enabled {
				list = append(list, info)
			}
		}
	}
	return list
}

func findModel(in *engine.Instance, ref config.ModelRef) *modelInfo {
	for _, model := range models(in) {
		if model.ProviderID == ref.Provider && model.ID == ref.ID {
			return &model
		}
	}
	return nil
}

// checkVariant refuses a variant that a known model lacks.
func checkVariant(in *engine.Instance, ref config.ModelRef) *engine.Error {
	if ref.Variant == "" || ref.Variant == config.DefaultVariant {
		return nil
	}
	if model := findModel(in, ref); model == nil || slices.ContainsFunc(model.Variants, func(v variant) bool { return v.ID == ref.Variant }) {
		return nil
	}
	return &engine.Error{Kind: noVariant, Message: fmt.Sprintf("Variant unavailable for %s/%s: %s", ref.Provider, ref.ID, ref.Variant)}
}

// listModels lists the chat models, which are all that the fake has.
func (d *Dialect) listModels(call *api.Call, in *engine.Instance) (any, error) {
	if types := call.URL.Query()["types"]; types != nil && !slices.Contains(types, "chat") {
		return []modelInfo{}, nil
	}
	return models(in), nil
}

func (d *Dialect) defaultModel(_ *api.Call, in *engine.Instance) (any, error) {
	return findModel(in, usableDefault(in)), nil
}

// usableDefault is the configured model, or the first listed if that one is unknown.
func usableDefault(in *engine.Instance) config.ModelRef {
	configured := in.DefaultModel()
	if in.FindModel(configured) == nil {
		if listed := models(in); len(listed) > 0 {
			return config.ModelRef{Provider: listed[0].ProviderID, ID: listed[0].ID}
		}
	}
	return configured
}

func (d *Dialect) listProviders(_ *api.Call, in *engine.Instance) (any, error) {
	return api.List(in.Config.Providers, describeProvider), nil
}

func (d *Dialect) getProvider(call *api.Call, in *engine.Instance) (any, error) {
	id := call.Vars["providerID"]
	for _, provider := range in.Config.Providers {
		if provider.ID == id {
			return describeProvider(provider), nil
		}
	}
	return nil, notFound("Provider", "Provider not found: "+id, "providerID", id)
}

func baseURL(in *engine.Instance, providerID string) (url string) {
	for _, provider := range in.Config.Providers {
		if provider.ID == providerID {
			_ = json.Unmarshal(describeProvider(provider).Settings["baseURL"], &url) // It may have none.
		}
	}
	return url
}
