package storagetest

import (
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/storage"
)

// comesBackBy requires that a claim asks for another no later than given.
func (f *fixture) comesBackBy(claimed storage.Claimed, ms int) {
	f.t.Helper()
	require.False(f.t, claimed.Next.IsZero(), "Next says never, but a delivery is due at %s", at(ms))
	require.False(f.t, claimed.Next.After(at(ms)), "Next is %s, but a delivery is due at %s", claimed.Next, at(ms))
}

func testClaim(s suite) {
	s.run("the earliest come first, up to the limit, across sources", func(_ *testing.T, f *fixture) {
		ids := make([]storage.ID, 6)
		for i, due := range []int{4, 1, 5, 0, 3, 2} {
			arrival := NewArrival([]string{stripe, github}[due%2], "", at(i), billing)
			arrival.Event.Deliveries[0].Due = at(due)
			ids[due] = f.add(arrival)
		}
		f.leases(upTo(1), ids[0])
		f.leases(upTo(3), ids[1:4]...)
		f.leases(upTo(3), ids[4:]...)
		f.leases(everything())
	})

	s.run("only what is due is leased, and Next names the rest", func(t *testing.T, f *fixture) {
		first, second := f.queue(10, ""), f.queue(20, "k")
		claimed := f.claim(dueBy(9))
		require.Empty(t, claimed.Leases)
		f.comesBackBy(claimed, 10)
		f.leases(dueBy(10), first)
		f.comesBackBy(f.claim(dueBy(19)), 20)
		f.leases(dueBy(20), second)
	})

	s.run("a claim that reached ahead hides nothing from the next", func(_ *testing.T, f *fixture) {
		late := f.queue(5000, "")
		f.settle(nil, f.leases(everything(), late)...)
		f.leases(dueBy(10), f.queue(10, ""))
		f.leases(dueBy(5000), late)
	})

	s.run("deliveries from other sources stay queued", func(_ *testing.T, f *fixture) {
		orphans := f.addMany(300, func(i int) *storage.Arrival { return NewArrival("stripe2", "", at(i), billing) })
		id := f.queue(1000, "")
		f.leases(upTo(1), id)
		f.leases(everything())
		f.leases(fromSources(stripe, "stripe2"), orphans...)
	})

	s.run("each target has its own queue and leases", func(t *testing.T, f *fixture) {
		both, other := f.add(NewArrival(stripe, "", at(1), billing, mail)), f.add(NewArrival(stripe, "", at(2), "billing2"))
		f.leases(forTarget("bill"))
		toBilling, toMail := f.leases(everything(), both)[0], f.leases(forTarget(mail), both)[0]
		require.Equal(t, mail, toMail.Delivery().Target)
		f.settle(nil, toBilling)
		f.leases(forTarget(mail))
		f.leases(everything(), both)
		f.leases(forTarget("billing2"), other)
	})

	s.run("a lease keeps the event as it was when claimed", func(t *testing.T, f *fixture) {
		id := f.queue(1, "")
		f.edit(id, retry(2))
		want, lease := f.event(id), f.leases(everything(), id)[0]
		f.settle(retry(3), lease)
		require.Equal(t, want, lease.Event)
	})

	s.run("a lease brings only a small payload along", func(t *testing.T, f *fixture) {
		fits, over := queued(1, ""), queued(2, "")
		fits.Payload, over.Payload = Noise(storage.InlinePayload), Noise(storage.InlinePayload+1)
		leases := f.leases(everything(), f.add(fits), f.add(over))
		require.Equal(t, fits.Payload, leases[0].Payload)
		require.Nil(t, leases[1].Payload)
	})

	s.run("a lease that ends with no change can be taken again", func(_ *testing.T, f *fixture) {
		id := f.queue(1, "")
		f.settle(nil, f.leases(everything(), id)...)
		f.settle(func(*storage.Event) storage.Fate { return storage.Unchanged }, f.leases(everything(), id)...)
		f.leases(everything(), id)
	})

	s.run("a retry is leased again when it is due", func(_ *testing.T, f *fixture) {
		id := f.queue(1, "")
		f.settle(retry(100), f.leases(everything(), id)...)
		f.leases(dueBy(99))
		f.comesBackBy(f.claim(dueBy(99)), 100)
		f.leases(dueBy(100), id)
	})

	for name, exit := range exits() {
		s.run("a delivery that is "+name+" leaves the queue", func(_ *testing.T, f *fixture) {
			leased, waiting := f.queue(1, ""), f.queue(2, "")
			f.settle(exit, f.leases(upTo(1), leased)...)
			f.edit(waiting, exit)
			f.leases(everything())
			f.reopen()
			f.leases(everything())
		})
	}

	s.run("a replay waits for the lease that is out", func(t *testing.T, f *fixture) {
		id := f.queue(10, "")
		lease := f.leases(everything(), id)[0]
		for _, change := range []edit{replay(5, ""), finish(storage.Discarded), replay(20, "")} {
			f.edit(id, change)
			f.leases(everything())
		}
		f.settle(nil, lease)
		require.Equal(t, 2, f.leases(everything(), id)[0].Delivery().Round)
	})

	for name, keys := range map[string][2]string{"gains": {"", "k"}, "changes": {"k", "other"}, "loses": {"k", ""}} {
		s.run("a replay that "+name+" its order key waits for the lease that is out", func(_ *testing.T, f *fixture) {
			id := f.queue(1, keys[0])
			leases := f.leases(everything(), id)
			f.edit(id, replay(2, keys[1]))
			f.leases(everything())
			f.wakes(billing, func() { f.settle(nil, leases...) })
			f.inTurn(id)
		})
	}

	s.run("a delivery that was put off takes its new place among the others", func(_ *testing.T, f *fixture) {
		first, second := f.queue(1, ""), f.queue(3, "")
		f.leases(dueBy(0))
		f.edit(first, retry(2))
		f.leases(everything(), first, second)
	})

	s.run("a lease still ends with its change after a replay", func(t *testing.T, f *fixture) {
		id := f.queue(1, "")
		lease := f.leases(everything(), id)[0]
		f.edit(id, replay(2, ""))
		f.settle(retry(3), lease)
		require.Equal(t, 1, f.leases(everything(), id)[0].Delivery().Tries)
	})

	s.run("closing gives up the leases", func(_ *testing.T, f *fixture) {
		ids := []storage.ID{f.queue(1, ""), f.queue(2, "k")}
		f.leases(everything(), ids...)
		f.reopen()
		f.leases(everything(), ids...)
	})

	s.run("deliveries due at one instant are each leased once", func(t *testing.T, f *fixture) {
		ids := f.addMany(100, func(int) *storage.Arrival { return queued(1, "") })
		var got []storage.ID
		for range 15 {
			for _, lease := range f.claim(upTo(7)).Leases {
				got = append(got, lease.Event.ID)
			}
		}
		require.Equal(t, sorted(ids), sorted(got))
	})

	s.run("no delivery is leased twice at once", func(t *testing.T, f *fixture) {
		const rounds = 3
		ids := f.addMany(200, func(i int) *storage.Arrival { return queued(i, "") })
		attempt := onDelivery(billing, func(d *storage.Delivery) {
			if d.Record(storage.Attempt{}); d.Tries >= rounds {
				d.Finish(storage.Delivered)
			}
		})
		type try struct {
			event  storage.ID
			number int
		}
		var held sync.Map
		f.work(len(ids)*rounds, func(lease *storage.Lease) edit {
			_, twice := held.LoadOrStore(try{lease.Event.ID, lease.Delivery().Tries}, true)
			assert.False(t, twice, "%s was leased twice for one attempt", lease.Event.ID)
			return attempt
		})
		f.leases(everything())
		require.EqualValues(t, len(ids), f.counts().Events(storage.Filter{Status: storage.Delivered}))
	})

	s.run("a backlog of thousands yields to what falls due earlier", func(_ *testing.T, f *fixture) {
		const page = 250
		backlog := f.addMany(20*page, func(i int) *storage.Arrival { return queued(1000+i, "") })
		for round := 0; len(backlog) > page; round++ {
			f.settle(finish(storage.Delivered), f.leases(upTo(page), backlog[:page]...)...)
			last := backlog[len(backlog)-1]
			f.edit(last, retry(900-round))
			backlog = slices.Concat([]storage.ID{f.queue(500-round, ""), last}, backlog[page:len(backlog)-1])
			if round == 10 {
				f.reopen()
			}
		}
		f.leases(everything(), backlog...)
	})
}
