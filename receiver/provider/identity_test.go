package provider_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/receiver/provider"
)

func withID(t *testing.T, selectors ...string) *provider.Provider {
	t.Helper()
	return build(t, provider.Settings{Provider: "none", ID: selectors})
}

func TestAnIDKeepsEveryDigitAndLetter(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("x", 100_000)
	for body, want := range map[string]string{
		`{"id":123456789012345678901234567890}`: "123456789012345678901234567890",
		`{"id":1.10}`:                           "1.10",
		`{"id":0}`:                              "0",
		`{"id":"Ab/\u00e7:%"}`:                  "Ab/ç:%",
		`{"id":"true"}`:                         "true",
		`{"id":"\ud800"}`:                       `"\ud800"`,
		`{"data":{"id":"inner"},"id":"outer"}`:  "outer",
		"\ufeff {\"id\":\"a\"}\r\n":             "a",
		`{"id":"` + long + `"}`:                 long,
	} {
		require.Equal(t, provider.Identity{ID: want}, identify(t, withID(t, "json:id"), request(body)))
	}
}

func TestAnUnusableIDMakesANewEvent(t *testing.T) {
	t.Parallel()
	for _, body := range []string{
		"", "{}", `{"id":null}`, `{"id":""}`, `{"id":" "}`, `{"id":false}`, `{"id":{}}`, `{"id":[1]}`, `{"id":12`, `{"id":"a\qb"}`,
		`{"id":"open}`, `{"id":NaN}`, `{"id":-}`, `{"id":tomato}`, `text {"id":"a"}`, `<id>1</id>`, "\x00\xff",
	} {
		require.Zero(t, identify(t, withID(t, "json:id"), request(body)), body)
	}
	require.Zero(t, identify(t, withID(t, "json:a", "json:b"), request(`{"a":1}`)))
	require.Zero(t, identify(t, withID(t, "header:X-Id", "body"), request(`{"a":1}`)))
	require.Zero(t, identify(t, withID(t, "form:id"), request("id=%zz")))
	require.Zero(t, identify(t, withID(t, "none"), request(`{"id":1}`)))
}

func TestAFormPastItsLimitOfFieldsIsUnreadable(t *testing.T) {
	t.Parallel()
	p := withID(t, "form:id")
	require.Equal(t, "1", identify(t, p, request("id=1"+strings.Repeat("&a=b", 9999))).ID)
	require.Zero(t, identify(t, p, request("id=1"+strings.Repeat("&a=b", 10_000))))

	parts := func(n int) *provider.Request {
		const part = "--b\r\nContent-Disposition: form-data; name=\"id\"\r\n\r\n1\r\n"
		return request(strings.Repeat(part, n)+"--b--\r\n", "Content-Type", "multipart/form-data; boundary=b")
	}
	require.Equal(t, "1", identify(t, p, parts(1000)).ID)
	require.Zero(t, identify(t, p, parts(1001)))
}

func TestSelectors(t *testing.T) {
	t.Parallel()
	const multipart = "--b\r\nContent-Disposition: form-data; name=\"id\"\r\n\r\nm1\r\n--b--\r\n"
	for _, c := range []struct {
		selectors, want string
		r               *provider.Request
	}{
		{"JSON:items.1.id", "b", request(`{"items":[{"id":"a"},{"id":"b"}]}`)},
		{`json:a\.b`, "dotted", request(`{"a":{"b":"nested"},"a.b":"dotted"}`)},
		{"json:@id", "at", request(`{"@id":"at"}`)},
		{"json:i*", "", request(`{"id":"a"}`)},
		{"header:x-id", "h1", request("", "X-Id", "h1")},
		{"form:a[id]", "f 1", request("a%5Bid%5D=f+1", "Content-Type", formType+"; charset=utf-8")},
		{"form:id", "m1", request(multipart, "Content-Type", "multipart/form-data; boundary=b")},
		{"json:a json:b", "x%3Ay:z", request(`{"a":"x:y","b":"z"}`)},
		{"json:a json:b", "x:y%3Az", request(`{"a":"x","b":"y:z"}`)},
		{"json:a json:b", "x%253Ay:true", request(`{"a":"x%3Ay","b":true}`)},
	} {
		require.Equal(t, c.want, identify(t, withID(t, strings.Fields(c.selectors)...), c.r).ID, c.selectors)
	}
}

func TestIDBodyIsADigestForAnHour(t *testing.T) {
	t.Parallel()
	s := settings("meta")
	s.ID, s.Type = []string{"body"}, []string{"header:X-Kind", "json:absent", "json:a"}
	p := build(t, s)
	identity := identify(t, p, request(`{"a":1}`, "X-Kind", "k"))
	require.Equal(t, provider.Identity{Digest: identity.Digest, Window: time.Hour, Type: "k.1"}, identity)
	require.True(t, sameEvent(t, p, request(""), request("")))
	require.False(t, sameEvent(t, p, request("a"), request("b")))
}

func TestSamplesCarryTheFieldsThatASourceSelects(t *testing.T) {
	t.Parallel()
	for _, selector := range []string{"json:event.id", "header:X-Id", "form:id", "body"} {
		s := settings("hmac")
		s.ID, s.Type = []string{selector}, []string{"header:X-Event"}
		p := build(t, s)
		r := signedSample(t, p)
		require.True(t, sameEvent(t, p, r, r), selector)
		require.False(t, sameEvent(t, p, r, signedSample(t, p)), selector)
		require.Equal(t, "example.created", identify(t, p, r).Type)
	}
}

func TestIdempotencyKeys(t *testing.T) {
	t.Parallel()
	p, longest := preset(t, "idempotency-key"), strings.Repeat("k", 255)
	for want, r := range map[string]*provider.Request{
		"bare":  request("", "Idempotency-Key", "bare"),
		`a "b\`: request("", "X-Idempotency-Key", `"a \"b\\"`),
		"both":  request("", "Idempotency-Key", `"both"`, "X-Idempotency-Key", "both"),
		longest: request("", "Idempotency-Key", `"`+longest+`"`),
	} {
		require.Equal(t, provider.Identity{ID: want, Strict: true}, identify(t, p, r))
	}
	for value, want := range map[string]string{
		"": "missing", `""`: "missing", longest + "k": "at most 255", `"open`: "quotes", `"a"b`: "quotes", `"\n"`: "quotes", "é": "ASCII",
	} {
		_, err := p.Identify(request("", "Idempotency-Key", value))
		require.ErrorContains(t, err, want)
	}
	_, err := p.Identify(request("", "Idempotency-Key", "a", "Idempotency-Key", "b"))
	require.ErrorContains(t, err, "two different")
}

func TestInflate(t *testing.T) {
	t.Parallel()
	packed := string(gzipped([]byte("0123456789")))
	r := request(packed, "Content-Encoding", "GZIP")
	require.True(t, r.Compressed())
	require.ErrorIs(t, r.Inflate(9), provider.ErrTooLarge)
	require.NoError(t, r.Inflate(10))
	require.Equal(t, "0123456789", string(r.Text()))
	require.Equal(t, packed, string(r.Body))

	for _, r := range []*provider.Request{request(packed), request("plain", "Content-Encoding", "gzip"), request(packed[:len(packed)-3], "Content-Encoding", "gzip")} {
		require.NoError(t, r.Inflate(100))
		require.Nil(t, r.Content)
		require.Equal(t, r.Body, r.Text())
	}
}
