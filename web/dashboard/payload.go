package dashboard

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/url"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/hookonce/hookonce/relay"
	"github.com/hookonce/hookonce/storage"
)

// How much of a body a page shows. The download has all of it.
const (
	shownBytes  = 256 << 10
	shownBinary = 1 << 10
	shownFields = 1000
)

// payloadView is a stored request. Its body is in at most one of JSON, Form
// and Text.
type payloadView struct {
	Headers, Query []field

	JSON []token
	Form []field
	Text string
	// Binary says that Text is a hex dump.
	Binary bool
	// Cut says that only the start is shown.
	Cut bool
	// Inflated is the size of a compressed body once unpacked, or zero.
	Inflated int
}

type field struct{ Name, Value string }

func viewPayload(payload *storage.Payload, raw bool) *payloadView {
	request := relay.Stored(payload)
	view := &payloadView{Inflated: len(request.Content)}
	view.Query, _ = pairs(payload.Query)
	for _, name := range slices.Sorted(maps.Keys(payload.Header)) {
		for _, value := range payload.Header[name] {
			view.Headers = append(view.Headers, field{name, value})
		}
	}

	text := request.Text()
	start := text[:min(len(text), shownBytes)]
	document := bytes.TrimPrefix(text, []byte("\ufeff"))
	mediaType, parameters, _ := mime.ParseMediaType(request.Header.Get("Content-Type"))
	if !raw && mediaType == "multipart/form-data" {
		if view.Form, view.Cut = parts(text, parameters["boundary"]); view.Form != nil {
			return view
		}
	}
	switch {
	case !raw && json.Valid(document):
		view.JSON, view.Cut = colour(document)
	case !raw && isBinary(start):
		view.Binary, view.Cut = true, len(text) > shownBinary
		view.Text = hex.Dump(text[:min(len(text), shownBinary)])
	case !raw && mediaType == "application/x-www-form-urlencoded":
		view.Form, view.Cut = pairs(string(start))
		view.Cut = view.Cut || len(start) < len(text)
	default:
		view.Text, view.Cut = string(start), len(start) < len(text)
	}
	return view
}

func isBinary(text []byte) bool {
	return bytes.ContainsFunc(text, func(r rune) bool { return r < ' ' && !strings.ContainsRune("\t\n\r\x1b", r) })
}

// parts reads a multipart form, and names its files rather than showing them.
// It returns no fields for a form that is malformed.
func parts(body []byte, boundary string) (fields []field, cut bool) {
	reader := multipart.NewReader(bytes.NewReader(body), boundary)
	for room := shownBytes; room > 0 && len(fields) < shownFields; {
		part, err := reader.NextPart()
		if err == io.EOF { //nolint:errorlint // a wrapped one means that the form ends too soon
			return fields, false
		} else if err != nil {
			return nil, false
		}
		value, err := io.ReadAll(part)
		if err != nil {
			return nil, false
		}
		if name := part.FileName(); name != "" {
			value = fmt.Appendf(nil, "the file %s, %s", name, humanize.IBytes(uint64(len(value))))
		}
		fields = append(fields, field{clip(room, part.FormName()), clip(room, string(value))})
		room -= len(part.FormName()) + len(value)
	}
	return fields, true
}

// pairs reads a form or query in its own order, which url.ParseQuery loses.
func pairs(encoded string) (fields []field, cut bool) {
	for pair := range strings.FieldsFuncSeq(encoded, func(r rune) bool { return r == '&' }) {
		if len(fields) == shownFields {
			return fields, true
		}
		name, value, _ := strings.Cut(pair, "=")
		fields = append(fields, field{unescape(name), unescape(value)})
	}
	return fields, false
}

func unescape(text string) string {
	if decoded, err := url.QueryUnescape(text); err == nil {
		return decoded
	}
	return text
}
