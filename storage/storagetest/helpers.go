package storagetest

import (
	"hash/crc32"
	"iter"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/storage"
)

// Type is the event type that NewArrival gives.
const Type = "invoice.paid"

// NewArrival builds a small JSON webhook with a delivery to each target, due
// at once. Arrivals with one provider ID have one body, and those with an empty
// one have no identity.
func NewArrival(source, providerID string, at time.Time, targets ...string) *storage.Arrival {
	event := &storage.Event{ID: storage.NewID(at), Source: source, ProviderID: providerID, Type: Type, ReceivedAt: at.UTC()}
	if providerID != "" {
		event.Identity = storage.IdentityOfID(providerID)
	}
	for _, target := range targets {
		delivery := storage.Delivery{Target: target, Key: event.ID.String() + "-" + target}
		delivery.Queue("", event.ReceivedAt)
		event.Deliveries = append(event.Deliveries, delivery)
	}
	return WithBody(&storage.Arrival{Event: event}, []byte(`{"id":"`+providerID+`"}`))
}

// WithBody replaces an arrival's body, and returns the arrival.
func WithBody(arrival *storage.Arrival, body []byte) *storage.Arrival {
	return WithPayload(arrival, &storage.Payload{Header: map[string][]string{"Content-Type": {"application/json"}}, Body: body})
}

// WithPayload replaces an arrival's headers, query and body, and returns the
// arrival.
func WithPayload(arrival *storage.Arrival, payload *storage.Payload) *storage.Arrival {
	arrival.Event.Size = len(payload.Body)
	arrival.Payload = payload.Seal()
	// The top bit catches an engine that keeps the sum in a signed column.
	arrival.BodySum = 1<<63 | uint64(crc32.ChecksumIEEE(payload.Body))
	return arrival
}

// Noise returns bytes that do not compress, the same for each call.
func Noise(size int) []byte {
	noise := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // never fails
	return noise
}

// Items returns a store's whole export.
func Items(t testing.TB, store storage.Store) []storage.Item {
	t.Helper()
	var items []storage.Item
	for item, err := range store.Export(t.Context()) {
		require.NoError(t, err)
		items = append(items, item)
	}
	return items
}

// Stream yields the items for Import, and then the failure unless that is nil.
func Stream(items []storage.Item, failure error) iter.Seq2[storage.Item, error] {
	return func(yield func(storage.Item, error) bool) {
		for _, item := range items {
			if !yield(item, nil) {
				return
			}
		}
		if failure != nil {
			yield(storage.Item{}, failure)
		}
	}
}
