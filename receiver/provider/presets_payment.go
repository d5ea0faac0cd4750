package provider

import "time"

func paymentPresets() []preset {
	return []preset{
		{
			name: "stripe", secretHint: "the signing secret (whsec_...) on the endpoint's page under Webhooks",
			schemes: []scheme{&signature{in: header("Stripe-Signature"), stampPrefix: "t=", prefix: "v1=", separator: ",", signed: "{timestamp}.{body}"}},
			id:      path("id"), eventType: path("type"),
			sample: sample{body: `{"id":"evt_{id}","object":"event","type":"invoice.paid","created":{seconds},"livemode":false,` +
				`"data":{"object":{"id":"in_{number}","object":"invoice","customer":"cus_example","amount":4200,"currency":"eur"}}}`},
		},
		{
			name: "paddle", secretHint: "the notification destination's secret key (pdl_ntfset_...)",
			// Paddle's Go library refuses a header with two signatures.
			schemes: []scheme{&signature{in: header("Paddle-Signature"), stampPrefix: "ts=", prefix: "h1=", separator: ";", sendsOne: true, signed: "{timestamp}:{body}"}},
			id:      path("event_id"), eventType: path("event_type"),
			sample: sample{body: `{"event_id":"evt_{id}","event_type":"transaction.completed","occurred_at":"{time}","data":{"id":"txn_{number}","status":"completed"}}`},
		},
		{
			name: "square", secretHint: "the webhook subscription's signature key in the Developer Console", signsURL: true,
			schemes: []scheme{&signature{in: header("X-Square-Hmacsha256-Signature"), encoding: asBase64, signed: "{url}{body}"}},
			legacy:  []scheme{&signature{in: header("X-Square-Signature"), encoding: asBase64, readKey: sha1Key(), signed: "{url}{body}"}},
			id:      path("event_id"), eventType: path("type"),
			sample: sample{body: `{"event_id":"{id}","type":"payment.created","created_at":"{time}","data":{"type":"payment","id":"{number}"}}`},
		},
		{
			name: "adyen", secretHint: "the hexadecimal HMAC key under the webhook's Security settings in the Customer Area",
			schemes: adyenSchemes(),
			id:      adyenID(), digest: onlyIf{adyenHeader().present, wholeBody{}}, window: 30 * day,
			eventType: either{adyenBatch.eventType(path(adyenItem + "eventCode")), path("type")},
			reply:     textReply("[accepted]"),
			sample: sample{body: `{"live":"false","notificationItems":[{"NotificationRequestItem":{"pspReference":"{number}","merchantAccountCode":"ExampleShop",` +
				`"merchantReference":"order-1001","amount":{"value":4200,"currency":"EUR"},"eventCode":"AUTHORISATION","success":"true","eventDate":"{time}"}}]}`},
		},
		{
			name: "razorpay", secretHint: "the secret that you typed when adding the webhook (not the API key secret)",
			schemes: []scheme{&signature{in: header("X-Razorpay-Signature")}},
			id:      header("X-Razorpay-Event-Id"), eventType: path("event"),
			sample: sample{headers{"X-Razorpay-Event-Id": "{id}"},
				`{"entity":"event","event":"payment.captured","created_at":{seconds},"payload":{"payment":{"entity":{"id":"pay_{number}","amount":4200}}}}`},
		},
		{
			name: "lemonsqueezy", secretHint: "the signing secret that you typed under Settings, Webhooks",
			schemes: []scheme{&signature{in: header("X-Signature")}},
			digest:  wholeBody{}, window: 10 * time.Minute, eventType: path("meta.event_name"),
			sample: sample{headers{"X-Event-Name": "order_created"},
				`{"meta":{"event_name":"order_created"},"data":{"type":"orders","id":"{number}","attributes":{"total":4200,"updated_at":"{time}"}}}`},
		},
		iyzicoPreset(),
		{
			name: "paytr", secretHint: "the merchant_key in the merchant panel, with its merchant_salt as salt", needs: []string{"salt"},
			schemes: []scheme{&signature{in: form("hash"), encoding: asBase64, signed: "{form:merchant_oid}{salt}{form:status}{form:total_amount}"}},
			id:      composite{form("merchant_oid"), form("status")}, eventType: form("status"),
			reply:  textReply("OK"),
			sample: sample{body: "merchant_oid={id}&status=success&total_amount=4200&payment_type=card&currency=TL&test_mode=1"},
		},
	}
}

// iyzicoPreset has three formats, told apart by their fields.
func iyzicoPreset() preset {
	kind, status, conversation := path("iyziEventType"), path("status"), optional{path("paymentConversationId")}
	subscription := path("subscriptionReferenceCode").present
	hosted := func(r *Request) bool { return !subscription(r) && path("token").present(r) }
	direct := func(r *Request) bool { return !subscription(r) && !hosted(r) }
	format := func(when func(*Request) bool, signed string) scheme {
		return &signature{in: header("X-Iyz-Signature-V3"), when: when, signed: signed}
	}
	// An order is paid once, but charging it can fail again and again with the same fields.
	order := composite{path("orderReferenceCode"), kind}
	failed := equals(kind, "subscription.order.failure")
	return preset{
		name: "iyzico", secretHint: "the secret key in the merchant panel's settings, with merchant_id for subscriptions",
		build: func(p *preset, s Settings) error {
			const references = "{json:iyziEventType}{json:subscriptionReferenceCode}{json:orderReferenceCode}{json:customerReferenceCode}"
			merchant := "{merchant_id}"
			if s.MerchantID == "" {
				merchant = "{json:merchantId}"
			}
			// iyzico's prose and its sample code disagree on the order, so both are accepted.
			// Resign leaves the last, the sample code's, which handlers have copied.
			p.schemes = append(p.schemes, format(subscription, "{secret}"+merchant+references), format(subscription, merchant+"{secret}"+references))
			return nil
		},
		schemes: []scheme{
			format(direct, "{secret}{json:iyziEventType}{json:paymentId}{json:paymentConversationId}{json:status}"),
			format(hosted, "{secret}{json:iyziEventType}{json:iyziPaymentId}{json:token}{json:paymentConversationId}{json:status}"),
		},
		id: either{
			onlyIf{direct, composite{path("paymentId"), kind, status, conversation}},
			onlyIf{hosted, composite{optional{path("iyziPaymentId")}, kind, status, conversation, path("token")}},
			onlyIf{func(r *Request) bool { return subscription(r) && !failed(r) }, order},
		},
		digest: onlyIf{failed, hashed{order}}, window: time.Hour,
		eventType: dotted{kind, status},
		sample: sample{body: `{"iyziEventType":"API_AUTH","paymentId":{number},"paymentConversationId":"order-1001","status":"SUCCESS",` +
			`"iyziReferenceCode":"{id}","iyziEventTime":{millis}}`},
	}
}
