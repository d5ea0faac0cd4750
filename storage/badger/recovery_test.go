package badger

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/storage/storagetest"
)

func open(t *testing.T, options Options) *Store {
	t.Helper()
	store, err := Open(options)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, store.Close()) })
	return store
}

func arrival(providerID string, body []byte) *storage.Arrival {
	return storagetest.WithBody(storagetest.NewArrival("stripe", providerID, time.Now(), "billing"), body)
}

func accept(t *testing.T, store *Store, providerID string, body []byte) storage.ID {
	t.Helper()
	receipt, err := store.Accept(t.Context(), arrival(providerID, body))
	require.NoError(t, err)
	return receipt.Event
}

func requireBody(t *testing.T, store *Store, id storage.ID, want []byte) {
	t.Helper()
	payload, err := storage.LoadPayload(t.Context(), store, id)
	require.NoError(t, err)
	require.True(t, bytes.Equal(want, payload.Body), "the body differs")
}

// onDisk reports whether any file under dir holds the bytes.
func onDisk(t *testing.T, dir string, needle []byte) (found bool) {
	t.Helper()
	require.NoError(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		found = found || bytes.Contains(content, needle)
		return err
	}))
	return found
}

func TestOpensAfterACrashLeftEmptyLogs(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	store := open(t, Options{Dir: dir})
	id := accept(t, store, "evt_1", []byte("paid"))
	require.NoError(t, store.Close())
	for _, name := range []string{"records/00099.mem", "records/000099.vlog", "bodies/0000000001.bodies"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}

	store = open(t, Options{Dir: dir})
	requireBody(t, store, id, []byte("paid"))
	requireBody(t, store, accept(t, store, "evt_2", []byte("refunded")), []byte("refunded"))
}

func TestDropsBodiesThatACrashLeftUncommitted(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	store := open(t, Options{Dir: dir})
	id := accept(t, store, "evt_1", []byte("paid"))
	store.bodies.append(storage.NewID(time.Now()), storage.Sealed("never acknowledged"))
	require.NoError(t, store.bodies.sync())
	require.NoError(t, store.Close())
	require.True(t, onDisk(t, filepath.Join(dir, "bodies"), []byte("never acknowledged")))

	requireBody(t, open(t, Options{Dir: dir}), id, []byte("paid"))
	assert.False(t, onDisk(t, filepath.Join(dir, "bodies"), []byte("never acknowledged")))
}

func TestRefusesAStoreThatItMustNotOpen(t *testing.T) {
	t.Parallel()
	t.Run("in use", func(t *testing.T) {
		t.Parallel()
		dir := t.TempDir()
		store := open(t, Options{Dir: dir})
		_, err := Open(Options{Dir: dir})
		require.ErrorIs(t, err, ErrInUse)
		accept(t, store, "evt_1", nil)
	})
	t.Run("of a newer format", func(t *testing.T) {
		t.Parallel()
		dir := t.TempDir()
		store := open(t, Options{Dir: dir})
		require.NoError(t, store.writer.Write(t.Context(), func(tx *transaction) { tx.set(formatKey(), []byte{format + 1}) }))
		require.NoError(t, store.Close())
		_, err := Open(Options{Dir: dir})
		require.ErrorContains(t, err, fmt.Sprintf("it has format %d", format+1))
	})
	t.Run("whose records are gone", func(t *testing.T) {
		t.Parallel()
		dir := t.TempDir()
		store := open(t, Options{Dir: dir})
		accept(t, store, "evt_1", []byte("paid"))
		require.NoError(t, store.Close())
		require.NoError(t, os.RemoveAll(filepath.Join(dir, "records")))
		_, err := Open(Options{Dir: dir})
		require.ErrorIs(t, err, storage.ErrDamaged)
		assert.True(t, onDisk(t, filepath.Join(dir, "bodies"), []byte("paid")))
	})
}

func TestADamagedBodyIsReported(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]func(path string) error{
		"overwritten": func(path string) error { return wipe(path, []location{{offset: 500, size: 8}}) },
		"cut short":   func(path string) error { return os.Truncate(path, 500) },
		"deleted":     os.Remove,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			store := open(t, Options{Dir: t.TempDir()})
			id := accept(t, store, "evt_1", storagetest.Noise(1000))
			require.NoError(t, store.writer.Write(t.Context(), func(*transaction) { store.rotate() }))
			require.NoError(t, damage(store.bodies.path(0)))
			_, err := storage.LoadPayload(t.Context(), store, id)
			require.ErrorIs(t, err, storage.ErrDamaged)
		})
	}
}

