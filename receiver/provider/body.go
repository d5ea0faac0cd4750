package provider

import (
	"bytes"
	"encoding/json"
	"io"
	"iter"
	"mime"
	"mime/multipart"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// Bodies are read before they are known to be authentic, so nothing in this file recurses on
// a body's nesting or passes over it more than a fixed number of times.

// A form with more fields than this is unreadable as a whole. Reading only its start could miss
// the second copy of a signed field.
const (
	maxFormFields = 10_000
	maxFormParts  = 1000
)

// enclosedJSON returns text, less any byte order mark and white space, if it opens and closes
// as a JSON object or array does, and otherwise nil.
func enclosedJSON(text []byte) []byte {
	text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\ufeff")))
	if len(text) < 2 {
		return nil
	}
	if first, last := text[0], text[len(text)-1]; first == '{' && last == '}' || first == '[' && last == ']' {
		return text
	}
	return nil
}

// document is the JSON in r: its body, or the field payload of a form, where GitHub, Gitea and
// Slack put it.
func (r *Request) document() []byte {
	if text := enclosedJSON(r.Text()); text != nil || !r.isForm() {
		return text
	}
	return enclosedJSON([]byte(form("payload").read(r)))
}

// scalar is the text of a JSON string, number or boolean, and "" for anything else.
// Two different values never give one text: numbers keep their digits, and a string whose
// escapes name no character stays escaped.
func scalar(value gjson.Result) string {
	switch value.Type {
	case gjson.Number, gjson.True, gjson.False:
		if !json.Valid([]byte(value.Raw)) {
			return ""
		}
		return value.Raw
	case gjson.String:
		if !strings.Contains(value.Raw, `\`) {
			return value.Str
		}
		var text string
		if json.Unmarshal([]byte(value.Raw), &text) != nil {
			return ""
		}
		if strings.ContainsRune(text, utf8.RuneError) {
			return value.Raw
		}
		return text
	default:
		return ""
	}
}

func jsonString(text string) string { return string(gjson.AppendJSONString(nil, text)) }

// isForm reports whether r's body is a URL-encoded form. JSON is none, whatever its label says.
func (r *Request) isForm() bool {
	mediaType, _, _ := strings.Cut(r.Header.Get("Content-Type"), ";")
	return (mediaType == "" || strings.EqualFold(strings.TrimSpace(mediaType), typeForm)) && enclosedJSON(r.Text()) == nil
}

// formValues yields each value of one field of a URL-encoded or multipart form.
func (r *Request) formValues(name string) iter.Seq[string] {
	if r.isForm() {
		return encodedValues(r.Text(), name)
	}
	return func(yield func(string) bool) {
		_, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
		boundary := params["boundary"]
		if boundary == "" || bytes.Count(r.Text(), []byte("\n--"+boundary)) > maxFormParts {
			return
		}
		parts := multipart.NewReader(bytes.NewReader(r.Text()), boundary)
		for part, err := parts.NextPart(); err == nil; part, err = parts.NextPart() {
			if part.FormName() != name {
				continue
			}
			if value, err := io.ReadAll(part); err != nil || !yield(string(value)) {
				return
			}
		}
	}
}

// encodedValues yields each value of one name in a query or form; one that cannot be decoded is "".
func encodedValues(encoded []byte, name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if bytes.Count(encoded, []byte("&")) >= maxFormFields {
			return
		}
		for pair := range bytes.SplitSeq(encoded, []byte("&")) {
			key, value, _ := bytes.Cut(pair, []byte("="))
			if len(key) >= len(name) && unescape(string(key)) == name && !yield(unescape(string(value))) {
				return
			}
		}
	}
}

func unescape(text string) string {
	decoded, _ := url.QueryUnescape(text)
	return decoded
}

// withoutPairs removes pairs from a query or form, and leaves the rest byte for byte.
func withoutPairs(encoded string, drop func(name, value string) bool) string {
	var kept []string
	for pair := range strings.SplitSeq(encoded, "&") {
		if name, value, _ := strings.Cut(pair, "="); !drop(name, value) {
			kept = append(kept, pair)
		}
	}
	return strings.Join(kept, "&")
}

// withPair gives name one value in a query or form.
func withPair(encoded, name, value string) string {
	rest := withoutPairs(encoded, func(key, _ string) bool { return unescape(key) == name })
	if rest != "" {
		rest += "&"
	}
	return rest + url.QueryEscape(name) + "=" + url.QueryEscape(value)
}
