package storagetest

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/storage"
)

// copyOf is a request for the event evt_1 with the given body.
func copyOf(ms int, body string) *storage.Arrival {
	return WithBody(NewArrival(stripe, "evt_1", at(ms), billing), []byte(body))
}

// windowed is a copy whose identity lasts for a second.
func windowed(ms int) *storage.Arrival {
	arrival := copyOf(ms, "same")
	arrival.Window = time.Second
	return arrival
}

func testDedupe(s suite) {
	s.run("a new event is stored with its payload, record and deliveries", func(t *testing.T, f *fixture) {
		arrival := NewArrival(stripe, "evt_1", at(1), billing, mail)
		id := f.add(arrival)
		f.reopen()
		require.Equal(t, arrival.Event, f.event(id))
		require.Equal(t, []storage.Seen{arrival.Seen()}, f.find("evt_1"))
		require.Empty(t, f.find("evt_2"))
		f.holds(id, arrival.Payload)
		f.leases(everything(), id)
		f.leases(forTarget(mail), id)
	})

	s.run("a repeat is counted and nothing of it is stored", func(t *testing.T, f *fixture) {
		first, repeat := copyOf(1, "same"), copyOf(horizon, "same")
		id := f.add(first)
		f.reopen()
		require.Equal(t, storage.Receipt{Event: id, Repeat: true}, f.accept(repeat))
		first.Event.Duplicates = 1
		require.Equal(t, []*storage.Event{first.Event}, f.list(storage.Query{Limit: plenty}))
		require.Equal(t, []storage.Seen{first.Seen()}, f.find("evt_1"))
		f.holds(repeat.Event.ID, nil)
		f.inTurn(id)
	})

	s.run("200 simultaneous copies make one event", func(t *testing.T, f *fixture) {
		receipts := make([]storage.Receipt, 200)
		start := make(chan struct{})
		var senders sync.WaitGroup
		for i := range receipts {
			senders.Go(func() {
				<-start
				var err error
				receipts[i], err = f.Accept(f.ctx, copyOf(i, "same"))
				assert.NoError(t, err)
			})
		}
		close(start)
		senders.Wait()

		id := receipts[0].Event
		answers := map[storage.Receipt]int{}
		for _, receipt := range receipts {
			answers[receipt]++
		}
		require.Equal(t, map[storage.Receipt]int{{Event: id}: 1, {Event: id, Repeat: true}: 199}, answers)
		require.Equal(t, 199, f.event(id).Duplicates)
		f.inTurn(id)
	})

	s.run("each source has its own identities", func(t *testing.T, f *fixture) {
		records := map[string]storage.Seen{}
		for i, source := range []string{"b", "a-b", "a", "ab", "Z", "a_a"} {
			arrival := NewArrival(source, "evt_1", at(i))
			f.add(arrival)
			records[source] = arrival.Seen()
		}
		want := []storage.Seen{records["Z"], records["a"], records["a-b"], records["a_a"], records["ab"], records["b"]}
		require.Equal(t, want, f.find("evt_1"))
	})

	s.run("events with no identity are never merged", func(t *testing.T, f *fixture) {
		f.leases(everything(), f.queue(1, ""), f.queue(2, ""))
		records, err := f.Find(f.ctx, storage.Identity{})
		require.NoError(t, err)
		require.Empty(t, records)
	})

	s.run("an identity lapses at the end of the first copy's window", func(t *testing.T, f *fixture) {
		first := f.add(windowed(0))
		require.Equal(t, storage.Receipt{Event: first, Repeat: true}, f.accept(windowed(999)))
		heir := windowed(1000)
		second := f.add(heir)
		require.Equal(t, storage.Receipt{Event: second, Repeat: true}, f.accept(windowed(1999)))
		require.Equal(t, []storage.Seen{heir.Seen()}, f.find("evt_1"))
		f.leases(everything(), first, second)
	})

	s.run("a strict repeat with another body leaves no trace", func(t *testing.T, f *fixture) {
		first, other, exact := copyOf(1, "same"), copyOf(2, "other"), copyOf(3, "same")
		first.Strict, other.Strict, exact.Strict = true, true, true
		id := f.add(first)
		require.Equal(t, storage.Receipt{Event: id, Repeat: true, Differs: true}, f.accept(other))
		require.Equal(t, first.Event, f.event(id))
		f.holds(other.Event.ID, nil)
		require.Equal(t, storage.Receipt{Event: id, Repeat: true}, f.accept(exact))
		require.Equal(t, 1, f.event(id).Duplicates)
	})

	for name, size := range map[string]int{"small": 10, "large": 3 << 20} {
		s.run("the newest three differing copies are kept when "+name, func(t *testing.T, f *fixture) {
			first := copyOf(0, "first")
			id := f.add(first)
			var copies []*storage.Arrival
			for i := range 5 {
				copies = append(copies, copyOf(i+1, string(Noise(size+i))))
				require.Equal(t, storage.Receipt{Event: id, Repeat: true, Differs: true}, f.accept(copies[i]))
			}
			f.reopen()
			f.holds(id, first.Payload)
			f.holds(copies[0].Event.ID, nil)
			f.holds(copies[1].Event.ID, nil)
			first.Event.Duplicates, first.Event.Differing = 5, 5
			for _, kept := range copies[2:] {
				f.holds(kept.Event.ID, kept.Payload)
				first.Event.Copies = append(first.Event.Copies, storage.Copy{ID: kept.Event.ID, Size: kept.Event.Size})
			}
			require.Equal(t, first.Event, f.event(id))
		})
	}

	s.run("simultaneous differing copies leave no stray payload", func(t *testing.T, f *fixture) {
		ids := f.addMany(100, func(i int) *storage.Arrival { return copyOf(i, fmt.Sprint(i)) })
		event := f.event(f.find("evt_1")[0].Event)
		require.Equal(t, 99, event.Differing)
		var stored []storage.ID
		for i, payload := range f.payloads(ids...) {
			if payload != nil {
				stored = append(stored, ids[i])
			}
		}
		require.Len(t, stored, 4)
		f.sameIDs(sorted(event.PayloadIDs()), stored)
	})

	for name, remove := range removals() {
		s.run("a repeat of an event that was "+name+" is still a repeat", func(t *testing.T, f *fixture) {
			id := f.add(copyOf(1, "same"))
			f.edit(id, remove)
			f.reopen()
			other := copyOf(3, "other")
			require.Equal(t, storage.Receipt{Event: id, Repeat: true}, f.accept(copyOf(2, "same")))
			require.Equal(t, storage.Receipt{Event: id, Repeat: true, Differs: true}, f.accept(other))
			f.holds(other.Event.ID, nil)
			f.lists(storage.Query{Limit: plenty})
			f.leases(everything())
		})
	}
}
