package shop_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/cmd/hookonce/internal/demo/shop"
)

func TestStockNeverGoesBelowZeroAndARefusalLeavesTheKeyFree(t *testing.T) {
	t.Parallel()
	const secret, orders = "whsec_c2VjcmV0LW9mLXRoZS1zaG9w", 20
	store, err := shop.Open(shop.Options{Dir: t.TempDir(), Secret: secret})
	require.NoError(t, err)
	defer store.Close()
	signer, err := standardwebhooks.NewWebhook(secret)
	require.NoError(t, err)

	// orderAll sends every order at once, and counts the answers by status.
	orderAll := func() map[int]int {
		statuses := make([]int, orders)
		var sending sync.WaitGroup
		for i := range orders {
			sending.Go(func() {
				key, now := fmt.Sprint("key", i), time.Now()
				body := fmt.Sprintf(`{"data":{"object":{"id":"order%d","amount":100,"quantity":3}}}`, i)
				signature, err := signer.Sign(key, now, []byte(body))
				assert.NoError(t, err)
				request, reply := httptest.NewRequest(http.MethodPost, "/inventory", strings.NewReader(body)), httptest.NewRecorder()
				request.Header = http.Header{
					"Idempotency-Key": {key}, "Webhook-Id": {key}, "Webhook-Timestamp": {fmt.Sprint(now.Unix())}, "Webhook-Signature": {signature},
				}
				store.ServeHTTP(reply, request)
				statuses[i] = reply.Code
			})
		}
		sending.Wait()
		counts := map[int]int{}
		for _, status := range statuses {
			counts[status]++
		}
		return counts
	}

	require.NoError(t, store.Restock(16))
	require.Equal(t, map[int]int{http.StatusOK: 5, http.StatusGone: 15}, orderAll())
	require.NoError(t, store.Restock(45))
	require.Equal(t, map[int]int{http.StatusOK: orders}, orderAll())

	books, err := store.Books()
	require.NoError(t, err)
	require.Equal(t, 1, books.Stock)
	require.Len(t, books.Ledgers[shop.Inventory].Entries, orders)
	require.Equal(t, 5, books.Ledgers[shop.Inventory].Replayed)
}
