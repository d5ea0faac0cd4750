package storage_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/storage/badger"
)

func newTable(t *testing.T) storage.Table[int] {
	t.Helper()
	store, err := badger.Open(badger.Options{Dir: t.TempDir()})
	require.NoError(t, err)
	t.Cleanup(func() { store.Close() })
	return storage.Table[int]{Store: store, Kind: "tally"}
}

func TestATableTellsAZeroValueFromNone(t *testing.T) {
	t.Parallel()
	table := newTable(t)
	require.NoError(t, table.Put(t.Context(), "zero", 0, nil))
	for key, want := range map[string]bool{"zero": true, "none": false} {
		value, found, err := table.Get(t.Context(), key)
		require.NoError(t, err)
		require.Zero(t, value)
		require.Equal(t, want, found, key)
	}
}

func TestPruningRemovesStaleNotesWithTheirAttachments(t *testing.T) {
	t.Parallel()
	table, ctx := newTable(t), t.Context()
	require.NoError(t, table.Put(ctx, "stale", 1, (&storage.Payload{Query: "attached"}).Seal()))
	fresh, err := table.Update(ctx, "fresh", func(n *int) { *n += 2 })
	require.NoError(t, err)
	require.Equal(t, 2, fresh)
	attachment, err := storage.LoadPayload(ctx, table.Store, storage.AttachmentID("tally", "stale"))
	require.NoError(t, err)
	require.Equal(t, "attached", attachment.Query)

	require.NoError(t, table.Prune(ctx, func(_ string, n int) bool { return n < 2 }))
	left, err := table.All(ctx)
	require.NoError(t, err)
	require.Equal(t, map[string]int{"fresh": 2}, left)
	_, err = storage.LoadPayload(ctx, table.Store, storage.AttachmentID("tally", "stale"))
	require.ErrorIs(t, err, storage.ErrDamaged)
}

func TestAnUnreadableNoteIsReportedAndLeftAlone(t *testing.T) {
	t.Parallel()
	table, ctx := newTable(t), t.Context()
	require.NoError(t, storage.Table[string](table).Put(ctx, "key", "text", nil))

	_, _, err := table.Get(ctx, "key")
	require.ErrorIs(t, err, storage.ErrDamaged)
	_, err = table.All(ctx)
	require.ErrorIs(t, err, storage.ErrDamaged)
	_, err = table.Update(ctx, "key", func(n *int) { *n++ })
	require.ErrorIs(t, err, storage.ErrDamaged)
	raw, err := table.Store.Note(ctx, table.Kind, "key")
	require.NoError(t, err)
	require.Equal(t, `"text"`, string(raw))
}
