package postgres

import (
	"fmt"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/storage/postgres/pgtest"
	"github.com/hookonce/hookonce/storage/storagetest"
)

// BenchmarkDelivery takes events that compress to 2 KB through accept, claim
// and settle, with 64 senders and 32 leases at a time.
func BenchmarkDelivery(b *testing.B) {
	for _, orderKeys := range []int{0, 1000} {
		b.Run(fmt.Sprint("order keys=", orderKeys), func(b *testing.B) {
			store := open(b, pgtest.Start(b).Database(b))
			payload := (&storage.Payload{Body: storagetest.Noise(2000)}).Seal()
			group, ctx := errgroup.WithContext(b.Context())
			var sent atomic.Int64
			b.ResetTimer()
			for range 64 {
				group.Go(func() (err error) {
					for i := int(sent.Add(1)); i <= b.N && err == nil; i = int(sent.Add(1)) {
						next := arrival(stripe, strconv.Itoa(i), "")
						if next.Payload = payload; orderKeys > 0 {
							next.Event.Deliveries[0].OrderKey = strconv.Itoa(i % orderKeys)
						}
						_, err = store.Accept(ctx, next)
					}
					return err
				})
			}
			for delivered := 0; delivered < b.N && ctx.Err() == nil; {
				leases := claim(b, store, asking(32, time.Minute, stripe))
				require.NoError(b, settle(ctx, store, storage.Delivered, leases...))
				delivered += len(leases)
			}
			require.NoError(b, group.Wait())
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "events/s")
		})
	}
}

// BenchmarkMillion reads and claims among a million events of 500 types. A
// tenth wait behind one order key, a tenth have a key each, one in 100,000 is
// dead, and the rest are pending and unordered.
func BenchmarkMillion(b *testing.B) {
	const events = 1_000_000
	store := open(b, pgtest.Start(b).Database(b))
	start := time.Now().Add(-time.Hour)
	var middle storage.ID
	require.NoError(b, store.Import(b.Context(), func(yield func(storage.Item, error) bool) {
		for i := range events {
			event := storagetest.NewArrival(stripe, "", start.Add(time.Duration(i)*time.Millisecond), billing).Event
			event.Type = fmt.Sprintf("type.%03d", i%500)
			switch delivery := &event.Deliveries[0]; {
			case i%100_000 == 7:
				delivery.GiveUp("gone")
				middle = event.ID
			case i < events/10:
				delivery.OrderKey = "one"
			case i < events/5:
				delivery.OrderKey = strconv.Itoa(i)
			}
			if !yield(storage.Item{Event: event}, nil) {
				return
			}
		}
	}))

	for name, query := range map[string]storage.Query{
		"all":          {},
		"a deep page":  {After: middle, Filter: storage.Filter{Target: billing}},
		"oldest first": {OldestFirst: true, Filter: storage.Filter{Status: storage.Pending}},
		"one type":     {Filter: storage.Filter{Type: "type.123"}},
		"many types":   {Filter: storage.Filter{Type: "type.*"}},
		"rare status":  {Filter: storage.Filter{Status: storage.Dead}},
		"a minute":     {Filter: storage.Filter{Source: stripe, Since: start, Until: start.Add(time.Minute)}},
	} {
		b.Run("list "+name, func(b *testing.B) {
			query.Limit = 50
			for b.Loop() {
				page, err := store.List(b.Context(), query)
				require.NoError(b, err)
				require.NotEmpty(b, page)
			}
		})
	}
	b.Run("counts", func(b *testing.B) {
		for b.Loop() {
			counts, err := store.Counts(b.Context())
			require.NoError(b, err)
			require.EqualValues(b, events, counts.Events(storage.Filter{}))
		}
	})
	b.Run("claim for an idle target", func(b *testing.B) {
		idle := asking(32, time.Minute, stripe)
		idle.Target = "idle"
		for b.Loop() {
			require.Empty(b, claim(b, store, idle))
		}
	})
	b.Run("claim and settle 32", func(b *testing.B) {
		for b.Loop() {
			leases := claim(b, store, asking(32, time.Minute, stripe))
			require.Len(b, leases, 32)
			require.NoError(b, settle(b.Context(), store, storage.Delivered, leases...))
		}
	})
}
