package storagetest

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/storage"
)

// addEverything stores items of every kind.
func (f *fixture) addEverything() {
	f.t.Helper()
	events := f.addVaried()
	f.accept(WithBody(NewArrival(stripe, "evt_0", at(200)), []byte("differs")))
	f.edit(events[2].ID, erase)
	f.add(WithBody(queued(201, ""), Noise(3<<20)))
	f.line()
	f.setNote("pause", billing, []byte("true"), nil)
	f.setNote("refusal", "1", []byte("{}"), sealed(100))
}

// fingerprints describes items briefly, in an order of its own.
func fingerprints(items []storage.Item) []string {
	var prints []string
	for _, item := range items {
		encoded, _ := item.MarshalMsg(nil) // records always encode
		prints = append(prints, fmt.Sprintf("%.24q %x", encoded, sha256.Sum256(encoded)))
	}
	slices.Sort(prints)
	return prints
}

func (f *fixture) sameContent(other *fixture) {
	f.t.Helper()
	require.Equal(f.t, fingerprints(Items(f.t, f)), fingerprints(Items(f.t, other)))
	require.Equal(f.t, f.counts(), other.counts())
}

func testExport(s suite) {
	s.run("an export has each thing once, events first", func(t *testing.T, f *fixture) {
		first, differing, gone, damaged := copyOf(1, "same"), copyOf(2, "other"), NewArrival(github, "gone", at(3)), queued(4, "k")
		damaged.Payload[0]++
		f.add(first)
		f.accept(differing)
		f.edit(f.add(gone), expire)
		f.leases(everything(), first.Event.ID, f.add(damaged))
		f.setNote("refusal", "1", []byte("{}"), sealed(10))

		items := Items(t, f)
		require.ElementsMatch(t, []storage.Item{{Event: f.event(first.Event.ID)}, {Event: damaged.Event}}, items[:2])
		require.ElementsMatch(t, []storage.Item{
			{Payload: &storage.KeptPayload{ID: first.Event.ID, Sealed: first.Payload}},
			{Payload: &storage.KeptPayload{ID: differing.Event.ID, Sealed: differing.Payload}},
			{Payload: &storage.KeptPayload{ID: damaged.Event.ID, Sealed: damaged.Payload}},
			{Payload: &storage.KeptPayload{ID: storage.AttachmentID("refusal", "1"), Sealed: sealed(10)}},
			{Seen: new(first.Seen())},
			{Seen: new(gone.Seen())},
			{Place: &storage.Place{Event: damaged.Event.ID, Target: billing}},
			{Note: &storage.Note{Kind: "refusal", Key: "1", Value: []byte("{}")}},
		}, items[2:])
	})

	s.run("an export is one snapshot and does not hold up writes", func(t *testing.T, f *fixture) {
		f.addEverything()
		want := Items(t, f)
		var got []storage.Item
		for item, err := range f.Export(f.ctx) {
			require.NoError(t, err)
			if got = append(got, item); len(got) == 1 {
				f.update(changes(erase, idsOf(f.list(storage.Query{Limit: plenty})))...)
				f.forget(horizon, plenty)
				f.add(NewArrival(stripe, "late", at(horizon), billing))
				f.setNote("refusal", "1", nil, nil)
			}
		}
		require.Equal(t, fingerprints(want), fingerprints(got))
	})

	s.run("an export may be left at any item", func(t *testing.T, f *fixture) {
		f.add(copyOf(1, "same"))
		f.line()
		f.setNote("refusal", "1", []byte("{}"), sealed(10))
		items := Items(t, f)
		for last := range items {
			for _, err := range f.Export(f.ctx) {
				require.NoError(t, err)
				if last--; last < 0 {
					break
				}
			}
		}
		f.reopen()
		require.Len(t, Items(t, f), len(items))
	})
}

