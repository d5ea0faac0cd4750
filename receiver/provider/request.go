package provider

import (
	"bytes"
	"errors"
	"io"
	"math"
	"net/http"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// ErrTooLarge means that a body inflates past its limit.
var ErrTooLarge = errors.New("body is too large once inflated")

// Request is a webhook as it crosses the wire.
type Request struct {
	Method  string
	URL     string      // as the sender addressed it, less its query; may be "" where the scheme does not sign it
	Query   string      // raw
	Header  http.Header // canonical keys
	Body    []byte      // the bytes on the wire
	Content []byte      // Body inflated; nil when Body has no content encoding
}

// Compressed reports whether Inflate has work to do.
func (r *Request) Compressed() bool {
	encoding := r.Header.Get("Content-Encoding")
	return r.Content == nil && (strings.EqualFold(encoding, "gzip") || strings.EqualFold(encoding, "x-gzip"))
}

// Inflate sets r.Content when Content-Encoding is gzip, and returns ErrTooLarge past limit.
// A body that is not valid gzip leaves Content nil and is no error: it is still an event.
func (r *Request) Inflate(limit int64) error {
	if !r.Compressed() {
		return nil
	}
	content, err := gunzip(r.Body, min(limit, math.MaxInt64-1)+1)
	if int64(len(content)) > limit {
		return ErrTooLarge
	}
	if err == nil {
		r.Content = content
	}
	return nil
}

func gunzip(body []byte, most int64) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(reader, most))
}

// Text is Content if that is set, else Body.
func (r *Request) Text() []byte {
	if r.Content != nil {
		return r.Content
	}
	return r.Body
}

// setText replaces the body, which from then on has no content encoding.
func (r *Request) setText(text []byte) {
	if r.Content != nil {
		r.Header.Del("Content-Encoding")
	}
	r.Body, r.Content = text, nil
}

func (r *Request) fullURL() string {
	if r.Query == "" {
		return r.URL
	}
	return r.URL + "?" + r.Query
}

// Reply is an answer to a sender.
type Reply struct {
	Status      int
	ContentType string
	Body        []byte
}

const (
	typeJSON = "application/json"
	typeForm = "application/x-www-form-urlencoded"
	typeText = "text/plain; charset=utf-8"
)

func textReply(text string) Reply { return Reply{http.StatusOK, typeText, []byte(text)} }
func jsonReply(text string) Reply { return Reply{http.StatusOK, typeJSON, []byte(text)} }
