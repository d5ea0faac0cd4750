package provider_test

import (
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/receiver/provider"
)

func macWith(h func() hash.Hash, key []byte, message string) []byte {
	m := hmac.New(h, key)
	m.Write([]byte(message))
	return m.Sum(nil)
}

// Each request here is signed by the test, from the provider's description of its scheme.
func TestPresetsAcceptRequestsSignedAsTheirProvidersDescribe(t *testing.T) {
	t.Parallel()
	const (
		body, stamp, date = `{"id":"e1"}`, "1800000000", "2027-01-15T08:00:00.123456789Z"
		linear            = `{"webhookTimestamp":1800000000000}`
	)
	sum, sum64 := hexMAC(body), b64(mac(secret, body))
	sum1 := hex.EncodeToString(macWith(sha1.New, []byte(secret), body))
	seed := sha256.Sum256([]byte(secret))
	standard := "v1," + b64(mac(string(seed[:]), "m1."+stamp+"."+body))
	gitlab := "v1," + b64(mac(secret, "m1."+stamp+"."+body))
	discord := hex.EncodeToString(ed25519.Sign(ed25519.NewKeyFromSeed(seed[:]), []byte(stamp+body)))
	mailgun := hexMAC(stamp + "tok")
	part := func(name, value string) string {
		return "--b\r\nContent-Disposition: form-data; name=\"" + name + "\"\r\n\r\n" + value + "\r\n"
	}

	for name, r := range map[string]*provider.Request{
		"stripe among others": request(body, "Stripe-Signature", "t="+stamp+",v1=zz,v1="+sum+",v1="+hexMAC(stamp+"."+body)+",v0=00"),
		"paddle":              request(body, "Paddle-Signature", "ts="+stamp+";h1="+sum+";h1="+hexMAC(stamp+":"+body)),
		"square":              request(body, "X-Square-Hmacsha256-Signature", b64(mac(secret, publicURL+body))),
		"adyen header":        request(body, "HmacSignature", b64(mac(string(seed[:]), body))),
		"razorpay":            request(body, "X-Razorpay-Signature", sum),
		"lemonsqueezy":        request(body, "X-Signature", sum),
		"paytr":               request("merchant_oid=o1&status=success&total_amount=100&hash=" + url.QueryEscape(b64(mac(secret, "o1a-pinch-of-saltsuccess100")))),
		"shopify":             request(body, "X-Shopify-Hmac-Sha256", sum64),
		"shopify events":      request(body, "Shopify-Hmac-Sha256", sum64),
		"woocommerce":         request(body, "X-WC-Webhook-Signature", sum64),
		"hubspot":             request(body, "X-HubSpot-Request-Timestamp", stamp+"000", "X-HubSpot-Signature-v3", b64(mac(secret, "POST"+publicURL+body+stamp+"000"))),
		"typeform":            request(body, "Typeform-Signature", "sha256="+sum64),
		"intercom":            request(body, "X-Hub-Signature", "sha1="+sum1),
		"zendesk":             request(body, "X-Zendesk-Webhook-Signature-Timestamp", date, "X-Zendesk-Webhook-Signature", b64(mac(secret, date+body))),
		"github":              request(body, "X-Hub-Signature-256", "sha256="+sum),
		"gitlab token":        request(body, "X-Gitlab-Token", secret),
		"gitlab signed":       request(body, "Webhook-Id", "m1", "Webhook-Timestamp", stamp, "Webhook-Signature", gitlab),
		"bitbucket":           request(body, "X-Hub-Signature", "sha256="+sum),
		"gitea":               request(body, "X-Gitea-Signature", sum),
		"gitea form":          request("payload="+url.QueryEscape(body), "Content-Type", formType, "X-Gitea-Signature", sum),
		"linear":              request(linear, "Linear-Signature", hexMAC(linear)),
		"linear untimed":      request(body, "Linear-Signature", sum),
		"pagerduty":           request(body, "X-PagerDuty-Signature", "v1=00, v1="+sum),
		"sentry":              request(body, "Sentry-Hook-Signature", sum),
		"sentry empty":        request("", "Sentry-App-Signature", hexMAC("")),
		"vercel":              request(body, "X-Vercel-Signature", sum1),
		"slack":               request(body, "X-Slack-Request-Timestamp", stamp, "X-Slack-Signature", "v0="+hexMAC("v0:"+stamp+":"+body)),
		"zoom":                request(body, "X-Zm-Request-Timestamp", stamp, "X-Zm-Signature", "v0="+hexMAC("v0:"+stamp+":"+body)),
		"zoom milliseconds":   request(body, "X-Zm-Request-Timestamp", stamp+"000", "X-Zm-Signature", "v0="+hexMAC("v0:"+stamp+"000:"+body)),
		"meta":                request(body, "X-Hub-Signature-256", "sha256="+sum),
		"discord":             request(body, "X-Signature-Timestamp", stamp, "X-Signature-Ed25519", discord),
		"telegram":            request(body, "X-Telegram-Bot-Api-Secret-Token", secret),
		"twitch": request(body, "Twitch-Eventsub-Message-Id", "m1", "Twitch-Eventsub-Message-Timestamp", date,
			"Twitch-Eventsub-Message-Signature", "sha256="+hexMAC("m1"+date+body)),
		"mailgun":            request(`{"signature":{"timestamp":"` + stamp + `","token":"tok","signature":"` + mailgun + `"}}`),
		"mailgun subaccount": request(`{"signature":{"timestamp":"` + stamp + `","token":"tok","signature":"00","parent-signature":"` + mailgun + `"}}`),
		"mailgun form":       request("timestamp="+stamp+"&token=tok&signature="+mailgun, "Content-Type", formType),
		"mailgun multipart": request(part("timestamp", stamp)+part("token", "tok")+part("signature", mailgun)+"--b--\r\n",
			"Content-Type", "multipart/form-data; boundary=b"),
		"openai":                    request(body, "Webhook-Id", "m1", "Webhook-Timestamp", stamp, "Webhook-Signature", "v2,AAAA "+standard),
		"standard-webhooks as svix": request(body, "Svix-Id", "m1", "Svix-Timestamp", stamp, "Svix-Signature", standard),
		"basic":                     request(body, "Authorization", "basic "+b64([]byte("user:"+secret))),
		"token":                     request(body, "X-Token", secret),
		"idempotency-key":           request(body, "Authorization", "bearer "+secret),
		"none":                      request(body),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			require.NoError(t, preset(t, strings.Fields(name)[0]).Verify(r, now()))
		})
	}
}

