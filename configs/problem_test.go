package configs_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/configs"
)

// mistakes returns the lines of the error that text causes.
func mistakes(t *testing.T, text string) []string {
	t.Helper()
	_, err := configs.Parse([]byte(text), "h.yaml")
	require.Error(t, err, text)
	return strings.Split(err.Error(), "\n")
}

// expectOne checks that each text, put after prefix, causes exactly one message, which starts as given.
func expectOne(t *testing.T, prefix string, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		got := mistakes(t, prefix+text)
		assert.True(t, len(got) == 1 && strings.HasPrefix(got[0], "h.yaml:"+want), "%.80q\nwant %s\n got %q", text, want, got)
	}
}

func TestMistakesInTheFileAsAWhole(t *testing.T) {
	t.Parallel()
	var crowd strings.Builder
	for i := range 257 {
		fmt.Fprintf(&crowd, "  t%d: {url: 'http://a'}\n", i)
	}
	expectOne(t, "", map[string]string{
		"":                    "1: sources: there is none",
		"# soon\nsources:\n":  "2: sources: there is none",
		"- a":                 `1: must hold "key: value" lines`,
		"sources:\n  - a: {}": `2: sources: must hold "key: value" lines`,
	})
	expectOne(t, oneSource, map[string]string{
		"---\nlisten: ':1'":                          "2: a second YAML document",
		"listen: ':1'\nlisten: ':2'":                 `3: "listen" is already set on line 2`,
		"Listen: ':1'":                               `2: "Listen" is not a known key; did you mean "listen"?`,
		"log: {colour: red}":                         `2: log: "colour" is not a known key; the keys here are level`,
		"\n\nadmin: {token: ${X}}":                   "4: inside { } or [ ], a value with ${...} needs quotes",
		"\ntrusted_proxies: [\n  '${A}',\n  ${B}\n]": "5: inside { } or [ ]",
		"admin:\n\tlisten: ':1'":                     "3: YAML does not allow a tab",
		"\n# caf\xe9 au lait\n":                      "3: invalid trailing UTF-8 octet; save the file as UTF-8",
		"admin:\n  listen:\u00A0x\n  token: y":       "3: this line has a no-break space",
		"admin:\n\u00A0 listen: x":                   "3: this line has a no-break space",
		"```":                                        "2: this is a Markdown code fence",
		"listen: a: b":                               "2: not valid YAML",
		"\nlisten: *nowhere":                         "3: a value that starts with * refers to an anchor",
		"targets:\n" + crowd.String():                "2: targets: there are 257",
	})
}

func TestMistakesInServerSettings(t *testing.T) {
	t.Parallel()
	expectOne(t, oneSource, map[string]string{
		"listen: 8080":                         "2: listen: is not an address",
		"listen: ':80800'":                     "2: listen: is not an address",
		"listen: ':8081'":                      "2: listen: webhooks and the dashboard cannot share a port",
		"public_url: hooks.test":               "2: public_url: must be a URL that starts with http",
		"public_url: https://hooks.test?a":     "2: public_url: must have neither credentials nor a query",
		"trusted_proxies:\n- ::1\n- proxy":     "4: trusted_proxies: is not an IP address",
		"admin: {token: short}":                "2: admin.token: must be at least 16 characters",
		"admin: {base_path: '/a?b'}":           "2: admin.base_path: must be a path",
		"storage: {postgres: 'postgres://db'}": "2: storage.postgres: needs admin.token",
		"storage: {postgres: 'host=db'}":       "2: storage.postgres: must be a URL like",
		"storage: {min_free: '1,5GB'}":         "2: storage.min_free: is not a size",
		"storage: {path: ~/data}":              "2: storage.path: starts with ~",
		"retention: {events: 120d}":            "2: retention.events: ids (90d) must be at least as long as events (120d)",
		"retention: {events: 120d, ids: 1y}":   "2: retention.ids: is not a duration",
		"retention: {ids: 99999d}":             "2: retention.ids: must be more than zero and at most",
		"tls: {cert: absent.pem}":              "2: tls.cert: cannot be read: no such file",
		"tls: {cert: full.yaml}":               "2: tls.key: is missing",
		"log: {level: loud}":                   "2: log.level: must be debug",

		"admin: {token: &t a-token-of-some-length, metrics_token: *t}": "2: admin.metrics_token: is the same as admin.token",
	})
}

