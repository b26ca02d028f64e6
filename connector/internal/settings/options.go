package settings

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/goccy/go-yaml"
)

// launchOptions turns the decoded block into values that encode as JSON in the
// order in which they were written: of two permission rules, OpenCode takes the later.
func launchOptions(decoded any) (map[string]any, error) {
	block, isMap := decoded.(yaml.MapSlice)
	if !isMap {
		return nil, errors.New("expected a map here, like {temperature: 0.2}")
	}
	options := map[string]any{}
	for _, option := range block {
		options[fmt.Sprint(option.Key)] = inOrder(option.Value)
	}
	return options, nil
}

func inOrder(decoded any) any {
	switch decoded := decoded.(type) {
	case yaml.MapSlice:
		return orderedObject(decoded)
	case []any:
		items := make([]any, len(decoded))
		for i, item := range decoded {
			items[i] = inOrder(item)
		}
		return items
	}
	return decoded
}

type orderedObject yaml.MapSlice

func (o orderedObject) MarshalJSON() ([]byte, error) {
	members := make([][]byte, len(o))
	for i, member := range o {
		alone, err := json.Marshal(map[string]any{fmt.Sprint(member.Key): inOrder(member.Value)})
		if err != nil {
			return nil, err
		}
		members[i] = alone[len("{") : len(alone)-len("}")]
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(","))), nil
}
