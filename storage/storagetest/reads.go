package storagetest

import (
	"bytes"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/storage"
)

func (f *fixture) event(id storage.ID) *storage.Event {
	f.t.Helper()
	event, err := f.Event(f.ctx, id)
	require.NoError(f.t, err)
	return event
}

func (f *fixture) find(providerID string) []storage.Seen {
	f.t.Helper()
	records, err := f.Find(f.ctx, storage.IdentityOfID(providerID))
	require.NoError(f.t, err)
	return append([]storage.Seen(nil), records...)
}

func (f *fixture) list(query storage.Query) []*storage.Event {
	f.t.Helper()
	events, err := f.List(f.ctx, query)
	require.NoError(f.t, err)
	return append([]*storage.Event(nil), events...)
}

// lists requires that a query finds exactly the given events, in order.
func (f *fixture) lists(query storage.Query, want ...storage.ID) {
	f.t.Helper()
	f.sameIDs(want, idsOf(f.list(query)), "%+v", query)
}

func idsOf(events []*storage.Event) (ids []storage.ID) {
	for _, event := range events {
		ids = append(ids, event.ID)
	}
	return ids
}

func (f *fixture) counts() storage.Counts {
	f.t.Helper()
	counts, err := f.Counts(f.ctx)
	require.NoError(f.t, err)
	if counts == nil {
		return storage.Counts{}
	}
	return counts
}

func (f *fixture) payloads(ids ...storage.ID) []storage.Sealed {
	f.t.Helper()
	payloads, err := f.Payloads(f.ctx, ids...)
	require.NoError(f.t, err)
	require.Len(f.t, payloads, len(ids))
	return payloads
}

// holds requires that a payload is as given, where nil stands for none. It
// does not print the bytes, which may be many.
func (f *fixture) holds(id storage.ID, want storage.Sealed) {
	f.t.Helper()
	got := f.payloads(id)[0]
	require.True(f.t, bytes.Equal(want, got) && (want == nil) == (got == nil),
		"payload %s differs: want %d bytes, got %d", id, len(want), len(got))
}

// deferred lists by ID, since Deferred promises no order.
func (f *fixture) deferred(target string, after time.Time, limit int) []storage.ID {
	f.t.Helper()
	ids, err := f.Deferred(f.ctx, target, after, limit)
	require.NoError(f.t, err)
	return sorted(ids)
}
