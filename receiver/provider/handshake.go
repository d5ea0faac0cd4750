package provider

import (
	"bytes"
	"crypto/sha256"
	"net/http"
	"time"
)

// handshake answers a provider's check of the endpoint, and returns false for any other request.
type handshake func(p *Provider, r *Request, now time.Time) (Reply, bool)

func slackHandshake(p *Provider, r *Request, now time.Time) (Reply, bool) {
	if form("ssl_check").read(r) == "1" {
		return Reply{Status: http.StatusOK}, true
	}
	if path("type").read(r) != "url_verification" || p.refusal(r, now) != nil {
		return Reply{}, false
	}
	return jsonReply(`{"challenge":` + jsonString(path("challenge").read(r)) + `}`), true
}

// zoomHandshake signs a text of the caller's choice, so answering a stranger would hand out
// valid signatures. It answers with the secret that the request was signed with.
func zoomHandshake(p *Provider, r *Request, now time.Time) (Reply, bool) {
	if path("event").read(r) != "endpoint.url_validation" || p.refusal(r, now) != nil {
		return Reply{}, false
	}
	token := path("payload.plainToken").read(r)
	for _, secret := range p.settings.Secrets {
		if p.passesWith([]string{secret}, r, now) {
			proof := newHMACKey(sha256.New, []byte(secret)).sum(message{[]byte(token)})
			return jsonReply(`{"plainToken":` + jsonString(token) + `,"encryptedToken":"` + asHex.encode(proof) + `"}`), true
		}
	}
	return Reply{}, false
}

func metaHandshake(p *Provider, r *Request, _ time.Time) (Reply, bool) {
	token := p.settings.VerifyToken
	if r.Method != http.MethodGet || query("hub.mode").read(r) != "subscribe" || token == "" || !sameSecret(query("hub.verify_token").read(r), token) {
		return Reply{}, false
	}
	return textReply(query("hub.challenge").read(r)), true
}

// discordHandshake serves two products: type 1 is a ping among interactions, but a real event
// among webhook events, whose ping is type 0.
func discordHandshake(p *Provider, r *Request, now time.Time) (Reply, bool) {
	var reply Reply
	switch kind := path("type").read(r); {
	case kind == "0":
		reply = p.reply
	case kind == "1" && path("event.type").absent(r):
		reply = jsonReply(`{"type":1}`)
	}
	if reply.Status == 0 || p.refusal(r, now) != nil {
		return Reply{}, false
	}
	return reply, true
}

func twitchHandshake(p *Provider, r *Request, now time.Time) (Reply, bool) {
	if twitchMessageType().read(r) != "webhook_callback_verification" || path("challenge").absent(r) || p.refusal(r, now) != nil {
		return Reply{}, false
	}
	return textReply(path("challenge").read(r)), true
}

func twitchMessageType() field { return header("Twitch-Eventsub-Message-Type") }

// wooCommerceHandshake answers the unsigned form that is posted when a webhook is saved.
func wooCommerceHandshake(_ *Provider, r *Request, _ time.Time) (Reply, bool) {
	number, isPing := bytes.CutPrefix(r.Text(), []byte("webhook_id="))
	if !isPing || len(bytes.Trim(number, "0123456789")) > 0 {
		return Reply{}, false
	}
	return Reply{Status: http.StatusOK}, true
}

func intercomHandshake(_ *Provider, r *Request, _ time.Time) (Reply, bool) {
	if r.Method != http.MethodHead {
		return Reply{}, false
	}
	return Reply{Status: http.StatusOK}, true
}
