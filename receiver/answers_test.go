package receiver_test

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/receiver/provider"
	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/web/problem"
)

func TestANewEventIsStoredWithItsDeliveryBeforeTheAnswer(t *testing.T) {
	r := start(t, stripe)
	request := r.signed(event("evt_1"), "X-Trace", "abc")
	request.Query = "a=1&b=%20"
	a := r.accepts(request)

	stored := r.events(1)[0]
	assert.Equal(t, `{"id":"`+stored.ID.String()+`"}`, a.body)
	assert.Equal(t, "application/json", a.header.Get("Content-Type"))
	assert.False(t, a.replayed())
	assert.Equal(t, []string{"in", "evt_1", "invoice.paid"}, []string{stored.Source, stored.ProviderID, stored.Type})
	assert.Equal(t, storage.Pending, stored.Delivery("app").Status)
	payload := r.payload(stored.ID)
	assert.Equal(t, request.Body, payload.Body)
	assert.Equal(t, request.Query, payload.Query)
	assert.Equal(t, []string{"abc"}, payload.Header["X-Trace"])
	assert.Equal(t, []string{"in repeat=false"}, r.observer.all())
}

func TestEveryBadSignatureGetsTheSame401(t *testing.T) {
	r := start(t, stripe)
	altered := r.signed(event("evt_1"))
	altered.Body = []byte(event("evt_2"))
	for _, request := range []*provider.Request{
		unsigned(event("evt_1")),
		unsigned(event("evt_1"), "Stripe-Signature", "nonsense"),
		altered,
		r.signAt(unsigned(event("evt_1")), time.Now().Add(-time.Hour)),
		r.signAt(unsigned(event("evt_1")), time.Now().Add(time.Hour)),
	} {
		assert.Equal(t, problem.Problem{Title: "Unauthorized", Status: 401}, requireProblem(t, http.StatusUnauthorized, r.post(request)))
	}
	assert.Equal(t, []string{"in missing", "in malformed", "in mismatch", "in stale", "in stale"}, r.observer.all())
	r.events(0)
}

func TestABasicSourceChallengesForCredentials(t *testing.T) {
	r := start(t, "provider: basic, id: json:id, secret: 'user:"+secret+"'")
	a := r.post(unsigned(event("1")))
	requireProblem(t, http.StatusUnauthorized, a)
	assert.Contains(t, a.header.Get("WWW-Authenticate"), "Basic")
}

func TestOnlyASourcesOwnPathTakesWebhooksAndNothingRedirects(t *testing.T) {
	r := start(t, stripe)
	request := r.signed(event("evt_1"))
	for _, path := range []string{"/hooks/other", "/hooks/", "/hooks", "/hooks/in//", "/hooks/in/more", "//hooks/in", "/hooks/x/../in", "/in", "/", "/metrics", "/api/events"} {
		requireProblem(t, http.StatusNotFound, r.send(path, request, bytes.NewReader(request.Body)))
	}
	r.events(0)
	assert.Equal(t, " unknown_source", r.observer.all()[0])
	assert.Equal(t, http.StatusOK, r.send("/hooks/in/", request, bytes.NewReader(request.Body)).status)
	assert.True(t, r.accepts(request).replayed())
}

func TestAFinalSlashIsPartOfASignedURL(t *testing.T) {
	r := start(t, "provider: twilio, secret: "+secret)
	request := r.provider().Sample(time.Now())
	request.URL, request.Query = "https://hooks.example.com/hooks/in/", "shop=7"
	r.signAt(request, time.Now())
	assert.Equal(t, http.StatusOK, r.send("/hooks/in/", request, bytes.NewReader(request.Body)).status)
}

func TestOtherMethodsGet405(t *testing.T) {
	r := start(t, stripe)
	for _, method := range []string{http.MethodGet, http.MethodPut, http.MethodOptions} {
		request := r.signed(event("evt_1"))
		request.Method = method
		a := r.post(request)
		requireProblem(t, http.StatusMethodNotAllowed, a)
		assert.Equal(t, "POST", a.header.Get("Allow"))
	}
	r.events(0)
	r.refusals(0)
}

