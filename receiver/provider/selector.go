package provider

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
)

// selector reads one text from a request: "" if it is missing, empty, null or unreadable.
type selector interface {
	read(r *Request) string
}

// read allows for a nil selector, which selects nothing.
func read(s selector, r *Request) string {
	if s == nil {
		return ""
	}
	return s.read(r)
}

// computed is a selector written as a function.
type computed func(r *Request) string

func (c computed) read(r *Request) string { return c(r) }

// wholeBody selects a hash of the body.
type wholeBody struct{}

func (wholeBody) read(r *Request) string { return hashHex(r.Text()) }

func hashHex(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// either selects the first of its parts that is there.
type either []selector

func (e either) read(r *Request) string {
	for _, part := range e {
		if value := part.read(r); value != "" {
			return value
		}
	}
	return ""
}

// composite joins its parts with colons, escaping those inside a part so that no two lists
// give one text. It selects nothing unless every part is there.
type composite []selector

func (c composite) read(r *Request) string {
	values := make([]string, len(c))
	for i, part := range c {
		value := part.read(r)
		if strings.TrimSpace(value) == "" {
			return ""
		}
		values[i] = strings.ReplaceAll(strings.ReplaceAll(value, "%", "%25"), ":", "%3A")
	}
	return strings.Join(values, ":")
}

// optional is a part of a composite that may be missing.
type optional struct{ selector }

func (o optional) read(r *Request) string { return cmp.Or(o.selector.read(r), "-") }

// onlyIf selects nothing from requests that fail a condition.
type onlyIf struct {
	holds func(*Request) bool
	selector
}

func (o onlyIf) read(r *Request) string {
	if !o.holds(r) {
		return ""
	}
	return o.selector.read(r)
}

func equals(s selector, value string) func(*Request) bool {
	return func(r *Request) bool { return s.read(r) == value }
}

// dotted joins those of its parts that are there with dots, as in issues.opened.
type dotted []selector

func (d dotted) read(r *Request) string {
	values := make([]string, 0, len(d))
	for _, part := range d {
		if value := part.read(r); value != "" {
			values = append(values, value)
		}
	}
	return strings.Join(values, ".")
}

// hashed shortens what another selector reads to a hash.
type hashed struct{ selector }

func (h hashed) read(r *Request) string {
	if value := h.selector.read(r); value != "" {
		return hashHex([]byte(value))
	}
	return ""
}

// parseSelectors reads the setting id or type. The single word none gives no selectors.
func parseSelectors(texts []string) ([]selector, error) {
	var selectors []selector
	for _, text := range texts {
		switch strings.ToLower(strings.TrimSpace(text)) {
		case "none":
			if len(texts) > 1 {
				return nil, fmt.Errorf("%q cannot be part of a list; write it alone or leave it out", text)
			}
		case "body":
			selectors = append(selectors, wholeBody{})
		default:
			f, ok := parseField(text)
			if !ok {
				return nil, fmt.Errorf("%q is not a selector; write json:PATH (as in json:items.0.id), header:NAME, form:NAME, body or none", text)
			}
			selectors = append(selectors, f)
		}
	}
	return selectors, nil
}
