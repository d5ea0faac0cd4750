package badger

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/storage/storagetest"
)

func remove(t *testing.T, store *Store, fate storage.Fate, ids ...storage.ID) {
	t.Helper()
	for _, id := range ids {
		require.NoError(t, store.Update(t.Context(), storage.Change{Event: id, Apply: func(*storage.Event) storage.Fate { return fate }}))
	}
}

func bodyBytes(t *testing.T, store *Store) (total int64) {
	t.Helper()
	entries, err := os.ReadDir(store.bodies.dir)
	require.NoError(t, err)
	for _, entry := range entries {
		info, err := entry.Info()
		require.NoError(t, err)
		total += info.Size()
	}
	return total
}

// passes lets the reclaimer run so many times, on the bubble's clock.
func passes(n int) {
	time.Sleep(time.Duration(n) * reclaimEvery)
	synctest.Wait()
}

func TestSpaceComesBackWhileIdleThoughAFewEventsStay(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		store := open(t, Options{Dir: dir})
		body := storagetest.Noise(1 << 20)
		var kept, expired []storage.ID
		for i := range 80 {
			if id := accept(t, store, fmt.Sprint(i), body); i%20 == 0 {
				kept = append(kept, id)
			} else {
				expired = append(expired, id)
			}
		}
		require.Greater(t, bodyBytes(t, store), int64(80<<20))

		remove(t, store, storage.Expired, expired...)
		passes(4)
		assert.Less(t, bodyBytes(t, store), int64(5<<20))

		require.NoError(t, store.Close())
		store = open(t, Options{Dir: dir})
		for _, id := range kept {
			requireBody(t, store, id, body)
		}
		remove(t, store, storage.Expired, kept...)
		passes(1)
		assert.Zero(t, bodyBytes(t, store))
	})
}

func TestAnErasedBodyIsOverwrittenEvenAcrossARestart(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		store := open(t, Options{Dir: dir})
		noise := storagetest.Noise(3000)
		before, secret, after := noise[:1000], noise[1000:2000], noise[2000:]
		first, erased, last := accept(t, store, "evt_1", before), accept(t, store, "evt_2", secret), accept(t, store, "evt_3", after)
		remove(t, store, storage.Erased, erased)
		require.NoError(t, store.Close())
		require.True(t, onDisk(t, filepath.Join(dir, "bodies"), secret[:64]))

		store = open(t, Options{Dir: dir})
		passes(1)
		requireBody(t, store, first, before)
		requireBody(t, store, last, after)
		require.NoError(t, store.Close())
		assert.False(t, onDisk(t, dir, secret[:64]))
	})
}

func TestABackupUnderWayKeepsItsBodies(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		store := open(t, Options{Dir: t.TempDir()})
		id := accept(t, store, "evt_1", []byte("paid"))
		payloads := 0
		for item, err := range store.Export(t.Context()) {
			require.NoError(t, err)
			if item.Event != nil {
				remove(t, store, storage.Erased, id)
				passes(3)
			}
			if item.Payload != nil {
				require.NoError(t, item.Payload.Sealed.Check())
				payloads++
			}
		}
		assert.Equal(t, 1, payloads)
		passes(1)
		assert.Zero(t, bodyBytes(t, store))
	})
}
