package postgres

import (
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/storage/storagetest"
)

func TestNodesShareWrites(t *testing.T) {
	t.Parallel()
	server := startDatabases(t)
	t.Cleanup(func() { assert.NotContains(t, server.Log(), "deadlock") })
	three := func(t *testing.T, url string) []*Store { return []*Store{open(t, url), open(t, url), open(t, url)} }

	server.run(t, "copies that reach all nodes at once make one event", func(t *testing.T, url string) {
		const events, copies = 200, 6
		nodes := three(t, url)
		var receipts [events][copies]storage.Receipt
		var senders errgroup.Group
		for _, n := range rand.New(rand.NewPCG(1, 1)).Perm(events * copies) {
			event, nth := n/copies, n%copies
			senders.Go(func() (err error) {
				receipts[event][nth], err = nodes[nth%3].Accept(t.Context(), arrival(stripe, strconv.Itoa(event), strconv.Itoa(event%7)))
				return err
			})
		}
		require.NoError(t, senders.Wait())

		for _, answers := range receipts {
			firsts := 0
			for _, receipt := range answers {
				require.Equal(t, answers[0].Event, receipt.Event)
				if !receipt.Repeat {
					firsts++
				}
			}
			require.Equal(t, 1, firsts)
			event, err := nodes[0].Event(t.Context(), answers[0].Event)
			require.NoError(t, err)
			require.Equal(t, copies-1, event.Duplicates)
		}
		counts, err := nodes[1].Counts(t.Context())
		require.NoError(t, err)
		require.EqualValues(t, events, counts.Events(storage.Filter{}))
	})

	server.run(t, "each delivery is leased once and in order, whoever accepts and settles it", func(t *testing.T, url string) {
		const keys, perKey = 12, 30
		nodes := three(t, url)
		group, ctx := errgroup.WithContext(t.Context())
		var mu sync.Mutex
		accepted, leased, busy := map[string][]storage.ID{}, map[string][]storage.ID{}, map[string]bool{}
		for k := range keys {
			group.Go(func() error {
				key := strconv.Itoa(k)
				for i := range perKey {
					receipt, err := nodes[(i+k)%3].Accept(ctx, arrival(stripe, "", key))
					if err != nil {
						return err
					}
					mu.Lock()
					accepted[key] = append(accepted[key], receipt.Event)
					mu.Unlock()
				}
				return nil
			})
		}
		var settled atomic.Int64
		deadline := time.Now().Add(atMost)
		for worker := range 6 {
			group.Go(func() error {
				for settled.Load() < keys*perKey && time.Now().Before(deadline) {
					claimed, err := nodes[worker%3].Claim(ctx, asking(4, time.Hour, stripe))
					if err != nil {
						return err
					}
					for _, lease := range claimed.Leases {
						key := lease.Delivery().OrderKey
						mu.Lock()
						assert.False(t, busy[key], "two leases on one key")
						busy[key], leased[key] = true, append(leased[key], lease.Event.ID)
						mu.Unlock()
					}
					time.Sleep(time.Millisecond) // the attempt
					for _, lease := range claimed.Leases {
						mu.Lock()
						busy[lease.Delivery().OrderKey] = false
						mu.Unlock()
					}
					if err := settle(ctx, nodes[(worker+1)%3], storage.Delivered, claimed.Leases...); err != nil {
						return err
					}
					settled.Add(int64(len(claimed.Leases)))
				}
				return nil
			})
		}
		require.NoError(t, group.Wait())
		require.Equal(t, accepted, leased)
	})

	server.run(t, "repeats, expiry and forgetting race without harm to the counts", func(t *testing.T, url string) {
		nodes := three(t, url)
		var group errgroup.Group
		for worker := range 18 {
			group.Go(func() error {
				node, random := nodes[worker%3], rand.New(rand.NewPCG(2, uint64(worker)))
				for range 40 {
					id := random.IntN(20)
					receipt, err := node.Accept(t.Context(), arrival(stripe, strconv.Itoa(id), strconv.Itoa(id%3)))
					if err == nil && random.IntN(2) == 0 {
						if err = node.Update(t.Context(), storage.Change{Event: receipt.Event, Apply: expire}); err == nil {
							_, err = node.Forget(t.Context(), time.Now().Add(time.Hour), 10)
						}
					}
					if err != nil {
						return err
					}
				}
				return nil
			})
		}
		require.NoError(t, group.Wait())

		events, err := nodes[0].List(t.Context(), storage.Query{Limit: 1000})
		require.NoError(t, err)
		counts, err := nodes[0].Counts(t.Context())
		require.NoError(t, err)
		require.EqualValues(t, len(events), counts.Events(storage.Filter{}))
		for left := len(events); left > 0; {
			leases := claim(t, nodes[0], asking(100, time.Hour, stripe))
			require.NotEmpty(t, leases, "a line has lost its head")
			require.NoError(t, settle(t.Context(), nodes[0], storage.Delivered, leases...))
			left -= len(leases)
		}
	})

	server.run(t, "edits to a note from all nodes all count", func(t *testing.T, url string) {
		nodes := three(t, url)
		var group errgroup.Group
		for i := range 90 {
			group.Go(func() error {
				_, err := storage.Table[int]{Store: nodes[i%3], Kind: "tally"}.Update(t.Context(), strconv.Itoa(i%2), func(n *int) { *n++ })
				return err
			})
		}
		require.NoError(t, group.Wait())
		tallies, err := storage.Table[int]{Store: nodes[0], Kind: "tally"}.All(t.Context())
		require.NoError(t, err)
		require.Equal(t, map[string]int{"0": 45, "1": 45}, tallies)
	})

	server.run(t, "an event on one node wakes another", func(t *testing.T, url string) {
		a, b := open(t, url), open(t, url)
		add(t, a, stripe, "")
		requireWakeup(t, b)
	})

	server.run(t, "an arrival that is offered again is stored once", func(t *testing.T, url string) {
		store := open(t, url)
		for _, again := range []*storage.Arrival{arrival(stripe, "", "key"), arrival(stripe, "evt_1", "key")} {
			for range 2 {
				receipt, err := store.Accept(t.Context(), again)
				require.NoError(t, err)
				require.Equal(t, again.Event.ID, receipt.Event)
			}
		}
		counts, err := store.Counts(t.Context())
		require.NoError(t, err)
		require.EqualValues(t, 2, counts.Events(storage.Filter{Type: storagetest.Type}))
	})
}

func requireWakeup(t *testing.T, store *Store) {
	t.Helper()
	select {
	case <-store.Wakeups(billing):
	case <-time.After(atMost):
		require.FailNow(t, "no wakeup came")
	}
}
