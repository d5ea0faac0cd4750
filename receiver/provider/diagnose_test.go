package provider_test

import (
	"maps"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/receiver/provider"
)

func TestDiagnoseNamesTheLikelyCause(t *testing.T) {
	t.Parallel()
	keyed := func(name, key string) *provider.Provider {
		return build(t, provider.Settings{Provider: name, Secrets: []string{key}})
	}
	stripe, square, hmac := preset(t, "stripe"), preset(t, "square"), preset(t, "hmac")
	others := map[string]*provider.Provider{"sandbox": keyed("stripe", "sandbox-signing-key"), "open": preset(t, "none")}
	signedAt := func(at time.Time) *provider.Request {
		r := stripe.Sample(at)
		require.NoError(t, stripe.Sign(r, at))
		return r
	}
	proxied := func(headers ...string) *provider.Request {
		r := signedSample(t, square)
		r.URL = "http://localhost:8080/source"
		maps.Copy(r.Header, request("", headers...).Header)
		return r
	}

	for _, c := range []struct {
		want string
		p    *provider.Provider
		r    *provider.Request
	}{
		{"The Stripe-Signature header is missing", stripe, request("{}")},
		{"The X-Slack-Request-Timestamp header is missing", preset(t, "slack"), request("{}", "X-Slack-Signature", "v0=00")},
		{"holds no signature of the form v1=<hex>", stripe, request("{}", "Stripe-Signature", "junk")},
		{"400 seconds behind", stripe, signedAt(now().Add(-400 * time.Second))},
		{"900 seconds ahead of", stripe, signedAt(now().Add(900 * time.Second))},
		{"in the configuration has white space", keyed("stripe", secret+"\r\n"), signedSample(t, stripe)},
		{"sender's copy of the secret has white space", stripe, signedSample(t, keyed("stripe", secret+"\n"))},
		{"secret of source sandbox", stripe, signedSample(t, others["sandbox"])},
		{"Set hmac.encoding to base64.", hmac, request("{}", "X-Partner-Signature", b64(mac(secret, "{}")))},
		{"in hex where base64 was expected", preset(t, "shopify"), request("{}", "X-Shopify-Hmac-Sha256", hexMAC("{}"))},
		{`algorithm: sha256, encoding: hex and prefix: "sha256="`, hmac, request("{}", "X-Partner-Signature", "sha256="+hexMAC("{}"))},
		{"looks like one from github, not stripe", stripe, signedSample(t, preset(t, "github"))},
		{"looks like one from bitbucket, not intercom", preset(t, "intercom"), signedSample(t, preset(t, "bitbucket"))},
		{"so the secret is probably wrong", keyed("openai", "whsec_AAAA"), signedSample(t, preset(t, "svix"))},
		{"looks like one from adyen, not stripe", stripe, signedSample(t, preset(t, "adyen"))},
		{"signed for the URL " + publicURL + ", not http://localhost", square, proxied("Host", "app:8080", "X-Forwarded-Host", "hooks.example.com", "X-Forwarded-Prefix", "/hooks")},
		{"the secret or the public URL is probably wrong", square, proxied()},
		{"the secret is probably wrong", stripe, signedSample(t, keyed("stripe", "unknown"))},
	} {
		require.Error(t, c.p.Verify(c.r, now()), c.want)
		require.Contains(t, c.p.Diagnose(c.r, now(), others), c.want)
	}
}

func TestAWrongSecretIsBlamedOnNothingElseAndNeverShown(t *testing.T) {
	t.Parallel()
	eachPreset(t, []string{"none"}, func(t *testing.T, name string, p *provider.Provider) {
		s := withOtherSecret(settings(name))
		diagnosis := build(t, s).Diagnose(signedSample(t, p), now(), nil)
		require.Contains(t, diagnosis, "probably wrong")
		require.NotContains(t, diagnosis, s.Secrets[0])
		require.NotContains(t, diagnosis, secretFor(name, secret))
	})
}
