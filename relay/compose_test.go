package relay_test

import (
	"compress/gzip"
	"errors"
	"io"
	"math/rand/v2"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"
	"github.com/stripe/stripe-go/v85/webhook"

	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/relay/internal/rig"
	"github.com/hookonce/hookonce/storage"
)

const targetSecret = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"

func TestHeadersAndQueryAreForwardedOrLeftOut(t *testing.T) {
	settings := `targets: {shop: {url: "http://shop/a%2Fb?token=ours&x=1", key_header: X-Key, headers: {Authorization: Bearer ours, X-Env: ours}}}`
	rig.Run(t, settings, func(t *testing.T, r *rig.Rig) {
		header := http.Header{
			"Content-Type": {"text/plain"}, "User-Agent": {"Stripe/1.0"}, "X-Many": {"b", "a"}, "X-Latin": {"caf\xe9"},
			"Connection": {"close, x-hop"},
		}
		for name := range strings.FieldsSeq(`X-Hop Keep-Alive Te Trailer Transfer-Encoding Upgrade Proxy-Authorization Host Content-Length Expect
			Accept-Encoding Forwarded X-Forwarded-For Hookonce-Event Hookonce-Other Idempotency-Key X-Idempotency-Key X-Key X-Env`) {
			header.Set(name, "theirs")
		}
		id := r.Accept(rig.Webhook{ID: "evt_1", Body: "hello", Header: header, Query: "b=%7e+&%74oken=theirs&a&b=2"})
		r.Pass(0)

		hit := r.Target("shop").Hits()[0]
		hit.Header.Del("Stripe-Signature")
		require.Equal(t, "POST /a%2Fb?token=ours&x=1&b=%7e+&a&b=2", hit.Method+" "+hit.URI)
		require.Equal(t, http.Header{
			"Content-Type": {"text/plain"}, "User-Agent": {"Stripe/1.0"}, "X-Many": {"b", "a"}, "X-Latin": {"caf\xe9"}, "X-Test-Id": {"evt_1"},
			"Content-Length": {"5"}, "Authorization": {"Bearer ours"}, "X-Env": {"ours"}, "X-Key": {r.Delivery(id).Key},
			"Hookonce-Event": {id.String()}, "Hookonce-Source": {"stripe"}, "Hookonce-Attempt": {"1"},
		}, hit.Header)
	})
}

func TestBodiesArriveByteForByte(t *testing.T) {
	rig.Run(t, rig.Shop(""), func(t *testing.T, r *rig.Rig) {
		noise := make([]byte, 3<<20)
		_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
		for name, w := range map[string]rig.Webhook{
			"empty":      {},
			"spaced":     {Body: "\xef\xbb\xbf{ \"a\" : 1.0 }\r\n"},
			"binary":     {Body: string(noise[:1000])},
			"large":      {Body: string(noise)},
			"repetitive": {Body: strings.Repeat("a", 25<<20)},
			"gzip":       {Body: gzipped(t, `{"a":1}`), Header: http.Header{"Content-Encoding": {"gzip"}}},
			"not gzip":   {Body: "plain", Header: http.Header{"Content-Encoding": {"gzip"}}},
		} {
			w.ID = name
			r.Accept(w)
			r.Pass(0)
			hit := r.Target("shop").Hits(name)[0]
			require.True(t, hit.Body == w.Body, name)
			require.Equal(t, strconv.Itoa(len(w.Body)), hit.Header.Get("Content-Length"), name)
			require.Equal(t, w.Header.Get("Content-Encoding"), hit.Header.Get("Content-Encoding"), name)
		}
	})
}

func TestStripeAcceptsAnAttemptLongAfterArrival(t *testing.T) {
	settings := "sources: {stripe: {provider: stripe, secret: [whsec_old, whsec_new]}}\n" + rig.Shop("")
	rig.Run(t, settings, func(t *testing.T, r *rig.Rig) {
		w := signedByStripe("whsec_old", `{"id":"evt_1"}`)
		id := r.Accept(w)
		r.Pass(0)
		r.Stop()
		r.Pass(48 * time.Hour)
		r.Start()
		r.Replay(id, control.Replay{})
		r.Pass(0)

		hit := r.Target("shop").Hits()[1]
		require.ErrorIs(t, webhook.ValidatePayload([]byte(w.Body), w.Header.Get("Stripe-Signature"), "whsec_old"), webhook.ErrTooOld)
		for _, secret := range []string{"whsec_old", "whsec_new"} {
			require.NoError(t, webhook.ValidatePayload([]byte(hit.Body), hit.Header.Get("Stripe-Signature"), secret))
		}
	})
}

