package provider_test

import (
	"crypto/sha1"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/receiver/provider"
)

// sameEvent reports whether a store would take b for a repeat of a.
func sameEvent(t *testing.T, p *provider.Provider, a, b *provider.Request) bool {
	t.Helper()
	x, y := identify(t, p, a), identify(t, p, b)
	return x.ID+x.Digest != "" && x.ID == y.ID && x.Digest == y.Digest
}

type pair struct {
	provider string
	a, b     *provider.Request
}

func bodies(name, a, b string) pair { return pair{name, request(a), request(b)} }

func adyenBody(fields string) string {
	return `{"notificationItems":[{"NotificationRequestItem":{"pspReference":"P1",` + fields + `}}]}`
}

func TestDifferentEventsThatShareAnObviousIDStayApart(t *testing.T) {
	t.Parallel()
	const iyzico = `{"iyziEventType":"THREE_DS_AUTH","paymentConversationId":"c",`
	for name, c := range map[string]pair{
		"stripe updates of one object": bodies("stripe", `{"id":"evt_1","type":"x.updated","data":{"object":{"id":"o"}}}`, `{"id":"evt_2","type":"x.updated","data":{"object":{"id":"o"}}}`),
		"openai body id":               {"openai", request(`{"id":"e"}`, "Webhook-Id", "1"), request(`{"id":"e"}`, "Webhook-Id", "2")},
		"shopify event id": {
			"shopify", request("{}", "X-Shopify-Event-Id", "e", "X-Shopify-Webhook-Id", "1"), request("{}", "X-Shopify-Event-Id", "e", "X-Shopify-Webhook-Id", "2"),
		},
		"shopify event id alone":         {"shopify", request("{}", "X-Shopify-Event-Id", "e"), request("{}", "X-Shopify-Event-Id", "e")},
		"twilio statuses of one message": bodies("twilio", "MessageSid=SM1&MessageStatus=sent", "MessageSid=SM1&MessageStatus=delivered"),
		"twilio equal key presses": {
			"twilio", request("CallSid=CA1&Digits=1", "I-Twilio-Idempotency-Token", "1"), request("CallSid=CA1&Digits=1", "I-Twilio-Idempotency-Token", "2"),
		},
		"gitlab event uuid":            {"gitlab", request("{}", "X-Gitlab-Event-UUID", "e"), request("{}", "X-Gitlab-Event-UUID", "e")},
		"linear subscription id":       bodies("linear", `{"webhookId":"w"}`, `{"webhookId":"w"}`),
		"bitbucket subscription id":    {"bitbucket", request("{}", "X-Hook-UUID", "h"), request("{}", "X-Hook-UUID", "h")},
		"meta statuses of one message": bodies("meta", `{"entry":[{"id":"a","status":"sent"}]}`, `{"entry":[{"id":"a","status":"read"}]}`),
		"sendgrid message id":          bodies("sendgrid", `[{"sg_message_id":"m","sg_event_id":"1"}]`, `[{"sg_message_id":"m","sg_event_id":"2"}]`),
		"sendgrid longer batch":        bodies("sendgrid", `[{"sg_event_id":"1"}]`, `[{"sg_event_id":"1"},{"sg_event_id":"2"}]`),
		"sendgrid item with no id":     bodies("sendgrid", `[{"sg_event_id":"1"},{"event":"a"}]`, `[{"sg_event_id":"1"},{"event":"b"}]`),
		"mailgun id on another day":    bodies("mailgun", `{"event-data":{"id":"e","timestamp":1.5}}`, `{"event-data":{"id":"e","timestamp":86401.5}}`),
		"hubspot event id":             bodies("hubspot", `[{"eventId":1,"objectId":1}]`, `[{"eventId":1,"objectId":2}]`),
		"adyen failure then success":   bodies("adyen", adyenBody(`"eventCode":"A","success":"false"`), adyenBody(`"eventCode":"A","success":"true"`)),
		"adyen reports of two accounts": bodies("adyen",
			adyenBody(`"eventCode":"R","success":"true","merchantAccountCode":"a"`), adyenBody(`"eventCode":"R","success":"true","merchantAccountCode":"b"`)),
		"lemonsqueezy resource id": bodies("lemonsqueezy", `{"data":{"id":"1","status":"paid"}}`, `{"data":{"id":"1","status":"refunded"}}`),
		"woocommerce within a second": {
			"woocommerce", request(`{"id":1}`, "X-WC-Webhook-Delivery-ID", "d"), request(`{"id":2}`, "X-WC-Webhook-Delivery-ID", "d"),
		},
		"woocommerce equal bodies": {
			"woocommerce", request(`{"id":1}`, "X-WC-Webhook-Delivery-ID", "1"), request(`{"id":1}`, "X-WC-Webhook-Delivery-ID", "2"),
		},
		"intercom pings": bodies("intercom", `{"id":null,"topic":"ping"}`, `{"id":null,"topic":"ping"}`),
		"zendesk ticket id in a trigger": {
			"zendesk", request(`{"id":"7"}`, "X-Zendesk-Webhook-Invocation-Id", "1"), request(`{"id":"7"}`, "X-Zendesk-Webhook-Invocation-Id", "2"),
		},
		"iyzico statuses of one payment": bodies("iyzico", iyzico+`"paymentId":1,"status":"INIT_THREEDS"}`, iyzico+`"paymentId":1,"status":"SUCCESS"}`),
		"iyzico long payment ids":        bodies("iyzico", iyzico+`"paymentId":9007199254740992,"status":"S"}`, iyzico+`"paymentId":9007199254740993,"status":"S"}`),
		"paytr failure then success":     bodies("paytr", "merchant_oid=1&status=failed", "merchant_oid=1&status=success"),
	} {
		require.False(t, sameEvent(t, preset(t, c.provider), c.a, c.b), name)
	}
}

