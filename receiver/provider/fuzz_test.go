package provider_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/receiver/provider"
)

// FuzzSignatureHeaders covers the one parser of signature lists and timestamps. The headers come
// from a request that was signed for another body, so none of their mutations may pass.
func FuzzSignatureHeaders(f *testing.F) {
	cases := []struct{ name, signature, stamp string }{
		{"stripe", "Stripe-Signature", "Unused"},
		{"paddle", "Paddle-Signature", "Unused"},
		{"pagerduty", "X-Pagerduty-Signature", "Unused"},
		{"standard-webhooks", "Webhook-Signature", "Webhook-Timestamp"},
		{"twitch", "Twitch-Eventsub-Message-Signature", "Twitch-Eventsub-Message-Timestamp"},
		{"hubspot", "X-Hubspot-Signature-V3", "X-Hubspot-Request-Timestamp"},
		{"twilio", "X-Twilio-Signature", "Unused"},
		{"sendgrid", "X-Twilio-Email-Event-Webhook-Signature", "X-Twilio-Email-Event-Webhook-Timestamp"},
	}
	var providers []*provider.Provider
	for i, c := range cases {
		p := preset(f, c.name)
		h := signedSample(f, p).Header
		providers = append(providers, p)
		f.Add(uint8(i), h.Get(c.signature), h.Get(c.stamp))
	}
	f.Fuzz(func(t *testing.T, which uint8, signature, stamp string) {
		c, p := cases[int(which)%len(cases)], providers[int(which)%len(cases)]
		r := request("other=body", c.signature, signature, c.stamp, stamp)
		require.Contains(t, []provider.Cause{provider.Missing, provider.Malformed, provider.Mismatch}, cause(p.Verify(r, now())))
		p.Resign(r, now())
		require.Equal(t, "other=body", string(r.Body))
	})
}

func FuzzIdempotencyKey(f *testing.F) {
	for _, seed := range []string{"abc", `"a\"b\\"`, `"open`, "", strings.Repeat("k", 256)} {
		f.Add(seed)
	}
	p := preset(f, "idempotency-key")
	f.Fuzz(func(t *testing.T, value string) {
		identity, err := p.Identify(request("", "Idempotency-Key", value))
		if err != nil {
			return
		}
		require.NotEmpty(t, identity.ID)
		require.LessOrEqual(t, len(identity.ID), 255)
		quoted := `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(identity.ID) + `"`
		require.Equal(t, identity, identify(t, p, request("", "Idempotency-Key", quoted)))
	})
}

// FuzzCredentials covers bearer, basic and query credentials: concealing a request never changes its verdict.
func FuzzCredentials(f *testing.F) {
	inQuery := settings("token")
	inQuery.Token = &provider.TokenSettings{Query: "key"}
	providers := []*provider.Provider{preset(f, "idempotency-key"), preset(f, "basic"), build(f, inQuery)}
	for _, p := range providers {
		r := signedSample(f, p)
		f.Add(r.Header.Get("Authorization"), r.Query+"&a=%zz", "salt.00")
	}
	f.Fuzz(func(t *testing.T, authorization, query, planted string) {
		for _, p := range providers {
			r := &provider.Request{Query: query, Header: http.Header{"Authorization": {authorization}, digestHeader: {planted}}}
			authentic := p.Verify(r, now()) == nil
			p.Conceal(r)
			require.Error(t, p.Verify(r, now()))
			require.Equal(t, authentic, p.Reverify(r, now()) == nil)
			require.NotContains(t, r.Query, secret)
		}
	})
}

// FuzzBodies covers what is read from a body before it is verified, with a secret that signed no seed.
func FuzzBodies(f *testing.F) {
	var providers []*provider.Provider
	for i, name := range []string{"adyen", "mailgun", "iyzico", "paytr", "twilio", "hubspot", "meta", "sendgrid", "telegram", "slack"} {
		r := signedSample(f, preset(f, name))
		f.Add(uint8(i), r.Header.Get("Content-Type"), r.Body)
		providers = append(providers, build(f, withOtherSecret(settings(name))))
	}
	f.Add(uint8(1), "multipart/form-data; boundary=b", []byte("--b\r\nContent-Disposition: form-data; name=\"signature\"\r\n\r\n00\r\n--b--\r\n"))
	f.Fuzz(func(t *testing.T, which uint8, contentType string, body []byte) {
		p := providers[int(which)%len(providers)]
		r := request(string(body), "Content-Type", contentType, "X-Iyz-Signature-V3", "00", "X-Twilio-Signature", "AAAA")
		p.Handshake(r, now())
		require.Error(t, p.Verify(r, now()))
		identity := identify(t, p, r)
		require.False(t, identity.ID != "" && identity.Digest != "")
	})
}
