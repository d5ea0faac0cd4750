package provider

func paymentPresets() []preset {
	return []preset{
		{
			name: "stripe", secretHint: "the signing secret (whsec_...) on the endpoint's page under Webhooks",
			schemes: []scheme{&signature{in: header("Stripe-Signature"), stampPrefix: "t=", prefix: "v1=", separator: ",", signed: "{timestamp}.{body}"}},
			id:      path("id"), eventType: path("type"),
			sample: sample{body: `{"id":"evt_{id}","object":"event","type":"invoice.paid","created":{seconds},"livemode":false,` +
				`"data":{"object":{"id":"in_{number}","object":"invoice","customer":"cus_example","amount":4200,"currency":"eur"}}}`},
		},
	}
}

func commercePresets() []preset  { return nil }
func developerPresets() []preset { return nil }
func messagingPresets() []preset { return nil }

const gitlabToken, telegramToken = "X-Gitlab-Token", "X-Telegram-Bot-Api-Secret-Token"
