package provider

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const maxIdempotencyKey = 255

// idempotencyKey reads the key of the IETF draft, bare or as a quoted string.
func idempotencyKey(r *Request) (string, error) {
	var key string
	for _, value := range slices.Concat(r.Header["Idempotency-Key"], r.Header["X-Idempotency-Key"]) {
		parsed, ok := unquoteKey(strings.TrimSpace(value))
		switch {
		case !ok:
			return "", errors.New("the Idempotency-Key header must be printable ASCII, bare or in double quotes")
		case len(parsed) > maxIdempotencyKey:
			return "", fmt.Errorf("the Idempotency-Key header has %d characters; at most %d are allowed", len(parsed), maxIdempotencyKey)
		case strings.TrimSpace(parsed) == "":
		case key != "" && parsed != key:
			return "", errors.New("the request has two different idempotency keys; send one")
		default:
			key = parsed
		}
	}
	if key == "" {
		return "", errors.New("the Idempotency-Key header is missing or empty")
	}
	return key, nil
}

func unquoteKey(value string) (string, bool) {
	if strings.ContainsFunc(value, func(c rune) bool { return c < ' ' || c > '~' }) {
		return "", false
	}
	if !strings.HasPrefix(value, `"`) {
		return value, true
	}
	var key strings.Builder
	for i := 1; i < len(value); i++ {
		switch value[i] {
		case '"':
			return key.String(), i == len(value)-1
		case '\\':
			if i++; i == len(value) || value[i] != '"' && value[i] != '\\' {
				return "", false
			}
		}
		key.WriteByte(value[i])
	}
	return "", false
}
