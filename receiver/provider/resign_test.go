package provider_test

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/receiver/provider"
)

const targetURL = "http://billing.internal:3000/in"

func TestResignedRequestsPassAtTheTargetDaysLater(t *testing.T) {
	t.Parallel()
	// These sign with a private key or inside the body.
	except := append(unsignedPresets(), "discord", "sendgrid", "linear", "mailgun", "adyen", "paytr")
	eachPreset(t, except, func(t *testing.T, name string, p *provider.Provider) {
		r, later := signedSample(t, p), now().AddDate(0, 0, 3)
		body := string(r.Body)
		r.URL, r.Query = targetURL, "tenant=7"

		rotated := withOtherSecret(settings(name))
		handler := build(t, rotated)
		rotated.Secrets = append(rotated.Secrets, secretFor(name, secret))
		build(t, rotated).Resign(r, later)

		require.NoError(t, handler.Verify(r, later))
		require.Equal(t, body, string(r.Body))
		switch name {
		case "stripe", "pagerduty", "standard-webhooks", "svix", "openai", "clerk", "resend":
			require.NoError(t, p.Verify(r, later), "the scheme carries every secret's signature")
		}
	})
}

func TestResignLeavesWhatItCannotRenewAndAddsNoCredential(t *testing.T) {
	t.Parallel()
	for _, name := range append(unsignedPresets(), "discord", "sendgrid", "linear", "mailgun", "adyen", "paytr") {
		p := preset(t, name)
		r := signedSample(t, p)
		p.Redact(r)
		before := clone(r)
		p.Resign(r, now().Add(time.Hour))
		require.Equal(t, before, r, name)
	}
}

func TestResignSignsAGzipBodyAsItsSenderDid(t *testing.T) {
	t.Parallel()
	const text = `{"id":"evt_1"}`
	p, packed := preset(t, "stripe"), string(gzipped([]byte(text)))
	for _, signed := range []string{text, packed} {
		r := request(packed, "Content-Encoding", "gzip", "Stripe-Signature", "t=1800000000,v1="+hexMAC("1800000000."+signed))
		arrived := clone(r)
		require.NoError(t, arrived.Inflate(100))
		require.NoError(t, p.Verify(arrived, now()))

		p.Resign(r, now().Add(time.Second))
		require.Equal(t, "t=1800000001,v1="+hexMAC("1800000001."+signed), r.Header.Get("Stripe-Signature"))
		require.Equal(t, packed, string(r.Body))
	}
}

func TestResignRenewsOlderSignaturesThatWereSent(t *testing.T) {
	t.Parallel()
	r := request("{}", "X-Hub-Signature-256", "sha256=00", "X-Hub-Signature", "sha1=00")
	preset(t, "github").Resign(r, now())
	require.Equal(t, "sha1="+hex.EncodeToString(macWith(sha1.New, []byte(secret), "{}")), r.Header.Get("X-Hub-Signature"))

	r = request("[]", "X-HubSpot-Signature", "00", "X-HubSpot-Signature-Version", "v2")
	r.URL = targetURL
	preset(t, "hubspot").Resign(r, now())
	sum := sha256.Sum256([]byte(secret + "POST" + targetURL + "[]"))
	require.Equal(t, hex.EncodeToString(sum[:]), r.Header.Get("X-HubSpot-Signature"))
}

func TestUnsignRemovesWhatSignAdds(t *testing.T) {
	t.Parallel()
	eachPreset(t, nil, func(t *testing.T, _ string, p *provider.Provider) {
		r := p.Sample(now())
		want := r.Header.Clone()
		p.Unsign(sign(t, p, r).Header)
		require.Equal(t, want, r.Header)
	})
	h := request("", "X-Gitea-Signature", "1", "X-Gogs-Signature", "1", "X-Hub-Signature", "1", "X-Hub-Signature-256", "1", "X-Gitea-Event", "push").Header
	preset(t, "gitea").Unsign(h)
	require.Equal(t, http.Header{"X-Gitea-Event": {"push"}}, h)
}

func TestSignKeepsGivenHeadersAndExplainsAnUnfitBody(t *testing.T) {
	t.Parallel()
	r := sign(t, preset(t, "github"), request("{}", "X-GitHub-Delivery", "mine"))
	require.Equal(t, "mine", r.Header.Get("X-GitHub-Delivery"))
	require.Equal(t, "application/json", r.Header.Get("Content-Type"))
	require.ErrorContains(t, preset(t, "paytr").Sign(request("{}"), now()), "form")

	gitlab := build(t, provider.Settings{Provider: "gitlab", Secrets: []string{secretFor("svix", secret)}})
	r = signedSample(t, gitlab)
	require.Empty(t, r.Header.Get("X-Gitlab-Token"))
	require.NoError(t, gitlab.Verify(r, now()))
}
