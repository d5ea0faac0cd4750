package provider_test

import (
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/receiver/provider"
)

// eachPreset runs a test for every provider but those named.
func eachPreset(t *testing.T, except []string, test func(t *testing.T, name string, p *provider.Provider)) {
	t.Helper()
	for _, name := range provider.Names() {
		if !slices.Contains(except, name) {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t, name, preset(t, name))
			})
		}
	}
}

func unsignedPresets() []string {
	return []string{"none", "token", "basic", "idempotency-key", "gitlab", "telegram"}
}

func fieldSignedPresets() []string { return []string{"adyen", "iyzico", "mailgun", "paytr"} }

func TestEveryPresetAcceptsOnlyItsOwnSecrets(t *testing.T) {
	t.Parallel()
	eachPreset(t, []string{"none"}, func(t *testing.T, name string, p *provider.Provider) {
		r := signedSample(t, p)
		require.NoError(t, p.Verify(r, now()))
		_, isHandshake := p.Handshake(r, now())
		require.False(t, isHandshake)

		other := withOtherSecret(settings(name))
		require.Equal(t, provider.Mismatch, cause(build(t, other).Verify(r, now())))
		other.Secrets = append(other.Secrets, secretFor(name, secret))
		require.NoError(t, build(t, other).Verify(r, now()), "second secret")

		require.Equal(t, provider.Missing, cause(p.Verify(p.Sample(now()), now())))
		require.Equal(t, provider.Missing, cause(p.Verify(request(""), now())))
	})
}

func TestEveryPresetRefusesAChangeToAnyByteOfTheBody(t *testing.T) {
	t.Parallel()
	eachPreset(t, append(unsignedPresets(), fieldSignedPresets()...), func(t *testing.T, _ string, p *provider.Provider) {
		r := signedSample(t, p)
		for i := range r.Body {
			changed := clone(r)
			changed.Body[i] ^= 1
			require.Error(t, p.Verify(changed, now()), "byte %d", i)
		}
		for _, body := range []string{"", string(r.Body) + "\n"} {
			changed := clone(r)
			changed.Body = []byte(body)
			require.Error(t, p.Verify(changed, now()))
		}
	})
}

func TestEveryPresetRefusesAChangeToAnyByteOfItsHeadersOrURL(t *testing.T) {
	t.Parallel()
	eachPreset(t, []string{"none"}, func(t *testing.T, _ string, p *provider.Provider) {
		r := p.Sample(now())
		r.URL, r.Query = publicURL, "shop=7"
		unsigned := r.Header.Clone()
		sign(t, p, r)
		if r.Header.Get("Webhook-Signature")+r.Header.Get("Svix-Signature")+r.Header.Get("Twitch-Eventsub-Message-Signature") != "" {
			maps.DeleteFunc(unsigned, func(name string, _ []string) bool { return strings.HasSuffix(name, "-Id") })
		}
		for name, values := range r.Header {
			for i := 0; unsigned[name] == nil && i < len(values[0]); i++ {
				changed := clone(r)
				changed.Header.Set(name, flip(values[0], i))
				require.Error(t, p.Verify(changed, now()), "%s byte %d", name, i)
			}
		}
		for i := 0; p.SignsURL() && i < len(r.URL+r.Query); i++ {
			changed, both := clone(r), flip(r.URL+r.Query, i)
			changed.URL, changed.Query = both[:len(r.URL)], both[len(r.URL):]
			require.Error(t, p.Verify(changed, now()), "URL byte %d", i)
		}
	})
}

func flip(text string, i int) string { return text[:i] + string(text[i]^1) + text[i+1:] }

func TestEveryPresetGivesARepeatTheSameIdentityAndANewEventAnother(t *testing.T) {
	t.Parallel()
	eachPreset(t, nil, func(t *testing.T, name string, p *provider.Provider) {
		r := signedSample(t, p)
		first := identify(t, p, r)
		require.NotEqual(t, first.ID == "", first.Digest == "", "exactly one of ID and Digest")
		require.Equal(t, first.Digest != "", first.Window > 0)
		if info, _ := provider.Describe(name); !slices.Contains(info.Needs, "id") && !first.Strict {
			require.NotEmpty(t, first.Type)
		}

		retry, later := clone(r), now().Add(6*time.Minute)
		require.NoError(t, p.Sign(retry, later))
		require.NoError(t, p.Verify(retry, later))
		clear(r.Body) // an identity must not alias the body
		require.Equal(t, first, identify(t, p, retry))

		require.NotEqual(t, first, identify(t, p, signedSample(t, p)))
	})
}

