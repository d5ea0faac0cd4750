package provider_test

import (
	"crypto/sha1"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/receiver/provider"
)

func TestFieldSchemesRefuseAChangeToAnySignedByte(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ provider, layout, values string }{
		{"adyen", `{"notificationItems":[{"NotificationRequestItem":{"pspReference":"%s"}},{"NotificationRequestItem":{"pspReference":"%s","originalReference":"%s",` +
			`"merchantAccountCode":"%s","merchantReference":"%s","amount":{"value":%s,"currency":"%s"},"eventCode":"%s","success":"%s"}}]}`,
			"PSP-0 PSP-1 PSP-2 Shop order:7 4200 EUR REFUND true"},
		{"iyzico", `{"iyziEventType":"%s","paymentId":%s,"paymentConversationId":"%s","status":"%s"}`, "API_AUTH 9007199254740993 conv-1 SUCCESS"},
		{"iyzico", `{"iyziEventType":"%s","iyziPaymentId":%s,"token":"%s","paymentConversationId":"%s","status":"%s"}`, "FORM 2244 tok-1 conv-1 SUCCESS"},
		{"iyzico", `{"merchantId":%s,"iyziEventType":"%s","subscriptionReferenceCode":"%s","orderReferenceCode":"%s","customerReferenceCode":"%s"}`, "3355 PAID sub-1 ord-1 cus-1"},
		{"paytr", "merchant_oid=%s&status=%s&total_amount=%s", "order7 success 4200"},
		{"mailgun", `{"signature":{"timestamp":"%s","token":"%s"}}`, "1800000000 tok-1"},
	} {
		p, body := preset(t, c.provider), c.layout
		for value := range strings.FieldsSeq(c.values) {
			body = strings.Replace(body, "%s", value, 1)
		}
		r := sign(t, p, request(body))
		require.NoError(t, p.Verify(r, now()), body)
		for value := range strings.FieldsSeq(c.values) {
			for i := range len(value) {
				require.Equal(t, provider.Mismatch, cause(p.Verify(edited(t, r, value, flip(value, i)), now())), "%s byte %d", value, i)
			}
		}
	}
}

func TestASecondCopyOfASignedFieldIsRefused(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ provider, old, replacement string }{
		{"paytr", "&currency=TL", "&status=failed"},
		{"iyzico", `"iyziReferenceCode"`, `"status":"FAILURE","iyziReferenceCode"`},
		{"iyzico", `"iyziReferenceCode"`, `"STATUS":"FAILURE","iyziReferenceCode"`},
		{"iyzico", `"iyziReferenceCode"`, `"x":1}{"iyziReferenceCode"`},
		{"adyen", `"eventDate"`, `"succ\u0065ss":"false","eventDate"`},
		{"adyen", `"eventDate"`, `"amount":{"value":1},"eventDate"`},
		{"adyen", `"eventDate"`, `"originalReference":["P9"],"eventDate"`},
		{"adyen", `}}]`, `}}],"notificationItems":[]`},
	} {
		p := preset(t, c.provider)
		require.Equal(t, provider.Malformed, cause(p.Verify(edited(t, signedSample(t, p), c.old, c.replacement), now())), c.replacement)
	}
}

func TestForgeriesThatLenientCheckersLetInAreRefused(t *testing.T) {
	t.Parallel()
	sample := func(name string) *provider.Request { return signedSample(t, preset(t, name)) }
	with := func(r *provider.Request, name, value string) *provider.Request {
		r.Header.Set(name, value)
		return r
	}
	twilioJSON := sign(t, preset(t, "twilio"), request(`{"a":1}`))
	require.NoError(t, preset(t, "twilio").Verify(twilioJSON, now()))
	urlOnly := b64(macWith(sha1.New, []byte(secret), publicURL))
	const date, zendeskTestSecret = "2027-01-15T08:00:00Z", "dGhpc19zZWNyZXRfaXNfZm9yX3Rlc3Rpbmdfb25seQ=="
	zendesk := func(key, message string) *provider.Request {
		return request("{}", "X-Zendesk-Webhook-Signature-Timestamp", date, "X-Zendesk-Webhook-Signature", b64(mac(key, message)))
	}

	for name, c := range map[string]struct {
		provider string
		r        *provider.Request
	}{
		"stripe v0":                       {"stripe", request("{}", "Stripe-Signature", "t=1800000000,v0="+hexMAC("1800000000.{}"))},
		"square empty body":               {"square", request("", "X-Square-Hmacsha256-Signature", "AAAA")},
		"svix with an unsigned other ID":  {"svix", with(sample("svix"), "Webhook-Id", "another")},
		"twilio JSON with no hash":        {"twilio", request(`{"a":1}`, "X-Twilio-Signature", urlOnly)},
		"twilio JSON with the wrong hash": {"twilio", edited(t, twilioJSON, "1", "2")},
		"twilio unreadable field":         {"twilio", edited(t, sample("twilio"), "&To", "&%zz=1&To")},
		"adyen empty list":                {"adyen", request(`{"notificationItems":[]}`)},
		"adyen unsigned second item":      {"adyen", edited(t, sample("adyen"), "}}]", `}},{"NotificationRequestItem":{"pspReference":"1"}}]`)},
		"adyen items under a junk header": {"adyen", with(sample("adyen"), "HmacSignature", "AAAA")},
		"gitea payload inside other JSON": {"gitea", request(`{"x":"&payload=%7B%7D&"} `+"\x00", "X-Gitea-Signature", hexMAC("{}"))},
		"gitea second payload":            {"gitea", request("payload=%7B%7D&payload=1", "X-Gitea-Signature", hexMAC("{}"))},
		"mailgun time moved into token":   {"mailgun", request(`{"signature":{"token":"1tok","signature":"` + hexMAC("1tok") + `"}}`)},
		"zendesk published test secret":   {"zendesk", zendesk(zendeskTestSecret, date+"{}")},
		"zendesk body before time":        {"zendesk", zendesk(secret, "{}"+date)},
		"github SHA-1 alone":              {"github", sample("intercom")},
	} {
		require.Error(t, preset(t, c.provider).Verify(c.r, now()), name)
	}
}