func testImport(s suite) {
	s.run("an import brings back all that was exported", func(t *testing.T, f *fixture) {
		f.addEverything()
		restored := f.restored()
		f.sameContent(restored)
		restored.reopen()
		f.sameContent(restored)
		query := storage.Query{Filter: storage.Filter{Target: mail, Status: storage.Dead}, Limit: plenty}
		require.Equal(t, f.list(query), restored.list(query))
		require.Len(t, restored.claim(everything()).Leases, len(f.claim(everything()).Leases))
	})

	s.run("lines keep their order, whatever the order of the other items", func(t *testing.T, f *fixture) {
		first, second, third := f.line()
		f.update(changes(replay(0, "k"), []storage.ID{second, first})...)
		f.leases(everything(), third)
		items := Items(t, f)
		slices.Reverse(items[:3])
		slices.SortStableFunc(items[3:], func(a, b storage.Item) int { return rank(b) - rank(a) })

		restored := newFixture(t, f.engine)
		restored.leases(everything())
		require.NoError(t, restored.Import(f.ctx, Stream(items, nil)))
		restored.inTurn(third, second, first, restored.queue(0, "k"))
	})

	s.run("dedupe records hold, and are forgotten only after their events", func(t *testing.T, f *fixture) {
		kept, gone := f.add(copyOf(1, "same")), f.add(NewArrival(stripe, "gone", at(2)))
		f.edit(gone, expire)
		restored := f.restored()
		require.Equal(t, storage.Receipt{Event: kept, Repeat: true}, restored.accept(copyOf(3, "same")))
		require.Equal(t, storage.Receipt{Event: gone, Repeat: true}, restored.accept(NewArrival(stripe, "gone", at(4))))
		require.Equal(t, 1, restored.forget(horizon, plenty))
		require.Empty(t, restored.find("gone"))
		restored.edit(kept, expire)
		require.Equal(t, 1, restored.forget(horizon, plenty))
	})

	s.run("an event whose payload is missing is leased without one", func(t *testing.T, f *fixture) {
		event := queued(1, "").Event
		require.NoError(t, f.Import(f.ctx, Stream([]storage.Item{{Event: event}}, nil)))
		require.Nil(t, f.leases(everything(), event.ID)[0].Payload)
		f.holds(event.ID, nil)
	})

	s.run("a payload that is damaged down to nothing does not stop an import", func(t *testing.T, f *fixture) {
		event := queued(1, "").Event
		require.NoError(t, f.Import(f.ctx, Stream([]storage.Item{{Event: event}, {Payload: &storage.KeptPayload{ID: event.ID}}}, nil)))
		_, err := storage.LoadPayload(f.ctx, f.restored(), event.ID)
		require.ErrorIs(t, err, storage.ErrDamaged)
	})

	s.run("an import that fails at the end keeps nothing", func(t *testing.T, f *fixture) {
		f.addEverything()
		f.addMany(3000, func(i int) *storage.Arrival { return WithBody(queued(i, fmt.Sprint(i%10)), Noise(4000)) })
		empty := newFixture(t, f.engine)
		empty.setNote("pause", billing, []byte("mine"), nil)
		empty.setNote("refusal", "1", []byte("mine"), sealed(7))
		before := fingerprints(Items(t, empty))

		failure := errors.New("the file is cut")
		require.ErrorIs(t, empty.Import(f.ctx, Stream(Items(t, f), failure)), failure)
		for range 2 {
			require.Equal(t, before, fingerprints(Items(t, empty)))
			require.Empty(t, empty.counts())
			empty.lists(storage.Query{Limit: plenty})
			empty.leases(everything())
			empty.reopen()
		}
		require.NoError(t, empty.Import(f.ctx, f.Export(f.ctx)))
		f.sameContent(empty)
	})

	s.run("a store with an event or a dedupe record is refused", func(t *testing.T, f *fixture) {
		refused := func() {
			before := Items(t, f)
			require.ErrorIs(t, f.Import(f.ctx, Stream([]storage.Item{{Event: queued(9, "").Event}}, nil)), storage.ErrNotEmpty)
			require.Equal(t, fingerprints(before), fingerprints(Items(t, f)))
		}
		anonymous := f.queue(1, "")
		refused()
		f.update(changes(erase, []storage.ID{anonymous, f.add(copyOf(2, "same"))})...)
		refused()
		f.forget(horizon, plenty)
		require.NoError(t, f.Import(f.ctx, Stream(nil, nil)))
	})

	s.run("imported notes replace only those of the same kind and key", func(t *testing.T, f *fixture) {
		f.setNote("pause", billing, []byte("old"), nil)
		f.setNote("pause", mail, []byte("kept"), sealed(10))
		note := storage.Note{Kind: "pause", Key: billing, Value: []byte("new")}
		require.NoError(t, f.Import(f.ctx, Stream([]storage.Item{{Note: &note}}, nil)))
		require.Equal(t, []storage.Note{note, {Kind: "pause", Key: mail, Value: []byte("kept")}}, f.notes("pause"))
		f.holds(storage.AttachmentID("pause", mail), sealed(10))
	})
}

// rank sorts places ahead of the other items that follow the events.
func rank(item storage.Item) int {
	if item.Place != nil {
		return 1
	}
	return 0
}