func TestAFailingStoreGets503AndARetryIsNew(t *testing.T) {
	r := start(t, keyed)
	request := r.signed("{}", "Idempotency-Key", "k")
	for _, fault := range []func(context.Context) error{
		func(context.Context) error { return storage.ErrOverloaded },
		func(context.Context) error { return errors.New("cannot reach db.internal") },
		func(context.Context) error { panic("a bug near db.internal") },
	} {
		r.store.beforeStoring(fault)
		assert.NotContains(t, requireProblem(t, http.StatusServiceUnavailable, r.post(request)).Detail, "db.internal")
	}
	assert.Contains(t, r.log(), `level=ERROR msg="panic while receiving" error="a bug`)
	r.store.hook.Store(nil)
	assert.False(t, r.accepts(request).replayed())

	require.NoError(t, r.store.Close())
	requireProblem(t, http.StatusServiceUnavailable, r.post(request))
	requireProblem(t, http.StatusServiceUnavailable, r.get("/readyz"))
}

func TestALowDiskGets503AndFailsReadinessButNotHealth(t *testing.T) {
	r := setup{minFree: 1 << 60}.start(t, stripe)
	assert.Contains(t, requireProblem(t, http.StatusServiceUnavailable, r.post(r.signed(event("evt_1")))).Detail, "disk")
	requireProblem(t, http.StatusServiceUnavailable, r.get("/readyz"))
	requireProblem(t, http.StatusUnauthorized, r.post(unsigned("{}")))
	assert.Equal(t, http.StatusOK, r.get("/healthz").status)
	assert.Equal(t, "in unavailable", r.observer.all()[0])
}

func TestACutBodyGets503AndIsNotStored(t *testing.T) {
	r := start(t, "provider: none, id: none")
	u := r.begin(nil, 100).put([]byte("half"))
	require.NoError(t, u.CloseWrite())
	requireProblem(t, http.StatusServiceUnavailable, u.answer())
	r.events(0)
}

func TestAWholeWebhookIsStoredOrKeptEvenIfItsSenderLeaves(t *testing.T) {
	r := start(t, github)
	r.store.beforeStoring(func(ctx context.Context) error {
		if ctx.Done() != nil {
			<-ctx.Done()
		}
		return ctx.Err()
	})
	request := r.signed("{}")
	u := r.begin(request.Header, 2).put(request.Body)
	require.NoError(t, u.CloseWrite())
	assert.Equal(t, http.StatusOK, u.answer().status)
	r.events(1)

	u = r.begin(nil, 2).put(request.Body)
	require.NoError(t, u.CloseWrite())
	requireProblem(t, http.StatusUnauthorized, u.answer())
	r.refusals(1)
}

func TestAllowIPsBelievesOnlyTrustedProxies(t *testing.T) {
	const source = stripe + ", allow_ips: [203.0.113.0/24, '2001:db8::/32']"
	r := start(t, source)
	from := func(forwardedFor ...string) int {
		request := r.signed(event("evt_1"))
		request.Header["X-Forwarded-For"] = forwardedFor
		return r.post(request).status
	}
	assert.Equal(t, http.StatusForbidden, from("203.0.113.7"))
	assert.Contains(t, r.refusals(1)[0].Diagnosis, "127.0.0.1")
	r.events(0)

	r.configure(source, "trusted_proxies: [127.0.0.1, 10.0.0.0/8]")
	for _, allowed := range [][]string{{"203.0.113.7"}, {"2001:db8::1"}, {"198.51.100.1, 203.0.113.7, 10.1.1.1"}, {"junk", "203.0.113.7"}, {"::ffff:203.0.113.7"}} {
		assert.Equal(t, http.StatusOK, from(allowed...), allowed)
	}
	for _, refused := range [][]string{nil, {"junk"}, {"203.0.113.7, 198.51.100.1"}, {"203.0.113.7", "198.51.100.1"}, {"203.0.113.7, 192.168.1.1"}} {
		assert.Equal(t, http.StatusForbidden, from(refused...), refused)
	}
	assert.Equal(t, 1, r.reverify().Repeats, "the first came through a proxy that is now trusted")
}
