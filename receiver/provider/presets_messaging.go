package provider

import (
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const telegramToken = "X-Telegram-Bot-Api-Secret-Token"

// messagingPresets are chat, calls and mail. Where a provider states no tolerance and may not
// sign its retries afresh, the tolerance is longer than its retry period.
func messagingPresets() []preset {
	return []preset{
		{
			name: "slack", secretHint: "the Signing Secret under the app's Basic Information",
			schemes: []scheme{&signature{in: header("X-Slack-Signature"), prefix: "v0=", stampIn: header("X-Slack-Request-Timestamp"), signed: "v0:{timestamp}:{body}"}},
			// Commands and interactions, which are forms, have no ID.
			id: path("event_id"), digest: onlyIf{(*Request).isForm, wholeBody{}}, window: time.Hour,
			eventType: either{path("event.type"), path("type"), form("command")},
			// Slack would show a body to the user who typed a command.
			handshake: slackHandshake, reply: Reply{Status: http.StatusOK},
			sample: sample{body: `{"type":"event_callback","event_id":"Ev{id}","event_time":{seconds},"event":{"type":"app_mention","text":"hello"}}`},
		},
		{
			name: "twilio", secretHint: "the account's Auth Token in the Console", signsURL: true,
			schemes: []scheme{twilioScheme{&signature{in: header("X-Twilio-Signature"), encoding: asBase64, readKey: sha1Key(), messages: twilioMessages}}},
			digest:  computed(twilioDigest), window: 10 * time.Minute,
			eventType: either{form("EventType"), form("MessageStatus"), form("SmsStatus"), form("CallStatus")},
			reply:     Reply{http.StatusOK, "text/xml", []byte("<Response/>")},
			sample:    sample{body: "MessageSid=SM{id}&MessageStatus=delivered&From=%2B15005550006&To=%2B15005550009"},
		},
		{
			name: "zoom", secretHint: "the app's Secret Token under Features, Access",
			schemes:   []scheme{&signature{in: header("X-Zm-Signature"), prefix: "v0=", stampIn: header("X-Zm-Request-Timestamp"), signed: "v0:{timestamp}:{body}"}},
			tolerance: 2 * time.Hour,
			digest:    wholeBody{}, window: 4 * time.Hour, eventType: path("event"), handshake: zoomHandshake,
			sample: sample{body: `{"event":"meeting.started","event_ts":{millis},"payload":{"object":{"id":"{number}","topic":"An example"}}}`},
		},
		{
			name: "meta", secretHint: "the App Secret under App settings, Basic, with a text of your choice as verify_token",
			schemes: []scheme{hubSHA256()}, legacy: []scheme{hubSHA1()},
			digest: wholeBody{}, window: 7 * day, handshake: metaHandshake,
			eventType: dotted{path("object"), batch("entry").eventType(batch("changes").eventType(path("field")))},
			sample: sample{body: `{"object":"whatsapp_business_account","entry":[{"id":"1001","changes":[{"field":"messages",` +
				`"value":{"messages":[{"id":"wamid.{id}","timestamp":"{seconds}","type":"text","text":{"body":"hello"}}]}}]}]}`},
		},
		{
			name: "discord", secretHint: "the application's Public Key under General Information",
			schemes:   []scheme{&signature{in: header("X-Signature-Ed25519"), readKey: hexEd25519Key, stampIn: header("X-Signature-Timestamp"), signed: "{timestamp}{body}"}},
			tolerance: 15 * time.Minute,
			id:        path("id"), digest: wholeBody{}, window: 30 * time.Minute, eventType: path("event.type"),
			handshake: discordHandshake, reply: Reply{Status: http.StatusNoContent, ContentType: typeJSON},
			sample: sample{body: `{"version":1,"application_id":"1001","type":1,"event":{"type":"ENTITLEMENT_CREATE","timestamp":"{time}","data":{"id":"{number}"}}}`},
		},
		{
			name: "twitch", secretHint: "the secret that you gave in the subscription's transport",
			schemes: []scheme{&signature{
				in: header("Twitch-Eventsub-Message-Signature"), prefix: "sha256=", signed: "{header:Twitch-Eventsub-Message-Id}{timestamp}{body}",
				stampIn: header("Twitch-Eventsub-Message-Timestamp"), stampFormat: rfc3339,
			}},
			tolerance: 10 * time.Minute,
			id:        header("Twitch-Eventsub-Message-Id"), handshake: twitchHandshake,
			eventType: either{onlyIf{equals(twitchMessageType(), "revocation"), twitchMessageType()}, path("subscription.type")},
			sample: sample{headers{"Twitch-Eventsub-Message-Id": "{id}", "Twitch-Eventsub-Message-Type": "notification"},
				`{"subscription":{"type":"channel.follow","version":"2"},"event":{"user_id":"{number}","followed_at":"{time}"}}`},
		},
		{
			name: "telegram", secretHint: "the secret_token that you passed to setWebhook (not the bot's token)",
			schemes: []scheme{&credential{in: header(telegramToken)}},
			// Telegram would run a body as a call to its API.
			id: path("update_id"), eventType: computed(telegramType), reply: Reply{Status: http.StatusOK},
			sample: sample{body: `{"update_id":{number},"message":{"message_id":7,"date":{seconds},"chat":{"id":1001,"type":"private"},"text":"hello"}}`},
		},
		{
			name: "sendgrid", secretHint: "the verification key of the signed Event Webhook under Mail Settings",
			schemes: []scheme{&signature{
				in: header("X-Twilio-Email-Event-Webhook-Signature"), encoding: asBase64, readKey: derECDSAKey,
				stampIn: header("X-Twilio-Email-Event-Webhook-Timestamp"), signed: "{timestamp}{body}",
			}},
			tolerance: 25 * time.Hour,
			id:        wholeArray.id(path("sg_event_id")), eventType: wholeArray.eventType(path("event")),
			sample: sample{body: `[{"event":"delivered","email":"someone@example.com","sg_event_id":"{id}","timestamp":{seconds}}]`},
		},
		{
			name: "mailgun", secretHint: "the HTTP webhook signing key (not the API key)",
			schemes:   []scheme{mailgunJSON("signature"), mailgunJSON("parent-signature"), mailgunForm()},
			tolerance: 9 * time.Hour,
			// An event's ID is unique only within a day. Inbound routes, which are forms, have only their token.
			id:        either{composite{path("event-data.id"), path("event-data.timestamp")}, form("token")},
			eventType: either{path("event-data.event"), form("event")},
			sample: sample{body: `{"signature":{"timestamp":"{seconds}","token":"{id}"},` +
				`"event-data":{"id":"{id}","timestamp":{seconds}.25,"event":"delivered","recipient":"someone@example.com"}}`},
		},
	}
}

func mailgunJSON(name string) scheme {
	return &signature{
		in: path("signature." + name), stampIn: path("signature.timestamp"), signed: "{timestamp}{json:signature.token}",
		when: func(r *Request) bool { return enclosedJSON(r.Text()) != nil },
	}
}

func mailgunForm() scheme {
	return &signature{in: form("signature"), stampIn: form("timestamp"), signed: "{timestamp}{form:token}"}
}

// telegramType is the name of an update's one field besides its ID.
func telegramType(r *Request) string {
	for name := range gjson.ParseBytes(r.document()).ForEach {
		if name.Str != "update_id" {
			return strings.Clone(name.Str)
		}
	}
	return ""
}