func TestNothingIsAcknowledgedAfterAWriteOfUnknownOutcome(t *testing.T) {
	t.Parallel()
	var failures []error
	store := open(t, Options{Dir: t.TempDir(), OnFailure: func(err error) { failures = append(failures, err) }})
	t.Cleanup(func() { assert.NoError(t, store.db.Close()) }) // a failed store leaves that to the process's exit
	accept(t, store, "evt_1", nil)

	logger{store}.Errorf("Error while curlf sync: %v\n", errors.New("input/output error"))
	logger{store}.Errorf("and again")

	for _, providerID := range []string{"evt_1", "evt_2"} {
		_, err := store.Accept(t.Context(), arrival(providerID, nil))
		require.ErrorIs(t, err, storage.ErrUnavailable)
	}
	require.ErrorIs(t, store.Ready(t.Context()), storage.ErrUnavailable)
	require.Len(t, failures, 1)
	assert.ErrorContains(t, failures[0], "input/output error")
}

func TestABodyThatCannotBeWrittenLeavesNoTrace(t *testing.T) {
	t.Parallel()
	store := open(t, Options{Dir: t.TempDir()})
	first := accept(t, store, "evt_1", []byte("paid"))
	readOnly, err := os.Open(store.bodies.path(0))
	require.NoError(t, err)
	defer readOnly.Close()
	store.bodies.buffer.Reset(readOnly)

	_, err = store.Accept(t.Context(), arrival("evt_2", []byte("refunded")))
	require.ErrorIs(t, err, storage.ErrUnavailable)

	receipt, err := store.Accept(t.Context(), arrival("evt_2", []byte("refunded")))
	require.NoError(t, err)
	assert.False(t, receipt.Repeat)
	requireBody(t, store, first, []byte("paid"))
	requireBody(t, store, receipt.Event, []byte("refunded"))
}

func TestShortOfRoomOnlyIntakeStops(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		options Options
		want    error
	}{
		"disk":        {Options{MinFree: 1 << 60}, storage.ErrDiskLow},
		"descriptors": {Options{OpenFiles: 1}, storage.ErrUnavailable},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test.options.Dir = t.TempDir()
			var id storage.ID
			for _, providerID := range []string{"evt_1", "evt_2"} { // each close writes a table
				store := open(t, Options{Dir: test.options.Dir})
				id = accept(t, store, providerID, nil)
				require.NoError(t, store.Close())
			}

			store := open(t, test.options)
			_, err := store.Accept(t.Context(), arrival("evt_3", nil))
			require.ErrorIs(t, err, test.want)
			require.ErrorIs(t, store.Ready(t.Context()), test.want)
			remove(t, store, storage.Expired, id)
			_, err = store.Event(t.Context(), id)
			require.ErrorIs(t, err, storage.ErrNotFound)
		})
	}
}

func TestIntakeStopsShortOfInodesBeforeOtherWritesDo(t *testing.T) {
	t.Parallel()
	d := newDisk(Options{})
	require.NoError(t, d.admits(room{bytes: 1 << 40, inodes: inodeReserve}, 0))
	require.ErrorContains(t, d.admits(room{bytes: 1 << 40, inodes: inodeFloor + 1}, 0), "inodes")
}

func TestARestoreThatWasKilledIsUndoneAtTheNextStart(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	store := open(t, Options{Dir: dir})
	require.NoError(t, store.writer.Write(t.Context(), func(tx *transaction) { tx.set(importKey(), nil) }))
	accept(t, store, "evt_1", []byte("half restored"))
	require.NoError(t, store.Close())

	assert.Empty(t, storagetest.Items(t, open(t, Options{Dir: dir})))
}

func TestARepeatedWriteDoesNotEndALaterLease(t *testing.T) {
	t.Parallel()
	store := open(t, Options{Dir: t.TempDir()})
	id := accept(t, store, "evt_1", nil)
	claim := func() []*storage.Lease {
		claimed, err := store.Claim(t.Context(), storage.Claim{Target: "billing", Sources: []string{"stripe"}, DueBy: time.Now(), Limit: 1})
		require.NoError(t, err)
		return claimed.Leases
	}
	giveBack := storage.Change{Event: id, Lease: claim()[0]}
	require.NoError(t, store.Update(t.Context(), giveBack))
	require.Len(t, claim(), 1)

	require.NoError(t, store.Update(t.Context(), giveBack))
	assert.Empty(t, claim())
}
