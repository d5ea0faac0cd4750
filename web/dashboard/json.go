package dashboard

import (
	"bytes"
	"strings"
)

const (
	// shownTokens bounds the elements that a browser has to lay out.
	shownTokens = 30_000
	// deepestIndent keeps the output linear in the input, however it nests.
	deepestIndent = 24

	jsonSpace = " \t\r\n"
)

// token is a run of text with the class that colours it, if any.
type token struct{ Class, Text string }

// colour lays out the start of a valid JSON text. It copies each value as it
// was written, so digits, escapes, key order and repeated keys all survive.
func colour(text []byte) (tokens []token, cut bool) {
	cut = len(text) > shownBytes
	text = text[:min(len(text), shownBytes)]
	depth := 0
	newline := func() string { return "\n" + strings.Repeat("  ", min(depth, deepestIndent)) }
	for text = bytes.TrimLeft(text, jsonSpace); len(text) > 0; {
		if len(tokens) == shownTokens {
			return tokens, true
		}
		size := tokenSize(text)
		next := token{Text: string(text[:size])}
		text = bytes.TrimLeft(text[size:], jsonSpace)
		switch next.Text[0] {
		case '{', '[':
			if len(text) > 0 && (text[0] == '}' || text[0] == ']') {
				next.Text += string(text[:1])
				text = bytes.TrimLeft(text[1:], jsonSpace)
				break
			}
			depth++
			next.Text += newline()
		case '}', ']':
			depth--
			next.Text = newline() + next.Text
		case ',':
			next.Text += newline()
		case ':':
			next.Text += " "
			tokens[len(tokens)-1].Class = "key"
		case '"':
			next.Class = "string"
		case 't', 'f', 'n':
			next.Class = "word"
		default:
			next.Class = "number"
		}
		tokens = append(tokens, next)
	}
	return tokens, cut
}

// tokenSize is the length of the first token, or of all the text if that ends
// inside it.
func tokenSize(text []byte) int {
	if text[0] != '"' {
		if end := bytes.IndexAny(text, "{}[],:"+jsonSpace); end >= 0 {
			return max(end, 1)
		}
		return len(text)
	}
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(text)
}