func TestMistakesInSources(t *testing.T) {
	t.Parallel()
	expectOne(t, "sources:\n  ", map[string]string{
		"a: {secret: s}":                                         "2: sources.a.provider: is missing",
		"a: {provider: strpie, secret: s}":                       `2: sources.a.provider: is not a known provider; did you mean "stripe"?`,
		"a: {provider: stripe}":                                  "2: sources.a.secret: is missing",
		"a: stripe":                                              `2: sources.a: must hold "key: value" lines`,
		"a: {provider: twilio, secret: s}":                       "2: sources.a.provider: signs the URL",
		"a: {provider: token, secret: s, id: none}":              "2: sources.a.token: is missing",
		"a: {provider: github, secret: s, max_body: 1GB}":        "2: sources.a.max_body: must be more than zero and at most 64MiB",
		"a: {provider: github, secret: s, allow_ips: []}":        "2: sources.a.allow_ips: is empty",
		"a: {provider: github, secret: '${HOOKONCE_UNSET}'}":     "2: sources.a.secret: the environment variable HOOKONCE_UNSET is unset",
		"a: {provider: github, secret: $HOOKONCE_UNSET}":         "2: sources.a.secret: looks like a variable without its braces",
		"a: {provider: github, secret: '${A:-b}'}":               "2: sources.a.secret: has a ${ that is neither",
		"a: {provider: github, secret: '${file:/no/such}'}":      "2: sources.a.secret: cannot read /no/such: no such file",
		"a: {provider: github, secret: '${file:/dev/null}'}":     "2: sources.a.secret: the file /dev/null is empty",
		"a: {provider: github, secret: '${file:/dev/zero}'}":     "2: sources.a.secret: cannot read /dev/zero: the file is larger than",
		"a/b: {provider: none, id: none}":                        `2: sources: "a..." is not a valid name`,
		strings.Repeat("a", 65) + ": {provider: none, id: none}": `2: sources: "aaaa`,

		"a: {provider: hmac, secret: s, id: none,\n    hmac: {header: X,\n    algorithm: md5}}": "4: sources.a.hmac.algorithm: ",
		"a: &s {provider: none, id: none}\n  b: *s\ntargets:\n  app: {url: 'http://a'}":         "5: targets.app.sources: may be left out only while there is one source; choose from [a, b]",
	})
}

func TestMistakesInTargets(t *testing.T) {
	t.Parallel()
	expectOne(t, oneSource+"targets:\n  app:\n    ", map[string]string{
		"timeout: 1s":            "3: targets.app.url: is missing",
		"url: localhost:3000":    "4: targets.app.url: must be a URL that starts with http",
		"url: http:///in":        "4: targets.app.url: needs a host",
		"url: http://a:99999/in": "4: targets.app.url: needs a host",
	})
	expectOne(t, oneTarget+"    ", map[string]string{
		"timout: 1s":                    `5: targets.app: "timout" is not a known key; did you mean "timeout"?`,
		"timeout: 30":                   "5: targets.app.timeout: is not a duration",
		"timeout: -1s":                  "5: targets.app.timeout: must be more than zero",
		"timeout: [1s]":                 "5: targets.app.timeout: takes a single value",
		"sources: [shp]":                `5: targets.app.sources: "shp" is not a source; did you mean "shop"?`,
		"sources: []":                   "5: targets.app.sources: is empty",
		"types: a, b":                   "5: targets.app.types: must be one event type",
		"types:":                        "5: targets.app.types: is empty",
		"when:":                         "5: targets.app.when: is empty",
		"when: bdy.a":                   "5: targets.app.when: unknown name bdy",
		"when: !body.test":              "5: targets.app.when: starts with !",
		"when: ! body.test":             "5: targets.app.when: starts with !",
		"when: &w ! body.test":          "5: targets.app.when: starts with !",
		"transform: {id: id}":           "5: targets.app.transform: takes a single value; if it starts with {",
		"secret: 'whsec_not base64'":    "5: targets.app.secret: ",
		"concurrency: 0":                "5: targets.app.concurrency: must be a whole number from 1 to 1024",
		"rate: 100":                     "5: targets.app.rate: is not a rate",
		"rate: 0/s":                     "5: targets.app.rate: is not a rate",
		"retry: {min: 2h}":              "5: targets.app.retry.min: max (1h) must be at least as long as min (2h)",
		"give_up_on: [410, 200]":        "5: targets.app.give_up_on: must be a whole number from 300 to 599",
		"key_header: Content-Length":    "5: targets.app.key_header: is a header that hookonce sets itself",
		"headers: {idempotency-key: x}": `5: targets.app.headers: "idempotency-key" carries the idempotency key`,
		"headers: {Hookonce-Event: x}":  `5: targets.app.headers: "Hookonce-Event" is a header that hookonce sets`,
		"headers: {a: x, A: y}":         `5: targets.app.headers: "A" is already set`,
		"headers: {a b: x}":             `5: targets.app.headers: "a..." is not a header name`,
		`headers: {A: "x\r\nB: y"}`:     "5: targets.app.headers.A: must be one line",
		"headers: {A: Bearer\u00A0x}":   "5: targets.app.headers.A: this line has a no-break space",
		"tls: {ca: full.yaml}":          "5: targets.app.tls.ca: the file holds no certificate",
	})
}