func TestOwnSecretsAndTransformsReplaceTheProvidersSignature(t *testing.T) {
	const transform = `transform: '{"id": id, "n": body.n}'`
	rig.Run(t, `targets:
  signed: {url: "http://signed", secret: `+targetSecret+`}
  shaped: {url: "http://shaped", `+transform+`}
  both: {url: "http://both", secret: `+targetSecret+`, `+transform+`}`, func(t *testing.T, r *rig.Rig) {
		w := signedByStripe(rig.Secret, gzipped(t, `{"n": 12345678901234567890}`))
		w.Header.Set("Content-Encoding", "gzip")
		w.Header.Set("Content-Digest", "sha-256=:theirs:")
		r.Accept(w)
		r.Pass(0)

		library, err := standardwebhooks.NewWebhook(targetSecret)
		require.NoError(t, err)
		for _, name := range []string{"signed", "shaped", "both"} {
			hit := r.Target(name).Hits()[0]
			require.NotContains(t, hit.Header, "Stripe-Signature")
			if name != "shaped" {
				require.NoError(t, library.Verify([]byte(hit.Body), hit.Header))
				require.Equal(t, hit.Key(), hit.Header.Get("Webhook-Id"))
			}
			if name != "signed" {
				require.Equal(t, `{"id":"evt_1","n":12345678901234567890}`, hit.Body)
				require.Equal(t, "application/json", hit.Header.Get("Content-Type"))
				require.NotContains(t, hit.Header, "Content-Encoding")
				require.NotContains(t, hit.Header, "Content-Digest")
			}
		}
	})
}

func TestAFailingExpressionKillsOnlyItsDelivery(t *testing.T) {
	rig.Run(t, `targets:
  when: {url: "http://never", when: "int(body.n) > 0"}
  order_by: {url: "http://never", order_by: "int(body.n)"}
  transform: {url: "http://never", transform: "int(body.n)"}
  shop: {url: "http://shop"}`, func(t *testing.T, r *rig.Rig) {
		id := r.Accept(rig.Webhook{ID: "evt", Body: `{"n": "many"}`})
		r.Pass(2 * time.Second)
		for _, name := range []string{"when", "order_by", "transform"} {
			delivery := r.Event(id).Delivery(name)
			require.Equal(t, storage.Dead, delivery.Status)
			require.Regexp(t, "^"+name+": .", delivery.Error)
		}
		require.Empty(t, r.Target("never").Hits())
		require.Equal(t, storage.Delivered, r.Delivery(id).Status)
	})
}

func TestRouting(t *testing.T) {
	rig.Run(t, `sources: {stripe: {provider: stripe, secret: whsec_a}, other: {provider: stripe, secret: whsec_b}}
targets:
  all: {url: "http://shop", sources: stripe}
  invoices: {url: "http://shop", sources: [stripe, other], types: ["invoice.*", charge.succeeded]}
  large: {url: "http://shop", sources: stripe, when: 'body.amount > 100 || query.big == "yes"'}`, func(t *testing.T, r *rig.Rig) {
		for _, c := range []struct {
			rig.Webhook
			want []string
		}{
			{rig.Webhook{Type: "charge.failed", Body: `{}`}, []string{"all"}},
			{rig.Webhook{Type: "charge.succeeded", Body: `{"amount": 101}`}, []string{"all", "invoices", "large"}},
			{rig.Webhook{Body: `{}`, Query: "big=yes"}, []string{"all", "large"}},
			{rig.Webhook{Source: "other", Type: "invoice.item.made", Body: `{"amount": 101}`}, []string{"invoices"}},
			{rig.Webhook{Source: "other", Type: "invoice"}, nil},
		} {
			id := r.Accept(c.Webhook)
			r.Pass(0)
			var got []string
			for _, delivery := range r.Event(id).Deliveries {
				require.Equal(t, storage.Delivered, delivery.Status)
				got = append(got, delivery.Target)
			}
			require.Equal(t, c.want, got)
		}
		require.Len(t, r.Target("shop").Hits(), 7)
	})
}

func TestADamagedBodyIsNeverDelivered(t *testing.T) {
	rig.Run(t, rig.Shop(""), func(t *testing.T, r *rig.Rig) {
		noise := make([]byte, 2*storage.InlinePayload)
		_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
		for _, body := range []string{"small", string(noise)} {
			id := r.Accept(rig.Webhook{Body: body, Damaged: true})
			r.Pass(2 * time.Second)
			require.Equal(t, storage.Dead, r.Delivery(id).Status)
			require.Contains(t, r.Delivery(id).Error, "damaged")
			require.Contains(t, r.Log(), id.String())
		}
		require.Empty(t, r.Target("shop").Hits())
	})
}

func signedByStripe(secret, body string) rig.Webhook {
	signed := webhook.GenerateTestSignedPayload(&webhook.UnsignedPayload{Payload: []byte(body), Secret: secret})
	return rig.Webhook{ID: "evt_1", Body: body, Header: http.Header{"Stripe-Signature": {signed.Header}}}
}

func gzipped(t *testing.T, text string) string {
	var out strings.Builder
	writer := gzip.NewWriter(&out)
	_, err := io.WriteString(writer, text)
	require.NoError(t, errors.Join(err, writer.Close()))
	return out.String()
}
