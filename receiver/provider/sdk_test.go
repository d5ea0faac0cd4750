package provider_test

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/x509"
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	paddle "github.com/PaddleHQ/paddle-go-sdk/v4"
	"github.com/sendgrid/sendgrid-go/helpers/eventwebhook"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"
	"github.com/stripe/stripe-go/v85/webhook"
	twilio "github.com/twilio/twilio-go/client"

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

func TestPaddleSDKAcceptsADeliveryWhileSecretsRotate(t *testing.T) {
	t.Parallel()
	p := build(t, provider.Settings{Provider: "paddle", Secrets: []string{secret, "the-previous-secret"}})
	r := signedSample(t, p)
	p.Resign(r, time.Now())
	delivery := httptest.NewRequest(http.MethodPost, targetURL, bytes.NewReader(r.Body))
	delivery.Header = r.Header
	ok, err := paddle.NewWebhookVerifier(secret, paddle.VerifierWithTimestampTolerance(time.Minute)).Verify(delivery)
	require.NoError(t, err)
	require.True(t, ok)
}

func TestTwilioSDKAcceptsADeliveryAtTheTargetsURL(t *testing.T) {
	t.Parallel()
	p, sdk := preset(t, "twilio"), twilio.NewRequestValidator(secret)
	for _, body := range []string{"MessageSid=SM1&Body=caf%C3%A9+ok&From=%2B15005550006", `{"sid":"SM1"}`} {
		r := sign(t, p, request(body))
		r.URL, r.Query = targetURL, strings.TrimPrefix(r.Query+"&tenant=7", "&")
		require.False(t, sdk.ValidateBody(r.URL+"?"+r.Query, r.Body, r.Header.Get("X-Twilio-Signature")))
		p.Resign(r, now())
		require.True(t, sdk.ValidateBody(r.URL+"?"+r.Query, r.Body, r.Header.Get("X-Twilio-Signature")), body)
	}
}

func TestSendGridAgreesWithItsSDK(t *testing.T) {
	t.Parallel()
	private, ok := must(x509.ParsePKCS8PrivateKey(must(base64.StdEncoding.DecodeString(secretFor("sendgrid", secret))))).(*ecdsa.PrivateKey)
	require.True(t, ok)
	public := b64(must(x509.MarshalPKIXPublicKey(&private.PublicKey)))
	r := signedSample(t, preset(t, "sendgrid"))
	require.True(t, must(eventwebhook.VerifySignature(must(eventwebhook.ConvertPublicKeyBase64ToECDSA(public)), r.Body,
		r.Header.Get(eventwebhook.VerificationHTTPHeader), r.Header.Get(eventwebhook.TimestampHTTPHeader))))

	for _, key := range []string{public, "-----BEGIN PUBLIC KEY-----\r\n" + public + "\r\n-----END PUBLIC KEY-----\r\n"} {
		p := build(t, provider.Settings{Provider: "sendgrid", Secrets: []string{key}})
		require.NoError(t, p.Verify(r, now()))
		require.ErrorContains(t, p.Sign(p.Sample(now()), now()), "public key")
	}
}