func TestAllMistakesComeTogetherInLineOrder(t *testing.T) {
	t.Parallel()
	var places []string
	for _, line := range mistakes(t, "targets:\n  a: {rate: x}\nbogus: 1\nsources:\n  s: {provider: x}\nlisten: x\n") {
		places = append(places, strings.Fields(line)[0])
	}
	assert.Equal(t, []string{"h.yaml:2:", "h.yaml:2:", "h.yaml:3:", "h.yaml:5:", "h.yaml:6:"}, places)
}

func TestMessagesHoldNoSecret(t *testing.T) {
	t.Setenv("HIDDEN", "hunter2")
	for _, text := range []string{
		oneSource + "alerts: {url: 'https://u:hunter2@chat.test:x/hunter2?hunter2'}",
		oneSource + "alerts: {url: 'ftp://chat.test/hunter2'}",
		oneSource + "alerts: {url:https://chat.test/hunter2}",
		oneSource + "alerts: https://chat.test/hunter2",
		oneSource + "admin: {token: hunter2}",
		oneSource + "admin: {token: a-token-of-some-length,hunter2}",
		oneSource + "admin: {token: *hunter2}",
		oneSource + "admin: {token: !hunter2 }",
		oneSource + "admin: {token: 'a${hunter2'}",
		oneSource + "admin: {token hunter2}",
		oneSource + "storage: {postgres: 'mysql://u:hunter2@db'}",
		oneSource + "tls: {key: '-----BEGIN PRIVATE KEY----- hunter2'}",
		oneTarget + "    secret: whsec_hunter2!",
		oneTarget + "    headers: {Authorization Bearer hunter2}",
		oneTarget + "    headers: {Authorization: a,hunter2}",
		oneTarget + "    when: query.key == ${HIDDEN}",
		oneTarget + "    sources: ${HIDDEN}",
		"sources: {a: {provider: hmac, secret: s, id: none, hmac: {header: X, algorithm: '${HIDDEN}'}}}",
	} {
		assert.NotContains(t, strings.Join(mistakes(t, text), "\n"), "hunter2")
	}
}

func FuzzParse(f *testing.F) {
	f.Add(oneTarget + "    when: ! a\n    headers: &h {a: b, <<: *h}\n    retry: {min: 1d}\n")
	f.Add("sources: {a: {provider: hmac, secret: [s], id: 'json:a', hmac: {header: X}}}\n---\n? [a]\n: *b")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "file:") || strings.Contains(text, "tls") {
			t.Skip("would open files of the fuzzer's choosing")
		}
		if _, err := configs.Parse([]byte(text), "h.yaml"); err != nil {
			for line := range strings.SplitSeq(err.Error(), "\n") {
				require.Regexp(t, `^h\.yaml:[1-9]\d*: `, line)
			}
		}
	})
}
