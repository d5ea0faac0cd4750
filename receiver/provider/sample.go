package provider

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// sample is an example event. In it {id} and {number} stand for a fresh ID, and {seconds},
// {millis} and {time} for the present.
type sample struct {
	headers headers // the ID and type headers that the provider always sends
	body    string
}

type headers map[string]string

// Sample is a small unsigned example event with a fresh ID.
func (p *Provider) Sample(now time.Time) *Request {
	body := strings.NewReplacer(
		"{id}", rand.Text(), "{number}", randomNumber(),
		"{seconds}", unixSeconds.format(now), "{millis}", unixMillis.format(now), "{time}", rfc3339.format(now),
	).Replace(p.sample.body)
	if slices.Contains(p.needs, "id") && readsForm(p.ownID) {
		body = "message=hello"
	}
	r := &Request{Body: []byte(body)}
	p.dress(r)
	// A field that the sample cannot hold is left out, as it would be in a real event.
	for _, f := range bodyFields(p.ownType) {
		if f.absent(r) {
			_ = f.write(r, sampleType)
		}
	}
	for _, f := range bodyFields(p.ownID) {
		if f.absent(r) {
			_ = f.write(r, rand.Text())
		}
	}
	return r
}

const sampleType = "example.created"

// randomNumber has at most 15 digits, so that every JSON reader keeps them all.
func randomNumber() string {
	var raw [8]byte
	_, _ = rand.Read(raw[:]) // documented never to fail
	return strconv.FormatUint(binary.BigEndian.Uint64(raw[:])>>15, 10)
}

func bodyFields(selectors []selector) []field {
	var fields []field
	for _, s := range selectors {
		if f, ok := s.(field); ok && f.inBody() {
			fields = append(fields, f)
		}
	}
	return fields
}

func readsForm(selectors []selector) bool {
	fields := bodyFields(selectors)
	return len(fields) > 0 && fields[0].place == inForm
}

// dress adds the method and those of the provider's unsigned headers that r lacks.
func (p *Provider) dress(r *Request) {
	r.Method = cmp.Or(r.Method, http.MethodPost)
	if r.Header == nil {
		r.Header = http.Header{}
	}
	fill := func(s selector, value string) {
		if f, ok := s.(field); ok && f.place == inHeader && f.absent(r) {
			r.Header.Set(f.name, value)
		}
	}
	fill(header("Content-Type"), contentTypeOf(r.Text()))
	for name, value := range p.sample.headers {
		if value == "{id}" {
			// The ID may be there already under the header's other name.
			value = rand.Text()
			if alternatives, ok := p.id.(either); ok {
				value = cmp.Or(alternatives.read(r), value)
			}
		}
		fill(header(name), value)
	}
	for _, s := range p.ownID {
		fill(s, rand.Text())
	}
	for _, s := range p.ownType {
		fill(s, sampleType)
	}
}

func contentTypeOf(text []byte) string {
	if enclosedJSON(text) != nil {
		return typeJSON
	}
	name, _, found := strings.Cut(string(text[:min(len(text), 128)]), "=")
	if found && !strings.ContainsFunc(name, func(c rune) bool { return c <= ' ' || c > '~' || c == '<' }) {
		return typeForm
	}
	return http.DetectContentType(text)
}
