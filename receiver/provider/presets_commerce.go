package provider

import (
	"crypto/sha256"
	"slices"
	"strings"
	"time"
)

// commercePresets are shops, forms and customer desks.
func commercePresets() []preset {
	return []preset{
		{
			name: "shopify", secretHint: "the app's client secret, or the key under Settings, Notifications, Webhooks",
			schemes: []scheme{
				&signature{in: header("X-Shopify-Hmac-Sha256"), encoding: asBase64},
				&signature{in: header("Shopify-Hmac-Sha256"), encoding: asBase64},
			},
			// Not X-Shopify-Event-Id, which all the webhooks of one action share.
			id:        either{header("X-Shopify-Webhook-Id"), header("Shopify-Webhook-Id")},
			eventType: either{header("X-Shopify-Topic"), dotted{header("Shopify-Topic"), header("Shopify-Action")}},
			sample: sample{headers{"X-Shopify-Webhook-Id": "{id}", "X-Shopify-Topic": "orders/create", "X-Shopify-Shop-Domain": "example.myshopify.com"},
				`{"id":{number},"created_at":"{time}","total_price":"42.00","currency":"EUR"}`},
		},
		{
			name: "woocommerce", secretHint: "the webhook's Secret under Settings, Advanced, Webhooks",
			schemes: []scheme{&signature{in: header("X-Wc-Webhook-Signature"), encoding: asBase64, readKey: wooCommerceKey}},
			// The delivery ID alone is shared by all the events of one second.
			digest: hashed{composite{header("X-Wc-Webhook-Delivery-Id"), optional{header("X-Wc-Webhook-Topic")}, wholeBody{}}}, window: day,
			eventType: header("X-Wc-Webhook-Topic"), handshake: wooCommerceHandshake,
			sample: sample{headers{"X-Wc-Webhook-Delivery-Id": "{id}", "X-Wc-Webhook-Topic": "order.created"},
				`{"id":{number},"status":"processing","total":"42.00","currency":"EUR"}`},
		},
		{
			name: "hubspot", secretHint: "the app's client secret on its Auth tab", signsURL: true,
			schemes: []scheme{&signature{
				in: header("X-HubSpot-Signature-V3"), encoding: asBase64, messages: hubspotMessages,
				stampIn: header("X-HubSpot-Request-Timestamp"), stampFormat: unixMillis,
			}},
			legacy: []scheme{hubspotLegacy("v1", "{secret}{body}"), hubspotLegacy("v2", "{secret}{method}{url}{body}")},
			digest: either{hashed{wholeArray.id(computed(hubspotItem))}, wholeBody{}}, window: 25 * time.Hour,
			eventType: wholeArray.eventType(path("subscriptionType")),
			sample:    sample{body: `[{"eventId":{number},"subscriptionType":"contact.creation","objectId":1001,"occurredAt":{millis},"attemptNumber":0}]`},
		},
		{
			name: "typeform", secretHint: "the secret that you typed when editing the form's webhook",
			schemes: []scheme{&signature{in: header("Typeform-Signature"), prefix: "sha256=", encoding: asBase64}},
			id:      path("event_id"), eventType: path("event_type"),
			sample: sample{body: `{"event_id":"{id}","event_type":"form_response","form_response":{"form_id":"example","submitted_at":"{time}"}}`},
		},
		{
			name: "intercom", secretHint: "the app's client secret under Basic information in the Developer Hub",
			schemes: []scheme{hubSHA1()},
			id:      path("id"), eventType: path("topic"), handshake: intercomHandshake,
			sample: sample{body: `{"type":"notification_event","id":"notif_{id}","topic":"conversation.user.created","created_at":{seconds},"data":{"item":{"id":"1001"}}}`},
		},
		{
			name: "zendesk", secretHint: "the signing secret on the webhook's page in Admin Center",
			schemes: []scheme{&signature{
				in: header("X-Zendesk-Webhook-Signature"), encoding: asBase64, signed: "{timestamp}{body}",
				stampIn: header("X-Zendesk-Webhook-Signature-Timestamp"), stampFormat: rfc3339,
			}},
			tolerance: day,
			id:        either{onlyIf{isZendeskEvent, path("id")}, header("X-Zendesk-Webhook-Invocation-Id")}, eventType: path("type"),
			sample: sample{headers{"X-Zendesk-Webhook-Invocation-Id": "{id}"},
				`{"id":"{id}","type":"zen:event-type:ticket.created","time":"{time}","subject":"zen:ticket:1001"}`},
		},
	}
}

// wooCommerceKey also gives the secret with its HTML entities decoded, as WooCommerce uses it.
func wooCommerceKey(secret string) ([]key, error) {
	decoded := strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">", "&quot;", `"`, "&#039;", "'", "&#39;", "'").Replace(secret)
	var keys []key
	for _, text := range slices.Compact([]string{decoded, secret}) {
		keys = append(keys, newHMACKey(sha256.New, []byte(text)))
	}
	return keys, nil
}

// isZendeskEvent is false for a trigger, whose body its owner writes: an id there is likely a ticket's.
func isZendeskEvent(r *Request) bool {
	return strings.HasPrefix(path("type").read(r), "zen:event-type:")
}
