package api

import (
	"log/slog"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/storage/badger"
)

func TestKeysLapseAfterADayOrWhenTheirNodeDies(t *testing.T) {
	t.Parallel()
	log := slog.New(slog.DiscardHandler)
	store, err := badger.Open(badger.Options{Dir: t.TempDir(), Log: log, OnFailure: func(err error) { t.Error(err) }})
	require.NoError(t, err)
	defer store.Close()
	keys, now := newIdempotency(store, log), time.Now()
	for key, record := range map[string]keyRecord{
		"answered":  {Status: 200, Touched: now.Add(-23 * time.Hour)},
		"old":       {Status: 200, Touched: now.Add(-25 * time.Hour)},
		"abandoned": {Touched: now.Add(-time.Minute)},
	} {
		require.NoError(t, keys.records.Put(t.Context(), key, record, nil))
	}

	keys.prune(t.Context())
	kept, err := keys.records.All(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []string{"abandoned", "answered"}, slices.Sorted(maps.Keys(kept)))

	mine := keyRecord{Owner: storage.NewID(now)}
	for key, free := range map[string]bool{"answered": false, "abandoned": true} {
		record, err := keys.claim(t.Context(), key, mine)
		require.NoError(t, err)
		assert.Equal(t, free, record.Owner == mine.Owner, key)
	}
}