func TestRetriesThatDifferAreOneEvent(t *testing.T) {
	t.Parallel()
	const iyzico = `{"iyziEventType":"API_AUTH","paymentId":1,"status":"SUCCESS","iyziReferenceCode":`
	for name, c := range map[string]pair{
		"stripe counter":      bodies("stripe", `{"id":"evt_1","pending_webhooks":2}`, `{"id":"evt_1","pending_webhooks":1}`),
		"paddle notification": bodies("paddle", `{"event_id":"e","notification_id":"1"}`, `{"event_id":"e","notification_id":"2"}`),
		"slack retry number":  {"slack", request(`{"event_id":"Ev1"}`, "X-Slack-Retry-Num", "1"), request(`{"event_id":"Ev1"}`)},
		"gitlab execution uuid": {
			"gitlab", request("{}", "Idempotency-Key", "k", "X-Gitlab-Webhook-UUID", "1"), request("{}", "Idempotency-Key", "k", "X-Gitlab-Webhook-UUID", "2"),
		},
		"linear sending time":     {"linear", request(`{"webhookTimestamp":1}`, "Linear-Delivery", "d"), request(`{"webhookTimestamp":2}`, "Linear-Delivery", "d")},
		"hubspot attempt number":  bodies("hubspot", `[{"eventId":1,"attemptNumber":0},{"eventId":2,"attemptNumber":0}]`, `[{"eventId":1,"attemptNumber":1},{"eventId":2,"attemptNumber":1}]`),
		"sendgrid order":          bodies("sendgrid", `[{"sg_event_id":"1"},{"sg_event_id":"2"}]`, `[{"sg_event_id":"2"},{"sg_event_id":"1"}]`),
		"mailgun token":           bodies("mailgun", `{"signature":{"token":"1"},"event-data":{"id":"e","timestamp":1.5}}`, `{"signature":{"token":"2"},"event-data":{"id":"e","timestamp":1.5}}`),
		"adyen date":              bodies("adyen", adyenBody(`"eventCode":"A","success":"true","eventDate":"1"`), adyenBody(`"eventCode":"A","success":"true","eventDate":"2"`)),
		"sentry request id":       {"sentry", request("{}", "Request-ID", "1"), request("{}", "Request-ID", "2")},
		"intercom attempts":       bodies("intercom", `{"id":"n","delivery_attempts":1}`, `{"id":"n","delivery_attempts":2}`),
		"iyzico unsigned code":    bodies("iyzico", iyzico+`"1"}`, iyzico+`"2"}`),
		"pagerduty unsigned id":   {"pagerduty", request(`{"event":{"id":"e"}}`, "X-Webhook-Id", "1"), request(`{"event":{"id":"e"}}`, "X-Webhook-Id", "2")},
		"github redelivered GUID": {"github", request("{}", "X-GitHub-Delivery", "g"), request("{}", "X-GitHub-Delivery", "g")},
	} {
		require.True(t, sameEvent(t, preset(t, c.provider), c.a, c.b), name)
	}
}

