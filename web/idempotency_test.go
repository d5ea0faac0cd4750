package web

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/storage"
)

func TestCopiesOfARequestActOnceOnAnyNode(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.invoice("evt", storage.Delivered)
	nodes := []string{r.admin, r.serve(r.options)}
	replay := func(node, key, body string) reply {
		return send(t, http.MethodPost, node+"/api/events/evt/replay", body, "Authorization", "Bearer "+adminToken, "Idempotency-Key", key)
	}

	replies := make([]reply, 20)
	var copies sync.WaitGroup
	for i := range replies {
		copies.Go(func() { replies[i] = replay(nodes[i%2], "click", `{"new_key": true}`) })
	}
	copies.Wait()
	replies = append(replies, replay(r.serve(r.options), `"click"`, `{"new_key": true}`))

	firsts := 0
	for _, got := range replies {
		assert.Equal(t, http.StatusOK, got.status)
		assert.Equal(t, replies[0].body, got.body)
		assert.Equal(t, "application/json", got.header.Get("Content-Type"))
		if got.header.Get("Idempotent-Replayed") != "true" {
			firsts++
		}
	}
	assert.Equal(t, 1, firsts)
	assert.Len(t, r.awaitStatus("evt", storage.Delivered).Actions, 1)

	assert.Equal(t, http.StatusUnprocessableEntity, replay(r.admin, "click", "").status)
	assert.Equal(t, http.StatusUnprocessableEntity, r.call(http.MethodPost, "/api/replays", `{"new_key": true}`, "Idempotency-Key", "click").status)
	assert.Equal(t, http.StatusBadRequest, replay(r.admin, strings.Repeat("k", 256), "").status)
}

func TestEveryPostHonoursTheKey(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for _, route := range routesOf(t, r) {
		if route.Method == http.MethodPost && strings.HasPrefix(route.Path, "/api/") {
			first := r.call(route.Method, route.Path, "", "Idempotency-Key", route.Path)
			again := r.call(route.Method, route.Path, "", "Idempotency-Key", route.Path)
			assert.Equal(t, "true", again.header.Get("Idempotent-Replayed"), route.Path)
			assert.Equal(t, first.status, again.status)
			assert.Equal(t, first.body, again.body)
		}
	}
}

// overloadedOnce is a store that refuses its first update.
type overloadedOnce struct {
	storage.Store
	refused atomic.Bool
}

func (s *overloadedOnce) Update(ctx context.Context, changes ...storage.Change) error {
	if !s.refused.Swap(true) {
		return storage.ErrOverloaded
	}
	return s.Store.Update(ctx, changes...)
}

func TestOurOwnFailureIsNotRemembered(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.invoice("evt", storage.Dead)
	o := r.options
	o.Control = control.New(&overloadedOnce{Store: o.Store}, r.relay, o.Config, o.Log)
	r.admin = r.serve(o)

	failed := r.call(http.MethodPost, "/api/events/evt/discard", "", "Idempotency-Key", "k")
	require.Equal(t, http.StatusServiceUnavailable, failed.status)
	assert.NotEmpty(t, failed.header.Get("Retry-After"))
	assert.Equal(t, http.StatusOK, r.call(http.MethodPost, "/api/events/evt/discard", "", "Idempotency-Key", "k").status)
	r.awaitStatus("evt", storage.Discarded)
}
