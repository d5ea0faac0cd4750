package receiver_test

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/receiver"
	"github.com/hookonce/hookonce/receiver/provider"
	"github.com/hookonce/hookonce/storage"
)

func (r *rig) reverify() receiver.Reverified {
	tally, err := r.Reverify(r.t.Context(), "in")
	assert.NoError(r.t, err)
	return tally
}

// refuseAll posts requests while the source has a wrong secret.
func (r *rig) refuseAll(source string, requests ...*provider.Request) {
	r.configure(strings.Replace(source, secret, "quite-another-secret", 1), "")
	for _, request := range requests {
		requireProblem(r.t, http.StatusUnauthorized, r.post(request))
	}
	r.configure(source, "")
}

// plantRefusal keeps a request as if it had been refused in the past.
func (r *rig) plantRefusal(at time.Time, request *provider.Request) {
	refusal := receiver.Refusal{ID: storage.NewID(at), Source: "in", At: at, Cause: provider.Mismatch}
	payload := &storage.Payload{Header: request.Header, Body: request.Body}
	require.NoError(r.t, storage.Table[receiver.Refusal]{Store: r.store, Kind: "refusal"}.Put(r.t.Context(), refusal.ID.String(), refusal, payload.Seal()))
}

// requireNowhere looks through all that the store holds, and the log.
func (r *rig) requireNowhere(text string) {
	r.t.Helper()
	require.NotContains(r.t, r.log(), text)
	for item, err := range r.store.Export(r.t.Context()) {
		require.NoError(r.t, err)
		encoded, err := item.MarshalMsg(nil)
		require.NoError(r.t, err)
		require.NotContains(r.t, string(encoded), text)
	}
}

func TestCredentialsAreStoredNeitherWithEventsNorWithRefusals(t *testing.T) {
	const source = "provider: token, token: {query: key}, id: json:id, secret: " + secret
	r := start(t, source)
	request := func(body string) *provider.Request {
		request := unsigned(body, "Authorization", "Bearer private-1", "Cookie", "s=private-2", "Proxy-Authorization", "Basic private-3")
		request.Query = "a=1&key=" + secret + "&b=2"
		return request
	}
	echoing := request(event("1"))
	echoing.Header.Set("X-Original-Uri", "/hooks/in?key="+secret)
	r.accepts(echoing)
	r.accepts(request(event("1") + " "))
	r.refuseAll(source, request(event("2")))
	r.configure(source+", allow_ips: 203.0.113.1", "")
	requireProblem(t, http.StatusForbidden, r.post(request(event("3"))))

	r.refusals(2)
	r.requireNowhere(secret)
	r.requireNowhere("private-")
	assert.Equal(t, "a=1&b=2", r.payload(r.events(1)[0].ID).Query)
}

func TestARefusalIsKeptAndLoggedWithItsDiagnosis(t *testing.T) {
	r := start(t, stripe)
	r.post(unsigned("{}"))
	r.post(r.signAt(unsigned("{}"), time.Now().Add(-time.Hour)))
	refusals := r.refusals(2)
	assert.Equal(t, []provider.Cause{provider.Stale, provider.Missing}, []provider.Cause{refusals[0].Cause, refusals[1].Cause})
	assert.Contains(t, refusals[0].Diagnosis, "clock")
	assert.Contains(t, refusals[1].Diagnosis, "Stripe-Signature")
	assert.Equal(t, "127.0.0.1", refusals[0].Client)
	assert.Contains(t, r.log(), "msg=refused source=in cause=stale")
	others, err := r.Refusals(t.Context(), "other")
	require.NoError(t, err)
	assert.Empty(t, others)
}

func TestReverifyAdmitsTheAuthenticAsOfTheirArrivalAndOnce(t *testing.T) {
	r := start(t, stripe)
	yesterday := time.Now().Add(-24 * time.Hour)
	r.plantRefusal(yesterday, r.signAt(unsigned(event("old")), yesterday))
	compressed := r.signed(gzipped(event("packed")), "Content-Encoding", "gzip")
	r.refuseAll(stripe, r.signed(event("retried")), compressed, r.signed("no ID"), r.signed("no ID"), unsigned(event("forged")))
	r.accepts(r.signed(event("retried")))

	assert.Equal(t, receiver.Reverified{Checked: 6, Admitted: 4, Repeats: 1, StillRefused: 1}, r.reverify())
	assert.Equal(t, receiver.Reverified{Checked: 1, StillRefused: 1}, r.reverify())
	var ids []string
	for _, stored := range r.events(5) {
		ids = append(ids, stored.ProviderID)
		assert.Equal(t, storage.Pending, stored.Status())
	}
	assert.Equal(t, []string{"old", "packed", "", "", "retried"}, ids)
	_, err := r.Reverify(t.Context(), "other")
	assert.ErrorIs(t, err, receiver.ErrUnknownSource)
}