func TestTimestampsAreHeldToTheToleranceBothWays(t *testing.T) {
	t.Parallel()
	const usual = 5 * time.Minute
	for name, tolerance := range map[string]time.Duration{
		"stripe": usual, "paddle": usual, "slack": usual, "hubspot": usual, "standard-webhooks": usual, "svix": usual,
		"linear": time.Minute, "twitch": 10 * time.Minute, "discord": 15 * time.Minute, "zoom": 2 * time.Hour,
		"mailgun": 9 * time.Hour, "zendesk": 24 * time.Hour, "sendgrid": 25 * time.Hour,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := settings(name)
			p := build(t, s)
			r := signedSample(t, p)
			for _, skew := range []time.Duration{tolerance, -tolerance} {
				require.NoError(t, p.Verify(r, now().Add(skew)))
				require.Equal(t, provider.Stale, cause(p.Verify(r, now().Add(skew+skew/tolerance*time.Second))))
			}
			s.Tolerance = time.Second
			require.Equal(t, provider.Stale, cause(build(t, s).Verify(r, now().Add(2*time.Second))))
		})
	}
}

func TestEveryPresetVerifiesAndIdentifiesAGzipBody(t *testing.T) {
	t.Parallel()
	eachPreset(t, nil, func(t *testing.T, _ string, p *provider.Provider) {
		r := signedSample(t, p)
		want := identify(t, p, r)
		r.Body = gzipped(r.Body)
		r.Header.Set("Content-Encoding", "gzip")
		require.NoError(t, r.Inflate(1<<20))
		require.NoError(t, p.Verify(r, now()))
		require.Equal(t, want, identify(t, p, r))
	})
}

func TestDeepNestingNeitherCrashesNorPasses(t *testing.T) {
	t.Parallel()
	const depth = 200_000
	arrays := strings.Repeat("[", depth) + strings.Repeat("]", depth)
	objects := strings.Repeat(`{"signature":`, depth/10) + "1" + strings.Repeat("}", depth/10)
	eachPreset(t, append(unsignedPresets(), "clerk", "resend", "openai"), func(t *testing.T, _ string, p *provider.Provider) {
		r := signedSample(t, p)
		for _, body := range []string{arrays, objects, `{"notificationItems":` + arrays + `,"entry":` + arrays + "}"} {
			r.Body = []byte(body)
			_, isHandshake := p.Handshake(r, now())
			require.False(t, isHandshake)
			require.Error(t, p.Verify(r, now()))
			identify(t, p, r)
		}
	})
	require.Equal(t, "evt_1", identify(t, preset(t, "stripe"), request(`{"data":`+arrays+`,"id":"evt_1"}`)).ID)
}

func TestRepliesAreWhatEachProviderNeeds(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]provider.Reply{
		"stripe":   {Status: http.StatusOK, ContentType: "application/json", Body: []byte(`{"id":"01ABC"}`)},
		"paytr":    {Status: http.StatusOK, ContentType: "text/plain; charset=utf-8", Body: []byte("OK")},
		"adyen":    {Status: http.StatusOK, ContentType: "text/plain; charset=utf-8", Body: []byte("[accepted]")},
		"twilio":   {Status: http.StatusOK, ContentType: "text/xml", Body: []byte("<Response/>")},
		"discord":  {Status: http.StatusNoContent, ContentType: "application/json"},
		"slack":    {Status: http.StatusOK},
		"telegram": {Status: http.StatusOK},
	} {
		require.Equal(t, want, preset(t, name).Accepted("01ABC"), name)
	}
}

func TestEveryProviderIsDocumented(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/providers.md")
	require.NoError(t, err)
	for _, name := range provider.Names() {
		require.True(t, strings.Contains(string(page), "`"+name+"`"), name)
	}
}
