package badger

import (
	"archive/zip"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/storage/storagetest"
)

func sampleTime(second int) time.Time { return time.Date(2026, 3, 1, 12, 0, second, 0, time.UTC) }

func sampleArrival(n int) *storage.Arrival {
	arrival := storagetest.NewArrival("stripe", fmt.Sprint("evt_", n), sampleTime(n), "billing")
	arrival.Event.Deliveries[0].OrderKey = "cus_1"
	return storagetest.WithBody(arrival, fmt.Append(nil, "body ", n))
}

// writeSample archives a store that has every kind of key. Each file in
// testdata holds exactly this, so it must not change.
func writeSample(t *testing.T, path string) {
	dir := t.TempDir()
	store := open(t, Options{Dir: dir})
	for n := range 3 {
		receipt, err := store.Accept(t.Context(), sampleArrival(n))
		require.NoError(t, err)
		if n == 0 {
			remove(t, store, storage.Erased, receipt.Event)
		}
	}
	require.NoError(t, storage.Table[string]{Store: store, Kind: "sample"}.Put(t.Context(), "key", "value", nil))
	require.NoError(t, store.Close())

	file, err := os.Create(path)
	require.NoError(t, err)
	defer file.Close()
	archive := zip.NewWriter(file)
	require.NoError(t, archive.AddFS(os.DirFS(dir)))
	require.NoError(t, archive.Close())
}

func TestEveryReleasedFormatOpens(t *testing.T) {
	t.Parallel()
	current := fmt.Sprintf("testdata/format-%d.zip", format)
	if _, err := os.Stat(current); err != nil {
		writeSample(t, current)
		t.Fatalf("%s was missing, and has been written: commit it", current)
	}
	paths, err := filepath.Glob("testdata/*.zip")
	require.NoError(t, err)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			archive, err := zip.OpenReader(path)
			require.NoError(t, err)
			defer archive.Close()
			dir := t.TempDir()
			require.NoError(t, os.CopyFS(dir, archive))
			requireSample(t, open(t, Options{Dir: dir}))
		})
	}
}

func requireSample(t *testing.T, store *Store) {
	ctx := t.Context()
	note, _, err := storage.Table[string]{Store: store, Kind: "sample"}.Get(ctx, "key")
	require.NoError(t, err)
	assert.Equal(t, "value", note)

	for n := range 4 {
		receipt, err := store.Accept(ctx, sampleArrival(n))
		require.NoError(t, err)
		assert.Equal(t, n < 3, receipt.Repeat, "evt_%d", n)
	}
	for n := 1; n <= 3; n++ {
		pending, err := store.List(ctx, storage.Query{Filter: storage.Filter{Status: storage.Pending}, Limit: 10})
		require.NoError(t, err)
		require.Len(t, pending, 4-n)

		claimed, err := store.Claim(ctx, storage.Claim{Target: "billing", Sources: []string{"stripe"}, DueBy: sampleTime(59), Limit: 10})
		require.NoError(t, err)
		require.Len(t, claimed.Leases, 1)
		lease := claimed.Leases[0]
		requireBody(t, store, lease.Event.ID, fmt.Append(nil, "body ", n))
		require.NoError(t, store.Update(ctx, storage.Change{Event: lease.Event.ID, Lease: lease, Apply: func(event *storage.Event) storage.Fate {
			event.Delivery("billing").Finish(storage.Delivered)
			return storage.Changed
		}}))
	}

	forgotten, err := store.Forget(ctx, sampleTime(59), 10)
	require.NoError(t, err)
	assert.Equal(t, 1, forgotten)
	require.NoError(t, store.wipeErased(ctx))
	assert.False(t, onDisk(t, store.bodies.dir, []byte("body 0")))
}
