package receiver_test

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/receiver"
	"github.com/hookonce/hookonce/receiver/provider"
)

// presetSource is the least that a provider needs, with a secret made from a phrase.
func presetSource(t *testing.T, name, phrase string) string {
	seed := sha256.Sum256([]byte(phrase))
	switch name {
	case "standard-webhooks", "svix", "openai", "clerk", "resend":
		phrase = "whsec_" + base64.StdEncoding.EncodeToString(seed[:])
	case "adyen":
		phrase = hex.EncodeToString(seed[:])
	case "discord":
		phrase = hex.EncodeToString(ed25519.NewKeyFromSeed(seed[:]))
	case "sendgrid":
		key, err := ecdsa.ParseRawPrivateKey(elliptic.P256(), seed[:])
		require.NoError(t, err)
		der, err := x509.MarshalPKCS8PrivateKey(key)
		require.NoError(t, err)
		phrase = base64.StdEncoding.EncodeToString(der)
	case "basic":
		phrase = "user:" + phrase
	}
	source := "provider: " + name
	info, _ := provider.Describe(name)
	if info.SecretHint != "" {
		source += fmt.Sprintf(", secret: %q", phrase)
	}
	for _, key := range info.Needs {
		source += ", " + key + ": " + map[string]string{"id": "json:event.id", "hmac": "{header: X-Signature}", "token": "{header: X-Token}", "salt": "a-pinch-of-salt"}[key]
	}
	return source
}

func (r *rig) sample() *provider.Request {
	request := r.provider().Sample(time.Now())
	request.URL = r.config.Load().Sources["in"].URL
	return r.signAt(request, time.Now())
}

func TestEveryPresetIsAcceptedDedupedAndRecoverableFromAWrongSecret(t *testing.T) {
	t.Parallel()
	for _, name := range provider.Names() {
		t.Run(name, func(t *testing.T) {
			right := presetSource(t, name, secret)
			r := start(t, right)
			request := r.sample()
			first, again := r.post(request), r.post(request)
			require.Equal(t, 2, first.status/100, first.body)
			assert.Equal(t, answer{status: first.status, body: first.body}, answer{status: again.status, body: again.body})
			assert.Equal(t, []bool{false, true}, []bool{first.replayed(), again.replayed()})
			assert.Equal(t, request.Body, r.payload(r.events(1)[0].ID).Body)
			if name == "none" {
				return
			}

			second := r.sample()
			r.configure(presetSource(t, name, "quite-another-secret"), "")
			requireProblem(t, http.StatusUnauthorized, r.post(second))
			assert.Equal(t, receiver.Reverified{Checked: 1, StillRefused: 1}, r.reverify())
			r.requireNowhere(secret)
			r.configure(right, "")
			assert.Equal(t, receiver.Reverified{Checked: 1, Admitted: 1}, r.reverify())
			assert.True(t, r.post(second).replayed())
			r.events(2)
			r.requireNowhere(secret)
			r.requireNowhere("Hookonce-Credential-Digest")
		})
	}
}

func TestHandshakesAreAnsweredAndNotStored(t *testing.T) {
	r := start(t, "provider: slack, secret: "+secret)
	const challenge = `{"type":"url_verification","challenge":"abc"}`
	assert.JSONEq(t, `{"challenge":"abc"}`, r.accepts(r.signed(challenge)).body)
	requireProblem(t, http.StatusUnauthorized, r.post(unsigned(challenge)))

	r.configure("provider: meta, verify_token: open-sesame, secret: "+secret, "")
	subscribe := &provider.Request{Method: http.MethodGet, Query: "hub.mode=subscribe&hub.challenge=42&hub.verify_token=open-sesame"}
	assert.Equal(t, "42", r.accepts(subscribe).body)
	subscribe.Query += "-not"
	assert.NotEqual(t, http.StatusOK, r.post(subscribe).status)

	r.configure(presetSource(t, "woocommerce", secret), "")
	r.accepts(unsigned("webhook_id=7"))
	r.configure(presetSource(t, "intercom", secret), "")
	r.accepts(&provider.Request{Method: http.MethodHead})
	r.configure(presetSource(t, "discord", secret), "")
	assert.JSONEq(t, `{"type":1}`, r.accepts(r.signed(`{"type":1}`)).body)
	r.events(0)
}
