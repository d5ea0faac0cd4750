package provider_test

import (
	"net/http"
	"strconv"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"
	"github.com/stripe/stripe-go/v85/webhook"

	"github.com/hookonce/hookonce/receiver/provider"
)

func TestStripeAgreesWithItsSDK(t *testing.T) {
	t.Parallel()
	for want, body := range map[provider.Identity]string{
		{ID: "evt_1", Type: "invoice.paid"}:        `{"id":"evt_1","object":"event","type":"invoice.paid","created":1}`,
		{ID: "evt_2", Type: "v1.billing.meter.ok"}: `{"id":"evt_2","object":"v2.core.event","type":"v1.billing.meter.ok","created":"2024-09-17T06:20:52.246Z"}`,
	} {
		p, sent := preset(t, "stripe"), time.Now().Add(-time.Hour)
		signed := webhook.GenerateTestSignedPayload(&webhook.UnsignedPayload{Payload: []byte(body), Secret: secret, Timestamp: sent})
		r := request(body, "Stripe-Signature", signed.Header)
		require.NoError(t, p.Verify(r, sent))
		require.Equal(t, want, identify(t, p, r))

		require.Error(t, webhook.ValidatePayload(r.Body, r.Header.Get("Stripe-Signature"), secret))
		p.Resign(r, time.Now())
		require.NoError(t, webhook.ValidatePayload(r.Body, r.Header.Get("Stripe-Signature"), secret))
	}
}

func TestStandardWebhooksAgreesWithItsSDK(t *testing.T) {
	t.Parallel()
	p, sent := preset(t, "standard-webhooks"), time.Now().Add(-time.Hour)
	sdk := must(standardwebhooks.NewWebhook(secretFor("standard-webhooks", secret)))
	r := request("{}", "Webhook-Id", "m1", "Webhook-Timestamp", strconv.FormatInt(sent.Unix(), 10), "Webhook-Signature", must(sdk.Sign("m1", sent, []byte("{}"))))
	require.NoError(t, p.Verify(r, sent))

	require.Error(t, sdk.Verify(r.Body, r.Header))
	p.Resign(r, time.Now())
	require.NoError(t, sdk.Verify(r.Body, r.Header))
}

func TestSignerPassesTheSDKUnderEachSecret(t *testing.T) {
	t.Parallel()
	secrets := []string{secretFor("svix", "old"), secretFor("svix", "new")}
	signer, err := provider.NewSigner(secrets)
	require.NoError(t, err)
	h := http.Header{}
	signer.Sign(h, "key_1", time.Now(), []byte("body"))
	require.Equal(t, "key_1", h.Get("Webhook-Id"))
	for _, s := range secrets {
		require.NoError(t, must(standardwebhooks.NewWebhook(s)).Verify([]byte("body"), h))
	}
	for _, bad := range [][]string{nil, {"plain text"}, {"whsec_"}, {"whsec_not base64"}} {
		_, err := provider.NewSigner(bad)
		require.ErrorContains(t, err, "whsec_ followed by base64")
	}
}
