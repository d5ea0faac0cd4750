package expression

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/tidwall/gjson"
)

// readJSON follows steps through valid JSON text and decodes only what it finds there.
func readJSON(at gjson.Result, steps []any) (any, error) {
	for _, step := range steps {
		at = child(at, step)
	}
	switch at.Type {
	case gjson.Null:
		return nil, nil //nolint:nilnil // nil is the value of null and of an absent field
	case gjson.Number:
		return parseNumber(at.Raw), nil
	case gjson.True, gjson.False:
		return at.Bool(), nil
	default:
		return decodeJSON(at.Raw)
	}
}

// child walks the whole parent, so that the last of two equal keys wins as it does in decodeJSON
// and in the target's own parser.
func child(parent gjson.Result, step any) gjson.Result {
	var found gjson.Result
	if name, ok := step.(string); ok && parent.IsObject() {
		parent.ForEach(func(key, value gjson.Result) bool {
			if key.Str == name {
				found = value
			}
			return true
		})
	}
	if index, ok := step.(int); ok && parent.IsArray() {
		parent.ForEach(func(_, value gjson.Result) bool {
			if index == 0 {
				found = value
			}
			index--
			return index >= 0
		})
	}
	return found
}

func decodeJSON(text string) (any, error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return nil, err
	}
	if strings.TrimSpace(text[decoder.InputOffset():]) != "" {
		return nil, errors.New("text follows the JSON value")
	}
	return withNumbers(value), nil
}

func withNumbers(value any) any {
	switch value := value.(type) {
	case json.Number:
		return parseNumber(string(value))
	case []any:
		for i, item := range value {
			value[i] = withNumbers(item)
		}
	case map[string]any:
		for name, field := range value {
			value[name] = withNumbers(field)
		}
	}
	return value
}