func TestConcurrentReverifiesAdmitAndCountEachRequestOnce(t *testing.T) {
	r := start(t, stripe)
	for range 10 {
		r.refuseAll(stripe, r.signed("no ID"))
	}
	assert.ElementsMatch(t, []receiver.Reverified{{Checked: 10, Admitted: 10}, {}, {}, {}}, together(4, r.reverify))
	r.events(10)
}

func TestARequestWithNoIDIsAdmittedOnceEvenIfItStayedOnTheList(t *testing.T) {
	r := start(t, stripe)
	request := r.signed("no ID")
	r.refuseAll(stripe, request)
	refusal := r.refusals(1)[0]
	sealed := r.payload(storage.AttachmentID("refusal", refusal.ID.String())).Seal()
	assert.Equal(t, 1, r.reverify().Admitted)
	require.NoError(t, storage.Table[receiver.Refusal]{Store: r.store, Kind: "refusal"}.Put(t.Context(), refusal.ID.String(), refusal, sealed))
	assert.Equal(t, receiver.Reverified{Checked: 1, Repeats: 1}, r.reverify())
	r.events(1)
}

func TestReverifyKeepsWhatItCouldNotAdmit(t *testing.T) {
	r := start(t, keyed)
	r.refuseAll(keyed, r.signed("a", "Idempotency-Key", "k"), r.signed("b", "Idempotency-Key", "k"), unsigned("c", "Authorization", "Bearer "+secret))
	r.store.beforeStoring(func(context.Context) error { return storage.ErrOverloaded })
	_, err := r.Reverify(t.Context(), "in")
	require.ErrorIs(t, err, storage.ErrOverloaded)
	r.refusals(3)

	r.store.hook.Store(nil)
	assert.Equal(t, receiver.Reverified{Checked: 3, Admitted: 1, StillRefused: 2}, r.reverify())
	r.refusals(2)
}

func TestReverifyDropsAHandshakeWithoutStoringIt(t *testing.T) {
	const slack = "provider: slack, secret: " + secret
	r := start(t, slack)
	r.refuseAll(slack, r.signed(`{"type":"url_verification","challenge":"abc"}`))
	assert.Equal(t, receiver.Reverified{Checked: 1}, r.reverify())
	r.events(0)
	r.refusals(0)
}

func TestEraseRefusalsRemovesThoseThatMatchWithTheirBodies(t *testing.T) {
	r := start(t, stripe)
	for i := range 3 {
		r.post(unsigned(gzipped(event(fmt.Sprint("evt_", i))), "Content-Encoding", "gzip", "X-Customer", fmt.Sprint("customer-", i)))
	}
	erase := func(dryRun bool, matches func(receiver.Refused) bool) int {
		count, err := r.EraseRefusals(t.Context(), "", matches, dryRun)
		require.NoError(t, err)
		return count
	}
	assert.Equal(t, 3, erase(true, func(refused receiver.Refused) bool { return refused.Type == "invoice.paid" }))
	r.refusals(3)
	assert.Equal(t, 1, erase(false, func(refused receiver.Refused) bool { return refused.ProviderID == "evt_0" }))
	assert.Equal(t, 1, erase(false, func(refused receiver.Refused) bool { return bytes.Contains(refused.Text, []byte("evt_1")) }))
	r.refusals(1)
	r.requireNowhere("customer-0")
	r.requireNowhere("customer-1")
}

func TestAReverifyThatDiesHalfwayAdmitsNothingTwice(t *testing.T) {
	r := start(t, stripe+", id: body")
	for _, age := range []time.Duration{6 * time.Hour, 4 * time.Hour, 2 * time.Hour} {
		at := time.Now().Add(-age)
		r.plantRefusal(at, r.signAt(unsigned("the same"), at))
	}
	lives := 2
	r.store.beforeStoring(func(context.Context) error {
		if lives--; lives == -1 {
			panic("the process dies")
		}
		return nil
	})
	require.Panics(t, func() { r.reverify() })
	r.reverify()
	r.events(3)
}
