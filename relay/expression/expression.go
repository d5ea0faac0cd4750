// Package expression evaluates a target's when, order_by and transform against an event.
//
// The language is expr-lang/expr, bent to suit webhooks: an absent field is nil, numbers keep every
// digit, and the same event always gives the same result.
package expression

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/vm"
)

// maxKeyLength keeps keys small enough for any storage engine's index.
const maxKeyLength = 128

// Condition decides whether a target wants an event. It is safe for concurrent use.
type Condition struct{ program *vm.Program }

// CompileCondition compiles a `when` expression.
func CompileCondition(source string) (*Condition, error) {
	program, err := compile(source, expr.AsBool())
	if err != nil {
		return nil, err
	}
	return &Condition{program}, nil
}

// Holds reports whether the condition is true of in. Nil is false; any other non-boolean is an error.
func (c *Condition) Holds(in *Input) (bool, error) {
	result, err := run(c.program, in)
	if err != nil {
		return false, err
	}
	return truth(result)
}

// Key names the queue in which an event waits its turn. It is safe for concurrent use.
type Key struct{ program *vm.Program }

// CompileKey compiles an `order_by` expression.
func CompileKey(source string) (*Key, error) {
	program, err := compile(source)
	if err != nil {
		return nil, err
	}
	return &Key{program}, nil
}

// Of returns the key of in: at most 128 bytes of UTF-8 without NUL, and empty only for nil, which
// means unordered. 7 and "7" share a key, since a sender may spell one customer both ways.
func (k *Key) Of(in *Input) (string, error) {
	result, err := run(k.program, in)
	if err != nil || result == nil {
		return "", err
	}
	key, _ := result.(string)
	if key == "" {
		encoded, err := encode(result)
		if err != nil {
			return "", err
		}
		key = string(encoded)
	}
	if len(key) > maxKeyLength || !utf8.ValidString(key) || strings.ContainsRune(key, 0) {
		digest := sha256.Sum256([]byte(key))
		return hex.EncodeToString(digest[:]), nil
	}
	return key, nil
}

// Transform builds the body that a target gets. It is safe for concurrent use.
type Transform struct{ program *vm.Program }

// CompileTransform compiles a `transform` expression.
func CompileTransform(source string) (*Transform, error) {
	program, err := compile(source)
	if err != nil {
		return nil, err
	}
	return &Transform{program}, nil
}

// Apply returns the result as JSON, with object keys sorted, so that a retry sends the same bytes.
func (t *Transform) Apply(in *Input) ([]byte, error) {
	result, err := run(t.program, in)
	if err != nil {
		return nil, err
	}
	return encode(result)
}

func encode(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, fmt.Errorf("the result cannot be written as JSON: %w", err)
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), nil
}
