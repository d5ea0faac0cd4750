package provider

import (
	"errors"
	"fmt"
	"iter"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// place is a part of a request that holds named values.
type place string

const (
	inHeader place = "header"
	inQuery  place = "query"
	inForm   place = "form"
	inJSON   place = "json"
)

// field is one named value in a request. The zero field is never there.
type field struct {
	place place
	name  string
}

func header(name string) field { return field{inHeader, http.CanonicalHeaderKey(name)} }
func query(name string) field  { return field{inQuery, name} }
func form(name string) field   { return field{inForm, name} }
func path(name string) field   { return field{inJSON, name} }

// parseField reads json:PATH, header:NAME or form:NAME.
func parseField(text string) (field, bool) {
	kind, name, _ := strings.Cut(text, ":")
	name = strings.TrimSpace(name)
	switch place(strings.ToLower(strings.TrimSpace(kind))) {
	case inHeader:
		return header(name), isHeaderName(name)
	case inForm:
		return form(name), name != ""
	case inJSON:
		// A path is keys and indexes. The rest of gjson's syntax is escaped, as some of it recurses.
		keys := regexp.MustCompile(`(?:\\.|[^.\\])+`).FindAllString(name, -1)
		wellFormed := name != "" && strings.Join(keys, ".") == name && keys[0] != "$" && !strings.Contains(name, "[")
		for i, key := range keys {
			keys[i] = gjson.Escape(strings.ReplaceAll(key, `\.`, "."))
		}
		return path(strings.Join(keys, ".")), wellFormed
	default:
		return field{}, false
	}
}

func isHeaderName(name string) bool {
	return regexp.MustCompile("^[A-Za-z0-9!#$%&'*+.^_`|~-]+$").MatchString(name)
}

func (f field) String() string {
	switch f.place {
	case inHeader:
		return "the " + f.name + " header"
	case inQuery:
		return "the query parameter " + f.name
	default:
		return "the body's field " + f.name
	}
}

func (f field) inBody() bool { return f.place == inForm || f.place == inJSON }

func (f field) read(r *Request) string {
	switch f.place {
	case inHeader:
		return r.Header.Get(f.name)
	case inQuery:
		return firstValue(encodedValues([]byte(r.Query), f.name))
	case inForm:
		return firstValue(r.formValues(f.name))
	case inJSON:
		return scalar(gjson.GetBytes(r.document(), f.name))
	default:
		return ""
	}
}

func firstValue(values iter.Seq[string]) string {
	for value := range values {
		return value
	}
	return ""
}

func (f field) present(r *Request) bool { return f.read(r) != "" }
func (f field) absent(r *Request) bool  { return f.read(r) == "" }

// write sets the field. In JSON a number stays a number.
func (f field) write(r *Request, value string) error {
	switch f.place {
	case inHeader:
		r.Header.Set(f.name, value)
	case inQuery:
		r.Query = withPair(r.Query, f.name, value)
	case inForm:
		if !r.isForm() {
			return errors.New("the body must be a URL-encoded form")
		}
		r.setText([]byte(withPair(strings.TrimSpace(string(r.Text())), f.name, value)))
	case inJSON:
		text := enclosedJSON(r.Text())
		if text == nil {
			return errors.New("the body must be JSON")
		}
		if gjson.GetBytes(text, f.name).Type != gjson.Number || strings.Trim(value, "0123456789") != "" {
			value = jsonString(value)
		}
		text, err := sjson.SetRawBytes(text, f.name, []byte(value))
		if err != nil {
			return fmt.Errorf("set %s: %w", f, err)
		}
		r.setText(text)
	}
	return nil
}

// ambiguous reports whether another parser could read another value. Parsers disagree on
// repeated names, so a second "status" could otherwise ride on the signature of the first.
func (f field) ambiguous(r *Request) bool {
	switch f.place {
	case inForm:
		return len(slices.Collect(r.formValues(f.name))) > 1
	case inJSON:
		return unclearPath(gjson.ParseBytes(r.document()), strings.Split(f.name, "."))
	default:
		return false
	}
}

// unclearPath reports whether a key on a path is there twice or in another letter case, or
// leads to an object or array, which is read as empty.
func unclearPath(value gjson.Result, keys []string) bool {
	for _, key := range keys {
		var child gjson.Result
		for name, member := range value.ForEach {
			if !strings.EqualFold(name.Str, key) {
				continue
			}
			if child.Exists() || name.Str != key {
				return true
			}
			child = member
		}
		value = child
	}
	return value.Type == gjson.JSON
}
