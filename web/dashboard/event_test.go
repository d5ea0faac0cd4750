package dashboard_test

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/relay"
	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/storage/storagetest"
)

func TestAnEventSaysWhyItDidNotArrive(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	event := dead("evt_123")
	path := s.add(event)
	text := s.open(path).text()
	for _, want := range []string{
		"Given up: the target answered 410.", "410 Gone attempt 1 · 42 ms", "no such customer", event.Event.Deliveries[0].Key,
		"Not sent to crm takes customer.* from stripe, if its when holds.",
	} {
		require.Contains(t, text, want)
	}

	_, err := s.control.Replay(t.Context(), event.Event, control.Replay{NewKey: true, By: "10.1.2.3"})
	require.NoError(t, err)
	require.Regexp(t, `replay with a new key by 10\.1\.2\.3 .* 410 Gone`, s.open(path).text())
}

func TestAPendingDeliverySaysWhatItWaitsFor(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	later := time.Now().Add(150 * time.Minute)
	for want, c := range map[string]struct {
		gate relay.Gate
		edit func(*storage.Event)
	}{
		"because billing is paused":        {gate: relay.Gate{Paused: true}},
		"because billing is down":          {gate: relay.Gate{DownSince: time.Now()}},
		"billing asked to be left alone":   {gate: relay.Gate{RetryAfter: later}},
		"Being sent":                       {},
		"The next try is 2 hours from now": {edit: func(e *storage.Event) { e.Deliveries[0].Due = later }},
		"with the order key cus_9":         {edit: func(e *storage.Event) { e.Deliveries[0].OrderKey = "cus_9" }},
		"its target has left":              {edit: func(e *storage.Event) { e.Deliveries[0].Target = "retired" }},
		"its source has left":              {edit: func(e *storage.Event) { e.Source = "retired" }},
	} {
		require.NoError(t, relay.Gates(s.store).Put(t.Context(), "billing", c.gate, nil))
		event := arrival("", "billing")
		if c.edit != nil {
			c.edit(event.Event)
		}
		require.Contains(t, s.open(s.add(event)).text(), want)
	}
	require.Equal(t, 2, strings.Count(s.open("").html, "<small>orphaned</small>"))
}

func TestALongHistoryOwnsUpToItsGap(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	event := arrival("evt_1", "billing")
	for range storage.KeptAttempts + 5 {
		event.Event.Deliveries[0].Record(storage.Attempt{At: time.Now(), Error: "connection refused"})
	}
	require.Regexp(t, `attempt 25 .* attempt 7 .* 5 attempts not kept No reply attempt 1 `, s.open(s.add(event)).text())
}

func TestDifferingCopiesCanBeRead(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	path := s.add(storagetest.WithBody(arrival("evt_1"), []byte("first body")))
	s.add(storagetest.WithBody(arrival("evt_1"), []byte("second body")))
	stranger := storagetest.WithBody(arrival("evt_2"), []byte("another event"))
	s.add(stranger)

	first := s.open(path)
	require.Contains(t, first.text(), "1 (1 with another body)")
	second := s.open(first.all(`href="([^"]*copy=[^"]*)"`)[0])
	require.Contains(t, second.text(), "second body")
	require.Equal(t, "second body", s.open(second.all(`href="([^"]*)" download`)[0]).html)
	require.Contains(t, s.open(path+"?copy="+stranger.Event.ID.String()).text(), "first body")
}

