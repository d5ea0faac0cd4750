package storagetest

import (
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/storage"
)

func testUpdate(s suite) {
	s.run("changes apply in order, each to the result of the last", func(t *testing.T, f *fixture) {
		id := f.queue(1, "")
		var steps []storage.Change
		for _, letter := range "abcdef" {
			steps = append(steps, storage.Change{Event: id, Apply: onDelivery(billing, func(d *storage.Delivery) { d.Error += string(letter) })})
		}
		f.update(steps...)
		f.update()
		f.reopen()
		require.Equal(t, "abcdef", f.event(id).Deliveries[0].Error)
	})

	s.run("simultaneous changes and repeats are all kept", func(t *testing.T, f *fixture) {
		one, two := f.add(copyOf(1, "same")), f.queue(2, "")
		var writers sync.WaitGroup
		for i := range 50 {
			writers.Go(func() { assert.NoError(t, f.Update(f.ctx, changes(retry(i), []storage.ID{one, two})...)) })
			writers.Go(func() { assert.NoError(t, f.Update(f.ctx, changes(retry(i), []storage.ID{two, one})...)) })
			writers.Go(func() {
				_, err := f.Accept(f.ctx, copyOf(i, "same"))
				assert.NoError(t, err)
			})
		}
		writers.Wait()
		require.Equal(t, 50, f.event(one).Duplicates)
		require.Equal(t, 100, f.event(one).Deliveries[0].Tries)
		require.Equal(t, 100, f.event(two).Deliveries[0].Tries)
		require.Len(t, f.claim(everything()).Leases, 2)
	})

	s.run("a change to an event that is gone is skipped", func(t *testing.T, f *fixture) {
		gone, kept := f.queue(1, ""), f.queue(2, "")
		never := func(*storage.Event) storage.Fate {
			t.Error("a change was applied to an event that is gone")
			return storage.Changed
		}
		f.update(
			storage.Change{Event: storage.NewID(at(3)), Apply: never},
			storage.Change{Event: gone, Apply: erase},
			storage.Change{Event: gone, Apply: never},
			storage.Change{Event: kept, Apply: finish(storage.Dead)},
		)
		f.edit(gone, never)
		f.lists(storage.Query{Limit: plenty}, kept)
		require.Equal(t, storage.Dead, f.event(kept).Status())
	})

	s.run("an added delivery is queued", func(_ *testing.T, f *fixture) {
		unrouted, routed := f.add(NewArrival(stripe, "", at(1))), f.add(NewArrival(stripe, "", at(2), mail))
		f.edit(routed, replay(3, ""))
		f.edit(unrouted, replay(4, ""))
		f.leases(everything(), routed, unrouted)
		f.leases(forTarget(mail), routed)
		f.lists(storage.Query{Filter: storage.Filter{Status: storage.Unrouted}, Limit: plenty})
	})

	s.run("one call may change thousands of events", func(t *testing.T, f *fixture) {
		ids := f.addMany(3000, func(i int) *storage.Arrival { return NewArrival(stripe, fmt.Sprint(i), at(i), billing, mail) })
		f.update(changes(finish(storage.Dead), ids)...)
		require.EqualValues(t, len(ids), f.counts().Events(storage.Filter{Status: storage.Dead}))
		f.update(changes(expire, ids)...)
		require.Empty(t, f.counts())
		require.Equal(t, len(ids), f.forget(horizon, plenty))
		require.Empty(t, Items(t, f))
	})

	for name, remove := range removals() {
		s.run("an event that is "+name+" leaves only its dedupe record", func(t *testing.T, f *fixture) {
			first, other := WithBody(NewArrival(stripe, "evt_1", at(1), billing, mail), Noise(3<<20)), copyOf(2, "other")
			first.Event.Deliveries[0].OrderKey = "k"
			id := f.add(first)
			f.accept(other)
			f.edit(id, remove)

			_, err := f.Event(f.ctx, id)
			require.ErrorIs(t, err, storage.ErrNotFound)
			f.holds(id, nil)
			f.holds(other.Event.ID, nil)
			f.leases(everything())
			f.leases(forTarget(mail))
			require.Empty(t, f.counts())
			require.Equal(t, []storage.Item{{Seen: new(first.Seen())}}, Items(t, f))
		})
	}
}
