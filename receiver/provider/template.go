package provider

import (
	"fmt"
	"strings"
)

// signing is everything that a signed message can be made of.
type signing struct {
	*Request
	body   []byte // Body or Content, whichever is being tried
	stamp  string
	secret string
}

// template lays out a signed message, such as "{timestamp}.{body}".
type template struct {
	pieces []func(signing) []byte
	fields []field // those it reads from the body
}

// parseTemplate reads literal text and placeholders in braces.
func parseTemplate(text string, s Settings) (template, error) {
	var t template
	for text != "" {
		literal, rest, opened := strings.Cut(text, "{")
		if literal != "" {
			t.pieces = append(t.pieces, constant(literal))
		}
		if !opened {
			break
		}
		name, rest, closed := strings.Cut(rest, "}")
		piece := placeholder(name, s)
		if f, ok := parseField(name); ok {
			piece = func(in signing) []byte { return []byte(f.read(in.Request)) }
			if f.inBody() {
				t.fields = append(t.fields, f)
			}
		}
		if piece == nil || !closed {
			return template{}, fmt.Errorf("{%s} is not a placeholder; use {body}, {timestamp}, {method}, {url}, {header:NAME}, {json:PATH} or {form:NAME}", name)
		}
		t.pieces, text = append(t.pieces, piece), rest
	}
	return t, nil
}

func placeholder(name string, s Settings) func(signing) []byte {
	switch name {
	case "body":
		return func(in signing) []byte { return in.body }
	case "timestamp":
		return func(in signing) []byte { return []byte(in.stamp) }
	case "method":
		return func(in signing) []byte { return []byte(in.Method) }
	case "url":
		return func(in signing) []byte { return []byte(in.fullURL()) }
	case "secret":
		return func(in signing) []byte { return []byte(in.secret) }
	case "salt":
		return constant(s.Salt)
	case "merchant_id":
		return constant(s.MerchantID)
	default:
		return nil
	}
}

func constant(text string) func(signing) []byte {
	piece := []byte(text)
	return func(signing) []byte { return piece }
}

func (t template) fill(in signing) message {
	m := make(message, len(t.pieces))
	for i, piece := range t.pieces {
		m[i] = piece(in)
	}
	return m
}
