package expression

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"
)

// Input is the event as expressions see it. It remembers what has been parsed, so pass the same
// Input to every expression that looks at one event, from one goroutine at a time.
type Input struct {
	ID     string // the provider's event ID
	Type   string
	Source string
	Header http.Header
	Query  string // raw, without the question mark
	Body   []byte // already inflated

	body   *document
	values map[string]any // by path.text
}

// path is a variable followed by constant fields and indexes, such as body.lines[0].amount.
type path struct {
	text     string
	variable string
	steps    []any // each a string or an int
}

// document is a body that has been looked at: JSON, a form, nothing, or unreadable.
type document struct {
	json gjson.Result
	form any
	err  error
}

// headerMap has lower-case keys, and is looked up in any letter case.
type headerMap map[string]any

// read returns the value at p. It is cached because a loop over a large body may ask every time round.
func (in *Input) read(p *path) (any, error) {
	if value, ok := in.values[p.text]; ok {
		return value, nil
	}
	value, err := in.resolve(p)
	if err != nil {
		return nil, err
	}
	if in.values == nil {
		in.values = map[string]any{}
	}
	in.values[p.text] = value
	return value, nil
}

func (in *Input) resolve(p *path) (any, error) {
	var value any
	switch p.variable {
	case "id":
		value = in.ID
	case "type":
		value = in.Type
	case "source":
		value = in.Source
	case "headers":
		headers := make(headerMap, len(in.Header))
		for name, values := range in.Header {
			headers[strings.ToLower(name)] = strings.Join(values, ", ")
		}
		value = headers
	case "query":
		query, err := url.ParseQuery(in.Query)
		if err != nil {
			return nil, fmt.Errorf("the query cannot be read: %w", err)
		}
		value = formFields(query)
	case "body":
		if in.body == nil {
			in.body = parseBody(in.Body, in.Header.Get("Content-Type"))
		}
		if in.body.err != nil {
			return nil, in.body.err
		}
		if in.body.json.Exists() {
			return readJSON(in.body.json, p.steps)
		}
		value = in.body.form
	}
	for _, step := range p.steps {
		value = member(value, step)
	}
	return value, nil
}

// parseBody tries JSON whatever the content type says, because senders mislabel it. An unreadable
// body is an error and not nil: a condition that came out false would lose the event silently.
func parseBody(body []byte, contentType string) *document {
	body = bytes.TrimPrefix(body, []byte("\uFEFF"))
	// json.Valid also bounds nesting, which protects everything that recurses over the body later.
	if json.Valid(body) {
		return &document{json: gjson.ParseBytes(body)}
	}
	if len(bytes.TrimSpace(body)) == 0 {
		return &document{}
	}
	var form url.Values
	var err error
	switch mediaType, params, _ := mime.ParseMediaType(contentType); mediaType {
	case "application/x-www-form-urlencoded":
		form, err = url.ParseQuery(string(body))
	case "multipart/form-data":
		form, err = multipartFields(multipart.NewReader(bytes.NewReader(body), params["boundary"]))
	default:
		err = json.Unmarshal(body, new(json.RawMessage))
	}
	if err != nil {
		return &document{err: fmt.Errorf("the body is neither JSON nor a form: %w", err)}
	}
	return &document{form: formFields(form)}
}

// multipartFields reads the text fields and skips the files.
func multipartFields(reader *multipart.Reader) (url.Values, error) {
	form := url.Values{}
	for {
		part, err := reader.NextPart()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF means that the body was cut short
			return form, nil
		}
		if err != nil {
			return nil, err
		}
		if part.FileName() != "" {
			continue
		}
		text, err := io.ReadAll(part)
		if err != nil {
			return nil, err
		}
		form.Add(part.FormName(), string(text))
	}
}

// formFields gives a string for each field, or a list for one that is repeated.
func formFields(form url.Values) map[string]any {
	fields := make(map[string]any, len(form))
	for name, values := range form {
		if len(values) == 1 {
			fields[name] = values[0]
			continue
		}
		list := make([]any, len(values))
		for i, value := range values {
			list[i] = value
		}
		fields[name] = list
	}
	return fields
}
