package receiver_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/receiver"
	"github.com/hookonce/hookonce/storage"
)

func TestSimultaneousCopiesAreOneEventWithOneAnswer(t *testing.T) {
	t.Parallel()
	for name, source := range map[string]string{"stripe": stripe, "idempotency-key": keyed} {
		t.Run(name, func(t *testing.T) {
			r := start(t, source)
			request, firsts := r.signed(event("evt_1"), "Idempotency-Key", "k"), 0
			answers := together(200, func() answer { return r.post(request) })
			stored := r.events(1)[0]
			for _, a := range answers {
				require.Equal(t, http.StatusOK, a.status)
				require.Equal(t, `{"id":"`+stored.ID.String()+`"}`, a.body)
				if !a.replayed() {
					firsts++
				}
			}
			assert.Equal(t, 1, firsts)
			assert.Equal(t, 199, stored.Duplicates)
			assert.Len(t, stored.Deliveries, 1)
		})
	}
}

func TestDifferingCopiesAreRepeatsAndTheNewestThreeAreKept(t *testing.T) {
	r := start(t, stripe)
	body := func(try int) string { return fmt.Sprintf(`{"id":"evt_1","pending_webhooks":%d}`, try) }
	first := r.accepts(r.signed(body(0)))
	for try := range 6 {
		again := r.accepts(r.signed(body(try)))
		assert.Equal(t, first.body, again.body)
		assert.True(t, again.replayed())
	}
	stored := r.events(1)[0]
	assert.Equal(t, []int{6, 5}, []int{stored.Duplicates, stored.Differing})
	var kept []string
	for _, id := range stored.PayloadIDs() {
		kept = append(kept, string(r.payload(id).Body))
	}
	assert.ElementsMatch(t, []string{body(0), body(3), body(4), body(5)}, kept)
}

func TestAForgeryNeitherClaimsAnIDNorLearnsOfOne(t *testing.T) {
	r := start(t, stripe)
	before := r.post(unsigned(event("evt_1")))
	assert.False(t, r.accepts(r.signed(event("evt_1"))).replayed())
	after := r.post(unsigned(event("evt_1")))
	requireProblem(t, http.StatusUnauthorized, after)
	assert.Equal(t, before.body, after.body)
	assert.False(t, after.replayed())
	assert.Zero(t, r.events(1)[0].Duplicates)
}

func TestAWebhookWithNoUsableIDIsAlwaysNew(t *testing.T) {
	r := start(t, stripe)
	bodies := []string{`{}`, `{"id":""}`, `{"id":" "}`, `{"id":null}`, `{"id":true}`, `{"id":{}}`, `{"id":`, `not json`, ``}
	for _, body := range append(bodies, bodies...) {
		assert.False(t, r.accepts(r.signed(body)).replayed(), body)
	}
	keys := map[string]bool{}
	for _, stored := range r.events(2 * len(bodies)) {
		keys[stored.Delivery("app").Key] = true
	}
	assert.Len(t, keys, 2*len(bodies))
}

func TestIDsKeepEveryDigitAndLetterAtAnyLength(t *testing.T) {
	r := start(t, stripe)
	long := strings.Repeat("x", 2<<20)
	ids := []string{`9007199254740992`, `9007199254740993`, `"evt_a"`, `"evt_A"`, `"a\u0000b"`, `"a\u0000c"`, `"` + long + `1"`, `"` + long + `2"`}
	for round := range 2 {
		for _, id := range ids {
			assert.Equal(t, round == 1, r.accepts(r.signed(`{"id":`+id+`}`)).replayed())
		}
	}
	stored := r.events(len(ids))
	assert.Equal(t, "9007199254740993", stored[1].ProviderID)
	assert.True(t, long+"2" == stored[7].ProviderID)
}

func TestADigestIdentifiesOnlyWithinItsWindow(t *testing.T) {
	r := start(t, "provider: none, id: body")
	r.accepts(unsigned("ping"))
	assert.True(t, r.accepts(unsigned("ping")).replayed())
	assert.False(t, r.accepts(unsigned("pong")).replayed())
	first := r.events(2)[0]
	seen, err := r.store.Find(t.Context(), first.Identity)
	require.NoError(t, err)
	assert.True(t, first.ReceivedAt.Add(time.Hour).Equal(seen[0].Until))

	// The same body two hours before was another event, which keeps its own key.
	r.plantRefusal(time.Now().Add(-2*time.Hour), unsigned("ping"))
	r.plantRefusal(time.Now().Add(-2*time.Hour+time.Minute), unsigned("ping"))
	r.plantRefusal(time.Now().Add(-time.Minute), unsigned("ping"))
	assert.Equal(t, receiver.Reverified{Checked: 3, Admitted: 1, Repeats: 2}, r.reverify())
	assert.NotEqual(t, first.Delivery("app").Key, r.events(3)[0].Delivery("app").Key)
	again := r.accepts(unsigned("ping"))
	assert.True(t, again.replayed(), "admitting the older one must not end the newer one's window")
	assert.Contains(t, again.body, first.ID.String())
}

func TestAnIdempotencyKeySourceFollowsTheDraft(t *testing.T) {
	r := start(t, keyed)
	call := func(body string, headers ...string) answer {
		return r.post(unsigned(body, append(headers, "Authorization", "Bearer "+secret)...))
	}
	requireProblem(t, http.StatusUnauthorized, r.post(unsigned("a")))
	assert.Contains(t, requireProblem(t, http.StatusBadRequest, call("a")).Detail, "Idempotency-Key")
	requireProblem(t, http.StatusBadRequest, call("a", "Idempotency-Key", strings.Repeat("k", 256)))
	assert.Equal(t, http.StatusOK, call("a", "Idempotency-Key", strings.Repeat("k", 255)).status)

	first := call("a", "Idempotency-Key", "job-1")
	requireProblem(t, http.StatusUnprocessableEntity, call("b", "Idempotency-Key", "job-1"))
	for _, again := range []answer{call("a", "Idempotency-Key", `"job-1"`), call("a", "X-Idempotency-Key", "job-1")} {
		assert.Equal(t, first.body, again.body)
		assert.True(t, again.replayed())
	}
	stored := r.events(2)[1]
	assert.Equal(t, []int{2, 0}, []int{stored.Duplicates, stored.Differing})
}

func TestAFailingExpressionMakesADeadDeliveryAndStillA200(t *testing.T) {
	r := start(t, stripe)
	r.configureTarget(stripe, "", "when: 'body.id + 1 > 0'")
	r.accepts(r.signed(event("evt_1")))
	assert.Equal(t, storage.Dead, r.events(1)[0].Status())
	assert.Contains(t, r.log(), "delivery is dead")
}