func TestGitHubHooksThatShareASourceCanBeToldApart(t *testing.T) {
	t.Parallel()
	s := settings("github")
	s.ID = []string{"header:X-GitHub-Delivery", "header:X-GitHub-Hook-ID"}
	require.False(t, sameEvent(t, build(t, s),
		request("{}", "X-GitHub-Delivery", "g", "X-GitHub-Hook-ID", "1"), request("{}", "X-GitHub-Delivery", "g", "X-GitHub-Hook-ID", "2")))
}

func TestURLsAreAcceptedInEachFormThatIsSigned(t *testing.T) {
	t.Parallel()
	for _, signed := range []string{publicURL + "?q=a+b", "https://hooks.example.com:443/hooks/source?q=a+b", publicURL + "?q=a%20b"} {
		r := request("Bb=3&B=2&A=1&B=1&B=1", "X-Twilio-Signature", b64(macWith(sha1.New, []byte(secret), signed+"A1B1B2Bb3")))
		r.Query = "q=a+b"
		require.NoError(t, preset(t, "twilio").Verify(r, now()), signed)
	}
	r := request("[]", "X-HubSpot-Request-Timestamp", "1800000000000", "X-HubSpot-Signature-v3", b64(mac(secret, "POST"+publicURL+"?to=a@b%20c[]1800000000000")))
	r.Query = "to=a%40b%20c"
	require.NoError(t, preset(t, "hubspot").Verify(r, now()))
}

func TestWooCommerceDecodesEntitiesInItsSecret(t *testing.T) {
	t.Parallel()
	p := build(t, provider.Settings{Provider: "woocommerce", Secrets: []string{"a&amp;b&lt;c"}})
	require.NoError(t, p.Verify(request("{}", "X-WC-Webhook-Signature", b64(mac("a&b<c", "{}"))), now()))
}

func TestIyzicoSubscriptions(t *testing.T) {
	t.Parallel()
	s := settings("iyzico")
	s.MerchantID = "33"
	p := build(t, s)
	const body = `{"iyziEventType":"subscription.order.failure","subscriptionReferenceCode":"s","orderReferenceCode":"o","customerReferenceCode":"c"}`
	for _, start := range []string{"33" + secret, secret + "33"} {
		require.NoError(t, p.Verify(request(body, "X-IYZ-SIGNATURE-V3", hexMAC(start+"subscription.order.failuresoc")), now()))
	}
	failure := identify(t, p, request(body))
	require.Empty(t, failure.ID, "tomorrow's failure is another event")
	require.NotEmpty(t, failure.Digest)
	require.Equal(t, "o:subscription.order.success", identify(t, p, edited(t, request(body), "failure", "success")).ID)
}

func TestTypes(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		provider, want string
		r              *provider.Request
	}{
		{"github", "push", request("{}", "X-GitHub-Event", "push")},
		{"github", "issues.opened", request("payload="+url.QueryEscape(`{"action":"opened"}`), "Content-Type", formType, "X-GitHub-Event", "issues")},
		{"slack", "app_mention", request(`{"type":"event_callback","event":{"type":"app_mention"}}`)},
		{"slack", "block_actions", request("payload=" + url.QueryEscape(`{"type":"block_actions"}`))},
		{"slack", "/deploy", request("command=%2Fdeploy")},
		{"svix", "ping", request(`{"event_type":"ping"}`)},
		{"shopify", "Product.update", request("{}", "Shopify-Topic", "Product", "Shopify-Action", "update")},
		{"telegram", "callback_query", request(`{"update_id":1,"callback_query":{}}`)},
		{"sendgrid", "open", request(`[{"event":"open"},{"event":"open"}]`)},
		{"sendgrid", "mixed", request(`[{"event":"open"},{"event":"bounce"}]`)},
		{"meta", "page.feed", request(`{"object":"page","entry":[{"changes":[{"field":"feed"}]}]}`)},
		{"twitch", "revocation", request(`{"subscription":{"type":"channel.follow"}}`, "Twitch-Eventsub-Message-Type", "revocation")},
		{"adyen", "merchant.created", request(`{"type":"merchant.created"}`)},
	} {
		require.Equal(t, c.want, identify(t, preset(t, c.provider), c.r).Type)
	}
}
