package storagetest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/storage"
)

func countsOf(events []*storage.Event) storage.Counts {
	counts := storage.Counts{}
	for _, event := range events {
		for _, standing := range event.Standings() {
			counts[standing.Facet]++
		}
	}
	return counts
}

func testCounts(s suite) {
	s.run("counts follow an event through its life and leave out zeros", func(t *testing.T, f *fixture) {
		facet := func(target string, status storage.Status, lead bool) storage.Facet {
			return storage.Facet{Source: stripe, Type: Type, Target: target, Status: status, Lead: lead}
		}
		id := f.add(NewArrival(stripe, "evt_1", at(1)))
		f.accept(NewArrival(stripe, "evt_1", at(2), billing))
		require.Equal(t, storage.Counts{facet("", storage.Unrouted, true): 1}, f.counts())

		f.edit(id, replay(3, ""))
		f.edit(id, replayTo(mail, 3, ""))
		leases := f.leases(everything(), id)
		require.Equal(t, storage.Counts{facet(billing, storage.Pending, true): 1, facet(mail, storage.Pending, false): 1}, f.counts())

		f.settle(finish(storage.Delivered), leases...)
		require.Equal(t, storage.Counts{facet(billing, storage.Delivered, false): 1, facet(mail, storage.Pending, true): 1}, f.counts())

		f.edit(id, erase)
		require.Empty(t, f.counts())
		f.reopen()
		require.Empty(t, f.counts())
	})

	s.run("counts of simultaneous arrivals add up and survive a restart", func(t *testing.T, f *fixture) {
		want := countsOf(f.addVaried())
		require.Equal(t, want, f.counts())
		f.reopen()
		require.Equal(t, want, f.counts())
	})
}