func TestGenericHMACFollowsItsSettings(t *testing.T) {
	t.Parallel()
	s := settings("hmac")
	s.HMAC = &provider.HMACSettings{
		Header: "x-sig", Algorithm: "SHA-512", Encoding: "Base64URL", Prefix: "v2=",
		TimestampHeader: "x-time", Signed: "{method} {url}|{header:X-Nonce}|{timestamp}|{body}",
	}
	p := build(t, s)
	require.True(t, p.SignsURL())
	sum := macWith(sha512.New, []byte(secret), "POST "+publicURL+"?a=1|n1|1800000000000|\x00\xff")
	r := request("\x00\xff", "X-Nonce", "n1", "X-Time", "1800000000000", "X-Sig", "v2="+base64.URLEncoding.EncodeToString(sum))
	r.Query = "a=1"
	require.NoError(t, p.Verify(r, now()))

	p.Resign(r, now().AddDate(0, 0, 1))
	require.Equal(t, "1800086400000", r.Header.Get("X-Time"), "the sender's unit is kept")
	require.Equal(t, provider.Stale, cause(p.Verify(r, now())))
}

func TestPublicKeysVerifyWhatPrivateKeysSign(t *testing.T) {
	t.Parallel()
	seed := sha256.Sum256([]byte(secret))
	private := ed25519.NewKeyFromSeed(seed[:])
	for name, pair := range map[string][2]string{
		"discord": {hex.EncodeToString(private), hex.EncodeToString(private[32:])},
		"svix":    {"whsk_" + b64(private), "whpk_" + b64(private[32:])},
	} {
		public := build(t, provider.Settings{Provider: name, Secrets: pair[1:]})
		r := signedSample(t, build(t, provider.Settings{Provider: name, Secrets: pair[:1]}))
		require.NoError(t, public.Verify(r, now()))
		require.Error(t, public.Verify(edited(t, r, "}", " }"), now()))
		require.ErrorContains(t, public.Sign(public.Sample(now()), now()), "public key")

		before := r.Header.Clone()
		public.Resign(r, now().AddDate(0, 0, 1))
		require.Equal(t, before, r.Header)
	}
}

func TestStandardSecretWithoutPrefixIsTriedDecodedAndAsText(t *testing.T) {
	t.Parallel()
	text := b64([]byte("twenty-four-bytes-of-key"))
	p := build(t, provider.Settings{Provider: "openai", Secrets: []string{text}})
	for _, key := range []string{text, "twenty-four-bytes-of-key"} {
		r := request("{}", "Webhook-Id", "m1", "Webhook-Timestamp", "1800000000", "Webhook-Signature", "v1,"+b64(mac(key, "m1.1800000000.{}")))
		require.NoError(t, p.Verify(r, now()))
	}
}

func TestOneRightSignatureAmongThousandsIsFound(t *testing.T) {
	t.Parallel()
	p := preset(t, "stripe")
	r := signedSample(t, p)
	r.Header.Set("Stripe-Signature", strings.Repeat("v1="+hexMAC("")+",", 5000)+r.Header.Get("Stripe-Signature"))
	require.NoError(t, p.Verify(r, now()))
}
