package storagetest

import (
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/storage"
)

// awkward are texts that trouble keys and SQL. Several are prefixes of others,
// or differ only where a careless engine would not look.
func awkward(longest int) []string {
	long := string(Noise(longest - 1))
	return []string{
		"a", "A", "a ", "a\x00", "a\x00b", "a\x00\x00", "a\xff", "a\xfe", "\x00", "\xff", "\xff\xff\xff", "a/b", "a%", "a_", "ab",
		`\x61`, `\`, `'; --`, `{"a",NULL}`, "\r\n", "\u00e9", "e\u0301", long + "1", long + "2",
	}
}

func testBytes(s suite) {
	s.run("any type is kept, counted and listed apart", func(t *testing.T, f *fixture) {
		var events []*storage.Event
		for i, eventType := range append(awkward(256), "") {
			arrival := queued(i, "")
			arrival.Event.Type = strings.ReplaceAll(eventType, "*", "-")
			f.add(arrival)
			events = append(events, arrival.Event)
		}
		f.reopen()
		require.Equal(t, countsOf(events), f.counts())
		require.Equal(t, events, f.list(storage.Query{OldestFirst: true, Limit: plenty}))
		for _, event := range events[:len(events)-1] {
			f.lists(storage.Query{Filter: storage.Filter{Type: event.Type}, Limit: plenty}, event.ID)
		}
	})

	s.run("any provider ID is kept and told apart", func(t *testing.T, f *fixture) {
		for i, providerID := range append(awkward(100_000), string(Noise(2_000_000))) {
			id := f.add(NewArrival(stripe, providerID, at(i), billing))
			require.Equal(t, storage.Receipt{Event: id, Repeat: true}, f.accept(NewArrival(stripe, providerID, at(horizon))))
			f.inTurn(id)
			require.True(t, f.event(id).ProviderID == providerID, "provider ID %d changed", i)
		}
		f.reopen()
		f.sameContent(f.restored())
	})

	s.run("any order key has a line of its own", func(_ *testing.T, f *fixture) {
		keys := awkward(64)
		var fronts, backs []storage.ID
		for i, key := range keys {
			fronts = append(fronts, f.queue(i, key))
			backs = append(backs, f.queue(len(keys)+i, key))
		}
		f.reopen()
		for i, lease := range f.leases(everything(), fronts...) {
			f.settle(finish(storage.Delivered), lease)
			f.leases(everything(), backs[i])
		}
	})

	s.run("any bytes survive in a history", func(t *testing.T, f *fixture) {
		text := strings.Join(awkward(100), "")
		arrival := queued(1, "")
		apply := func(event *storage.Event) storage.Fate {
			event.Deliveries[0].Record(storage.Attempt{At: at(1).Add(1), Duration: 1, Error: text, Reply: text})
			event.Deliveries[0].GiveUp(text)
			event.Log(storage.Action{At: at(2), What: "discard", Targets: []string{billing}, By: text})
			return storage.Changed
		}
		f.edit(f.add(arrival), apply)
		apply(arrival.Event)
		require.Equal(t, arrival.Event, f.event(arrival.Event.ID))
	})

	for name, size := range map[string]int{"no bytes": 0, "1 KiB": 1 << 10, "1 MiB": 1 << 20, "25 MiB": 25 << 20} {
		s.run("a body of "+name+" comes back byte for byte", func(t *testing.T, f *fixture) {
			sent := &storage.Payload{
				Header: map[string][]string{"X-\x00\xff": awkward(1000), "": {""}},
				Query:  "a=\x00\xff",
				Body:   Noise(size),
			}
			id := f.add(WithPayload(queued(1, ""), sent))
			f.reopen()
			got, err := storage.LoadPayload(f.ctx, f, id)
			require.NoError(t, err)
			got.Body = append([]byte{}, got.Body...)
			require.True(t, reflect.DeepEqual(sent, got), "the payload changed")
		})
	}

	s.run("large bodies may arrive together", func(_ *testing.T, f *fixture) {
		var arrivals []*storage.Arrival
		for i := range 24 {
			arrivals = append(arrivals, WithBody(queued(i, ""), Noise(900_000+i*10_000)))
		}
		for i, id := range f.addMany(len(arrivals), func(i int) *storage.Arrival { return arrivals[i] }) {
			f.holds(id, arrivals[i].Payload)
		}
	})

	s.run("payloads come in the order asked for", func(t *testing.T, f *fixture) {
		one, two := NewArrival(stripe, "evt_1", at(1)), NewArrival(stripe, "evt_2", at(2))
		first, second := f.add(one), f.add(two)
		require.Equal(t, []storage.Sealed{two.Payload, nil, one.Payload, two.Payload}, f.payloads(second, storage.NewID(at(3)), first, second))
		require.Empty(t, f.payloads())
	})

	s.run("the store shares no memory with its callers", func(t *testing.T, f *fixture) {
		arrival := NewArrival(stripe, "evt_1", at(1), billing)
		want, payload := clone(arrival.Event), append(storage.Sealed{}, arrival.Payload...)
		id := f.add(arrival)
		f.accept(copyOf(2, "other"))
		f.edit(id, retry(5))
		require.Equal(t, want, arrival.Event)

		want, counts := clone(f.event(id)), countsOf([]*storage.Event{want})
		for _, event := range []*storage.Event{arrival.Event, f.event(id), f.list(storage.Query{Limit: 1})[0]} {
			event.Type, event.Deliveries[0].Key = "scribbled", "scribbled"
		}
		clear(arrival.Payload)
		clear(f.payloads(id)[0])
		clear(f.counts())

		lease := f.leases(everything(), id)[0]
		require.Equal(t, want, lease.Event)
		require.Equal(t, payload, lease.Payload)
		require.Equal(t, want, f.event(id))
		require.Equal(t, counts, f.counts())
		f.holds(id, payload)
	})
}
