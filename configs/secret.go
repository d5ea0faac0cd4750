package configs

import (
	"fmt"
	"io"
)

const mask = "[secret]"

// Secret is a string that masks itself in fmt, slog and JSON. string(s) reveals it.
type Secret string

// String returns the mask, or "" for a secret that is not set.
func (s Secret) String() string {
	if s == "" {
		return ""
	}
	return mask
}

// Format masks the secret under every verb, %#v and %d included.
func (s Secret) Format(state fmt.State, _ rune) { _, _ = io.WriteString(state, s.String()) }

// MarshalText masks the secret in JSON, YAML and slog.
func (s Secret) MarshalText() ([]byte, error) { return []byte(s.String()), nil }