func TestEveryKindOfBodyIsShown(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	_, err := zipper.Write([]byte(`{"zipped":true}`))
	require.NoError(t, err)
	require.NoError(t, zipper.Close())
	form := http.Header{"Content-Type": {"application/x-www-form-urlencoded; charset=utf-8"}}
	multipart := http.Header{"Content-Type": {"multipart/form-data; boundary=b"}}
	const part = "--b\r\nContent-Disposition: form-data; name="

	for name, c := range map[string]struct {
		header           http.Header
		body, view, want string
	}{
		"JSON":       {body: "\ufeff" + `{"z":12345678901234567890123,"a":1.10,"z":[]}`, want: `{ "z": 12345678901234567890123, "a": 1.10, "z": [] }`},
		"raw":        {body: `{"z":1,"a":2}`, view: "?view=raw", want: `{"z":1,"a":2}`},
		"not JSON":   {body: `{"z":1,`, want: `{"z":1,`},
		"form":       {header: form, body: "To=%2B1555&Body=Hi+there&bad=%zz", want: "To +1555 Body Hi there bad %zz"},
		"multipart":  {header: multipart, body: part + "to\r\n\r\nAnn\r\n" + part + "scan; filename=a.png\r\n\r\n\x00\x01\r\n--b--", want: "to Ann scan the file a.png, 2 B"},
		"no parts":   {header: multipart, body: part + "to\r\n\r\nAnn", want: "name=to Ann"},
		"huge part":  {header: multipart, body: part + "to\r\n\r\n" + strings.Repeat("a", 4<<20) + "\r\n--b--", want: "Only the start is shown."},
		"raw binary": {body: "a\x01\xff", view: "?view=raw", want: `a\u0001\xff`},
		"gzip":       {header: http.Header{"Content-Encoding": {"gzip"}}, body: zipped.String(), want: `{ "zipped": true }`},
		"binary":     {body: "\x89PNG\x00\x01", want: "89 50 4e 47 00 01"},
		"empty":      {want: "The body is empty."},
		"huge text":  {body: strings.Repeat("a", 4<<20), want: "Only the start is shown."},
		"huge JSON":  {body: "[" + strings.Repeat("1,", 2<<20) + "1]", want: "Only the start is shown."},
		"huge form":  {header: form, body: strings.Repeat("a=1&", 1<<20), want: "Only the start is shown."},
		"deep JSON":  {body: strings.Repeat("[", 9000) + strings.Repeat("]", 9000), want: "[ [ [] ] ]"},
		"too deep":   {body: strings.Repeat("[", 1<<20), want: "[[[["},
	} {
		p := s.open(s.add(storagetest.WithPayload(arrival(""), &storage.Payload{Header: c.header, Body: []byte(c.body)})) + c.view)
		require.True(t, strings.Contains(p.text(), c.want), "%s: %.2000s", name, p.text())
		require.Less(t, len(p.html), 2<<20, name)
	}
}

func TestADamagedBodyLeavesTheRestOfThePage(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	event := dead("evt_1")
	event.Payload[len(event.Payload)-1] ^= 1
	text := s.open(s.add(event)).text()
	require.Contains(t, text, "The stored request is damaged")
	require.Contains(t, text, "410 Gone")
}

func TestSendersTextStaysInert(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const hostile = "\"'><blink>\x1b[31m\u202e\u2066\xff\U000e0041"
	event := arrival(hostile, "billing")
	event.Event.Type = hostile
	attempt := storage.Attempt{At: time.Now(), Error: hostile}
	delivery := &event.Event.Deliveries[0]
	delivery.OrderKey = hostile
	delivery.Record(attempt)
	delivery.Record(storage.Attempt{At: time.Now(), Status: http.StatusBadGateway, Reply: hostile})
	s.meter.Attempted(event.Event, "billing", attempt, relay.Failed)
	s.refuse(hostile)

	escaped := url.QueryEscape(hostile)
	paths := []string{"", "?type=" + escaped, "?source=" + escaped, "?q=x" + escaped, "?since=" + escaped + "&type=" + escaped, "targets", "sources"}
	paths = append(paths, s.add(storagetest.WithPayload(event, &storage.Payload{Header: http.Header{hostile: {hostile}}, Query: escaped, Body: []byte(hostile)})))
	paths = append(paths, s.add(storagetest.WithBody(arrival(""), []byte(`["`+"<blink>\u202e"+`"]`))))
	for _, path := range paths {
		p := s.fetch(path, http.Header{})
		require.True(t, utf8.ValidString(p.html), path)
		require.False(t, strings.ContainsAny(p.html, "\x1b\u202e\u2066\U000e0041"), path)
		require.NotContains(t, p.html, "<blink", path)
		require.Regexp(t, `&lt;blink&gt;(\\u001b\[31m)?\\u202e`, p.html, path)
	}
}
