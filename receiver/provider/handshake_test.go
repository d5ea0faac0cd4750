package provider_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/receiver/provider"
)

func TestSignedHandshakesAreAnsweredOnlyWhenAuthentic(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		provider string
		r        *provider.Request
		status   int
		body     string
	}{
		{"slack", request(`{"type":"url_verification","challenge":"a\"b"}`), http.StatusOK, `{"challenge":"a\"b"}`},
		{"zoom", request(`{"event":"endpoint.url_validation","payload":{"plainToken":"T"}}`), http.StatusOK, `{"plainToken":"T","encryptedToken":"` + hexMAC("T") + `"}`},
		{"discord", request(`{"type":0}`), http.StatusNoContent, ""},
		{"discord", request(`{"type":1,"id":"7"}`), http.StatusOK, `{"type":1}`},
		{"twitch", request(`{"challenge":"abc"}`, "Twitch-Eventsub-Message-Type", "webhook_callback_verification"), http.StatusOK, "abc"},
	} {
		s := withOtherSecret(settings(c.provider))
		stranger := build(t, s)
		s.Secrets = append(s.Secrets, secretFor(c.provider, secret))
		p := build(t, s)

		_, ok := p.Handshake(c.r, now())
		require.False(t, ok, "%s unsigned", c.provider)
		sign(t, preset(t, c.provider), c.r)
		_, ok = stranger.Handshake(c.r, now())
		require.False(t, ok, "%s with another secret", c.provider)

		reply, ok := p.Handshake(c.r, now())
		require.True(t, ok, c.provider)
		require.Equal(t, c.status, reply.Status)
		require.Equal(t, c.body, string(reply.Body))
		require.NotEmpty(t, reply.ContentType)
	}
}

func TestUnsignedHandshakesGetAnEmpty200(t *testing.T) {
	t.Parallel()
	for name, r := range map[string]*provider.Request{
		"slack":       request("ssl_check=1&token=x", "Content-Type", formType),
		"woocommerce": request("webhook_id=12", "Content-Type", formType),
		"intercom":    {Method: http.MethodHead},
	} {
		reply, ok := preset(t, name).Handshake(r, now())
		require.True(t, ok, name)
		require.Equal(t, provider.Reply{Status: http.StatusOK}, reply)
	}
}

func TestEventsThatResembleAHandshakeAreNotSwallowed(t *testing.T) {
	t.Parallel()
	for name, body := range map[string]string{
		"slack":       `{"type":"event_callback","event":{"type":"url_verification","text":"&ssl_check=1&"}}`,
		"discord":     `{"type":1,"event":{"type":"ENTITLEMENT_CREATE"}}`,
		"woocommerce": "webhook_id=12&order=7",
		"stripe":      `{"id":"evt_1","type":"v2.core.event_destination.ping"}`,
	} {
		p := preset(t, name)
		_, ok := p.Handshake(sign(t, p, request(body, "Content-Type", formType)), now())
		require.False(t, ok, name)
	}
}

func TestMetaHandshakeNeedsTheVerifyToken(t *testing.T) {
	t.Parallel()
	ask := func(configured, presented string) (provider.Reply, bool) {
		s := settings("meta")
		s.VerifyToken = configured
		return build(t, s).Handshake(&provider.Request{Method: http.MethodGet, Query: "hub.mode=subscribe&hub.challenge=1158&hub.verify_token=" + presented}, now())
	}
	reply, ok := ask("a b", "a+b")
	require.True(t, ok)
	require.Equal(t, provider.Reply{Status: http.StatusOK, ContentType: "text/plain; charset=utf-8", Body: []byte("1158")}, reply)
	_, ok = ask("a b", "other")
	require.False(t, ok)
	_, ok = ask("", "")
	require.False(t, ok)
}
