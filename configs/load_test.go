package configs_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/relay/expression"
)

const (
	day           = 24 * time.Hour
	signingSecret = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
	// oneSource is one line, and oneTarget ends inside a target, whose next key is on line 5.
	oneSource = "sources: {shop: {provider: stripe, secret: whsec_1}}\n"
	oneTarget = oneSource + "targets:\n  app:\n    url: https://app.test/in\n"
)

func parse(t *testing.T, text string) *configs.Config {
	t.Helper()
	c, err := configs.Parse([]byte(text), "/etc/hookonce/h.yaml")
	require.NoError(t, err)
	return c
}

func write(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestDefaults(t *testing.T) {
	t.Parallel()
	c := parse(t, oneTarget)
	assert.Equal(t, &configs.Config{
		Path:      "/etc/hookonce/h.yaml",
		Listen:    ":8080",
		Admin:     configs.Admin{Listen: "127.0.0.1:8081", BasePath: "/"},
		Storage:   configs.Storage{Path: "/etc/hookonce/hookonce-data", MinFree: 1 << 30},
		Retention: configs.Retention{Events: 30 * day, IDs: 90 * day},
		Alerts:    configs.Alerts{BacklogAge: 15 * time.Minute},
		Sources:   map[string]*configs.Source{"shop": {Name: "shop", Provider: c.Sources["shop"].Provider, MaxBody: 25 << 20}},
		Targets: map[string]*configs.Target{"app": {
			Name: "app", URL: &url.URL{Scheme: "https", Host: "app.test", Path: "/in"}, Sources: []string{"shop"},
			Headers: http.Header{}, KeyHeader: "Idempotency-Key", Timeout: 30 * time.Second, Concurrency: 32,
			Retry: configs.Retry{Min: time.Second, Max: time.Hour, For: 72 * time.Hour}, GiveUpOn: []int{410},
		}},
	}, c)
	assert.Equal(t, "/etc/hookonce/hookonce-data/admin-token", c.TokenPath())
	empty := parse(t, oneTarget+`public_url: ""
trusted_proxies: []
tls: {cert: "", key: ""}
admin: {token: "", metrics_token: "", base_path: /}
storage: {postgres: ""}
retention:
alerts: {url: ""}
`)
	empty.Sources = c.Sources // providers hold functions, which never compare equal
	assert.Equal(t, c, empty, "empty values mean unset")
}

func TestEverySettingIsRead(t *testing.T) {
	t.Parallel()
	c := parse(t, `
listen: "[::]:443"
public_url: https://hooks.test/in/
trusted_proxies: [10.1.2.3/8, "::ffff:192.0.2.1"]
admin: {listen: ":9000", token: 0123456789012345, metrics_token: metrics-metrics-1, base_path: ops/hooks}
storage: {path: ../data, postgres: "postgres://u:p@db/h", min_free: 1.5 GB}
retention: {events: 1d12h, ids: 2.5d}
alerts: {url: "https://chat.test/x?y", backlog_age: 90s}
log: {level: DEBUG}
sources:
  b: {provider: GitHub, secret: [one, two], max_body: 1MiB, allow_ips: "2001:db8::/32", expect_every: 1d}
  a: {provider: stripe, secret: whsec_1, signed_url: "https://old.test/a/"}
targets:
  app:
    url: https://user:pass@app.test:8443/in?key=1
    sources: [b, a, b]
    types: invoice.*
    when: '!body.test'
    order_by: body.customer
    transform: '{"n": body.n}'
    secret: `+signingSecret+`
    headers: {x-api-key: 007}
    key_header: x-idempotency-key
    timeout: 1500ms
    concurrency: 1024
    rate: 30/m
    retry: {min: 2s, max: 2s, for: 7d}
    give_up_on: []
`)
	assert.Equal(t, []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8"), netip.MustParsePrefix("192.0.2.1/32")}, c.TrustedProxies)
	assert.Equal(t, configs.Admin{Listen: ":9000", Token: "0123456789012345", MetricsToken: "metrics-metrics-1", BasePath: "/ops/hooks/"}, c.Admin)
	assert.Equal(t, configs.Storage{Path: "/etc/data", Postgres: "postgres://u:p@db/h", MinFree: 1.5e9}, c.Storage)
	assert.Equal(t, configs.Retention{Events: 36 * time.Hour, IDs: 60 * time.Hour}, c.Retention)
	assert.Equal(t, configs.Alerts{URL: "https://chat.test/x?y", BacklogAge: 90 * time.Second}, c.Alerts)
	assert.Equal(t, slog.LevelDebug, c.Log.Level)
	assert.Equal(t, "http://localhost:443", c.ListenURL())
	assert.Equal(t, "http://localhost:9000/ops/hooks/", c.AdminURL())
	assert.Equal(t, []string{"a", "b"}, c.SourceNames())
	assert.Equal(t, "https://old.test/a/", c.HookURL("a"))

	source := c.Sources["b"]
	assert.Equal(t, "github", source.Provider.Name())
	assert.Equal(t, &configs.Source{
		Name: "b", Provider: source.Provider, MaxBody: 1 << 20, URL: "https://hooks.test/in/hooks/b",
		AllowIPs: []netip.Prefix{netip.MustParsePrefix("2001:db8::/32")}, ExpectEvery: day,
	}, source)

	app := c.Targets["app"]
	assert.Equal(t, "https://app.test:8443", app.Host())
	assert.Equal(t, &configs.Target{
		Name: "app", URL: app.URL, Sources: []string{"a", "b"}, Types: []string{"invoice.*"},
		When: app.When, OrderBy: app.OrderBy, Transform: app.Transform, Signer: app.Signer,
		Headers: http.Header{"X-Api-Key": {"007"}}, KeyHeader: "X-Idempotency-Key", Timeout: 1500 * time.Millisecond,
		Concurrency: 1024, Rate: 0.5, Retry: configs.Retry{Min: 2 * time.Second, Max: 2 * time.Second, For: 7 * day},
	}, app)
	assert.NotNil(t, app.Signer)

	in := &expression.Input{Body: []byte(`{"customer": "c", "n": 1}`)}
	holds, _ := app.When.Holds(in)
	key, _ := app.OrderBy.Of(in)
	body, _ := app.Transform.Apply(in)
	assert.Equal(t, `true c {"n":1}`, fmt.Sprintf("%t %s %s", holds, key, body))
}

func TestSubstitutionHappensOnceInsideValues(t *testing.T) {
	const awkward = `a: "b" #c ${NOT_AGAIN} }`
	t.Setenv("AWKWARD", awkward)
	t.Setenv("WORKERS", "7")
	dir := t.TempDir()
	write(t, dir, "secrets/token", "\uFEFFfrom a file\r\n")
	c, err := configs.Load(write(t, dir, "h.yaml", oneTarget+`
    concurrency: ${WORKERS}
    timeout: ${WORKERS}s   # not ${IN_COMMENTS}
    headers:
      A: <${AWKWARD}>
      B: ${file:secrets/token}!
      C: $${WORKERS} costs $5
`))
	require.NoError(t, err)
	app := c.Targets["app"]
	assert.Equal(t, 7, app.Concurrency)
	assert.Equal(t, 7*time.Second, app.Timeout)
	assert.Equal(t, http.Header{"A": {"<" + awkward + ">"}, "B": {"from a file!"}, "C": {"${WORKERS} costs $5"}}, app.Headers)
}

func TestAnchorsAndMergeKeys(t *testing.T) {
	t.Parallel()
	c := parse(t, oneSource+`
x-slow: &slow {timeout: 1m, concurrency: 2}
x-base: &base {<<: *slow, url: &url "http://a.test", rate: 1/s}
targets:
  a: {concurrency: 3, <<: [{timeout: 5s}, *base]}
  b: &b {url: *url, <<: *b}
`)
	a := c.Targets["a"]
	assert.Equal(t, []any{3, 5 * time.Second, 1.0}, []any{a.Concurrency, a.Timeout, a.Rate})
	assert.Equal(t, "http://a.test", c.Targets["b"].Host())
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(oneTarget)
	require.NoError(t, err)
	for _, text := range []string{
		"\uFEFF" + oneTarget, utf16, strings.ReplaceAll(oneTarget, "\n", " \r\n"),
		"---\n" + oneTarget + "---\n", strings.TrimSpace(oneTarget),
	} {
		assert.Equal(t, "https://app.test/in", parse(t, text).Targets["app"].URL.String())
	}
}

func TestClientsLoadWithoutTheServersSecrets(t *testing.T) {
	t.Parallel()
	path := write(t, t.TempDir(), "h.yaml", `
listen: 127.0.0.1:443
tls: {cert: absent.pem, key: absent.key}
admin: {token: a-token-of-some-length, metrics_token: "${UNSET_1}"}
alerts: {url: "${UNSET_2}"}
sources:
  mine: {provider: stripe, secret: whsec_1}
  other: {provider: stripe, secret: "${UNSET_3}"}
targets:
  app: {url: "${UNSET_4}"}
`)
	c, err := configs.LoadAdmin(path)
	require.NoError(t, err)
	assert.Equal(t, configs.Secret("a-token-of-some-length"), c.Admin.Token)
	assert.Empty(t, c.Sources)

	c, err = configs.LoadSource(path, "mine")
	require.NoError(t, err)
	assert.Equal(t, []string{"mine"}, c.SourceNames())
	assert.Equal(t, "https://127.0.0.1:443/hooks/mine", c.HookURL("mine"))

	_, err = configs.LoadSource(path, "other")
	require.ErrorContains(t, err, "UNSET_3")
	_, err = configs.LoadSource(path, "mien")
	require.ErrorContains(t, err, `there is no source "mien"; did you mean "mine"?`)
	_, err = configs.LoadAdmin(path + ".absent")
	require.ErrorIs(t, err, fs.ErrNotExist)
}

func TestRestartNeededNamesWhatAReloadCannotApply(t *testing.T) {
	t.Parallel()
	running := parse(t, oneSource)
	assert.Empty(t, running.RestartNeeded(parse(t, oneTarget+"admin: {token: a-token-of-some-length}")))
	assert.Equal(t, []string{"listen", "admin.listen", "admin.base_path", "storage.path", "storage.postgres", "storage.min_free"},
		running.RestartNeeded(parse(t, oneSource+`
listen: ":1"
admin: {listen: ":2", base_path: /x, token: a-token-of-some-length}
storage: {path: x, postgres: "postgres://db", min_free: 0}`)))
}

func TestSecretMasksItself(t *testing.T) {
	t.Parallel()
	admin := configs.Admin{Token: "hunter2"}
	var out bytes.Buffer
	for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%d"} {
		fmt.Fprintf(&out, verb, admin)
	}
	require.NoError(t, json.NewEncoder(&out).Encode(admin))
	slog.New(slog.NewTextHandler(&out, nil)).Info("", "admin", admin, "token", admin.Token)
	slog.New(slog.NewJSONHandler(&out, nil)).Info("", "admin", admin, "token", admin.Token)
	assert.NotContains(t, out.String(), "hunter2")
	assert.Equal(t, 11, strings.Count(out.String(), "[secret]"))
}

// setVariables gives every variable that text refers to the same value.
func setVariables(t *testing.T, text []byte, value string) {
	t.Helper()
	for _, match := range regexp.MustCompile(`\$\{(\w+)\}`).FindAllSubmatch(text, -1) {
		t.Setenv(string(match[1]), value)
	}
}

func TestExamplesLoad(t *testing.T) {
	for name, targets := range map[string][]string{"minimal.yaml": {"app"}, "full.yaml": {"billing", "ledger", "workers"}} {
		text, err := os.ReadFile(name)
		require.NoError(t, err)
		setVariables(t, text, signingSecret)
		c, err := configs.Load(name)
		require.NoError(t, err)
		assert.Equal(t, targets, c.TargetNames())
	}
}
