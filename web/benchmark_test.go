package web

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/web/api"
)

// storedEvents yields events ten milliseconds apart, each with a body of 1 KiB.
// The oldest is the only one of its source, type, target and status.
func storedEvents(ids []storage.ID) func(func(storage.Item, error) bool) {
	return func(yield func(storage.Item, error) bool) {
		describe := func(i int) *storage.Event {
			event := &storage.Event{
				ID: ids[i], Source: "shop", ProviderID: fmt.Sprint("evt_", i), Type: fmt.Sprint("invoice.kind", i%40), ReceivedAt: ids[i].Time(), Size: 1 << 10,
				Deliveries: []storage.Delivery{{Target: "billing", Status: storage.Delivered, Key: "key", Tries: 1, Attempts: []storage.Attempt{{Number: 1, Status: 200}}}},
			}
			if event.Identity = storage.IdentityOfID(event.ProviderID); i == 0 {
				event.Source, event.Type, event.Deliveries[0].Target, event.Deliveries[0].Status = "other", "rare", "gone", storage.Dead
			}
			return event
		}
		for i := range ids {
			if !yield(storage.Item{Event: describe(i)}, nil) {
				return
			}
		}
		for i, id := range ids {
			event := describe(i)
			payload := storage.Payload{Body: []byte(webhook(event.ProviderID, event.Type, strings.Repeat("Some Text ", 96)))}
			if !yield(storage.Item{Payload: &storage.KeptPayload{ID: id, Sealed: payload.Seal()}}, nil) ||
				!yield(storage.Item{Seen: &storage.Seen{Source: event.Source, Identity: event.Identity, Event: id}}, nil) {
				return
			}
		}
	}
}

// BenchmarkQueries asks over HTTP. HOOKONCE_BENCH_EVENTS sets the store's size.
func BenchmarkQueries(b *testing.B) {
	size, err := strconv.Atoi(cmp.Or(os.Getenv("HOOKONCE_BENCH_EVENTS"), "10000"))
	require.NoError(b, err)
	r, ids, now := newRig(b), make([]storage.ID, size), time.Now()
	for i := range ids {
		ids[i] = storage.NewID(now.Add(time.Duration(i-size) * 10 * time.Millisecond))
	}
	require.NoError(b, r.options.Store.Import(b.Context(), storedEvents(ids)))

	middle := ids[size/2]
	for _, c := range [][2]string{
		{"own ID", "events/" + middle.String()},
		{"provider ID", fmt.Sprint("events/evt_", size/3)},
		{"first page", "events"},
		{"deep page", "events?cursor=" + middle.String()},
		{"by time", "events?until=" + middle.Time().UTC().Format(time.RFC3339)},
		{"common type", "events?type=invoice.*"},
		{"common status", "events?target=billing&status=delivered"},
		{"rare source", "events?source=other"},
		{"rare type", "events?type=rare"},
		{"rare target", "events?target=gone"},
		{"rare status", "events?status=dead"},
		{"source counts", "sources"},
		{"target counts", "targets"},
		{"search for an ID", "events?q=evt_1"},
		{"search for common text", "events?q=kind7"},
	} {
		b.Run(c[0], func(b *testing.B) {
			for b.Loop() {
				require.Equal(b, http.StatusOK, r.call(http.MethodGet, "/api/"+c[1], "").status)
			}
		})
	}
	b.Run("search for absent text", func(b *testing.B) {
		var page api.EventList
		for b.Loop() {
			page = read[api.EventList](r, http.MethodGet, "/api/events?q=nowhere", "")
		}
		b.ReportMetric(float64(min(time.Duration(size), now.Sub(page.SearchedTo)/(10*time.Millisecond))), "searched/op")
	})
}
