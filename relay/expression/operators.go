package expression

import (
	"fmt"
	"maps"
	"math/big"
	"reflect"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/vm/runtime"
)

// operator stands in for one of the language's own. The runtime package panics on operands of the
// wrong type, and the virtual machine reports that as an error.
type operator func(a, b any) (any, error)

// operators are those that would stumble over nil, round a large integer or overflow.
func operators() map[string]operator {
	return map[string]operator{
		"==": func(a, b any) (any, error) { return equal(a, b) },
		"!=": func(a, b any) (any, error) { same, err := equal(a, b); return !same, err },
		"<":  ordering(runtime.Less),
		">":  ordering(runtime.More),
		"<=": ordering(runtime.LessOrEqual),
		">=": ordering(runtime.MoreOrEqual),
		"in": contains,
		"+":  arithmetic((*big.Int).Add, runtime.Add),
		"-":  arithmetic((*big.Int).Sub, runtime.Subtract),
		"*":  arithmetic((*big.Int).Mul, runtime.Multiply),
		"%":  arithmetic((*big.Int).Rem, func(a, b any) any { return runtime.Modulo(a, b) }),
		"/":  func(a, b any) (any, error) { return runtime.Divide(approximate(a), approximate(b)), nil },
	}
}

// builtins replace the functions whose results would lose digits or follow Go's random map order.
func builtins() []expr.Option {
	sorted := func(name string, pick func(key string, value any) any) expr.Option {
		return expr.Function(name, func(args ...any) (any, error) {
			fields, ok := object(args[0]).(map[string]any)
			if !ok && args[0] != nil {
				return nil, fmt.Errorf("%s needs an object, not %s", name, describe(args[0]))
			}
			list := make([]any, 0, len(fields))
			for _, key := range slices.Sorted(maps.Keys(fields)) {
				list = append(list, pick(key, fields[key]))
			}
			return list, nil
		}, new(func(any) []any))
	}
	return []expr.Option{
		sorted("keys", func(key string, _ any) any { return key }),
		sorted("values", func(_ string, value any) any { return value }),
		sorted("toPairs", func(key string, value any) any { return []any{key, value} }),
		expr.Function("get", func(args ...any) (any, error) { return member(args[0], args[1]), nil }, new(func(any, any) any)),
		expr.Function("fromJSON", func(args ...any) (any, error) {
			if text, ok := args[0].(string); ok {
				return decodeJSON(text)
			}
			return args[0], nil
		}, new(func(any) any)),
	}
}

// object gives a map of any kind the text keys that JSON needs, and leaves anything else alone.
func object(value any) any {
	from := reflect.ValueOf(value)
	if _, ready := value.(map[string]any); ready || from.Kind() != reflect.Map {
		return value
	}
	fields := make(map[string]any, from.Len())
	for key, field := range from.Seq2() {
		name := fmt.Sprint(key)
		if _, taken := fields[name]; taken {
			panic(fmt.Sprintf("two keys of different types are both written %q", name))
		}
		fields[name] = field.Interface()
	}
	return fields
}

// member returns a field or an element, or nil if there is none. Negative indexes count from the end.
func member(from, key any) any {
	name, named := key.(string)
	switch from := from.(type) {
	case map[string]any:
		if named {
			return from[name]
		}
	case headerMap:
		return from[strings.ToLower(name)]
	}
	index, indexed := key.(int)
	if list := reflect.ValueOf(from); indexed && list.Kind() == reflect.Slice {
		if index < 0 {
			index += list.Len()
		}
		if 0 <= index && index < list.Len() {
			return list.Index(index).Interface()
		}
	}
	return nil
}

func truth(value any) (bool, error) {
	holds, ok := value.(bool)
	if !ok && value != nil {
		return false, fmt.Errorf("expected true or false, but got %s", describe(value))
	}
	return holds, nil
}

func describe(value any) string {
	switch kind := reflect.ValueOf(value).Kind(); {
	case isNumber(value):
		return "a number"
	case kind == reflect.Slice:
		return "a list"
	case kind == reflect.Map:
		return "an object"
	default:
		return fmt.Sprintf("a %T", value)
	}
}

func equal(a, b any) (bool, error) {
	if isNumber(a) && isNumber(b) {
		order, err := compareNumbers(a, b)
		return order == 0, err
	}
	return runtime.Equal(a, b), nil
}

func ordering(holds func(a, b any) bool) operator {
	return func(a, b any) (any, error) {
		if a == nil || b == nil {
			return false, nil
		}
		if isNumber(a) && isNumber(b) {
			order, err := compareNumbers(a, b)
			return holds(order, 0), err
		}
		return holds(a, b), nil
	}
}

func contains(needle, haystack any) (any, error) {
	name, named := needle.(string)
	switch haystack := haystack.(type) {
	case headerMap:
		return member(haystack, name) != nil, nil
	case map[string]any:
		_, found := haystack[name]
		return named && found, nil
	case []any:
		for _, item := range haystack {
			if same, err := equal(needle, item); same || err != nil {
				return same, err
			}
		}
		return false, nil
	}
	return runtime.In(needle, haystack), nil
}
