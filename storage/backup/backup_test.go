package backup_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/storage/backup"
	"github.com/hookonce/hookonce/storage/badger"
	"github.com/hookonce/hookonce/storage/storagetest"
)

func newStore(t *testing.T, items ...storage.Item) storage.Store {
	t.Helper()
	store, err := badger.Open(badger.Options{Dir: t.TempDir()})
	require.NoError(t, err)
	t.Cleanup(func() { store.Close() })
	if len(items) > 0 {
		require.NoError(t, store.Import(t.Context(), storagetest.Stream(items, nil)))
	}
	return store
}

func write(t *testing.T, store storage.Store) ([]byte, backup.Summary) {
	t.Helper()
	var file bytes.Buffer
	summary, err := backup.Write(t.Context(), &file, store)
	require.NoError(t, err)
	return file.Bytes(), summary
}

func sampleFile(t *testing.T) []byte {
	t.Helper()
	file, summary := write(t, newStore(t, sample()...))
	require.Equal(t, sampleSummary(), summary)
	return file
}

func TestABackupVerifiesAndRestores(t *testing.T) {
	t.Parallel()
	file := sampleFile(t)
	summary, err := backup.Verify(iotest.DataErrReader(iotest.OneByteReader(bytes.NewReader(file))))
	require.NoError(t, err)
	require.Equal(t, sampleSummary(), summary)
	restoresSample(t, file)
}

func TestAnEmptyStoreMakesASoundBackup(t *testing.T) {
	t.Parallel()
	file, _ := write(t, newStore(t))
	summary, err := backup.Restore(t.Context(), bytes.NewReader(file), newStore(t))
	require.NoError(t, err)
	require.Zero(t, summary)
}

func TestLargeBodiesSurvive(t *testing.T) {
	t.Parallel()
	store, restored := newStore(t), newStore(t)
	var ids []storage.ID
	var want []storage.Sealed
	for _, size := range []int{25 << 20, 10, 1 << 20} {
		arrival := storagetest.WithBody(storagetest.NewArrival("stripe", "", at(len(ids))), storagetest.Noise(size))
		_, err := store.Accept(t.Context(), arrival)
		require.NoError(t, err)
		ids, want = append(ids, arrival.Event.ID), append(want, arrival.Payload)
	}
	file, _ := write(t, store)
	_, err := backup.Restore(t.Context(), bytes.NewReader(file), restored)
	require.NoError(t, err)
	got, err := restored.Payloads(t.Context(), ids...)
	require.NoError(t, err)
	for i := range want {
		require.True(t, bytes.Equal(want[i], got[i]), "payload %d changed", i)
	}
}

func TestAllDamagedPayloadsAreCountedAndTheFirstNamed(t *testing.T) {
	t.Parallel()
	var events, payloads []storage.Item
	for n := range 150 {
		events = append(events, storage.Item{Event: &storage.Event{ID: id(n), Source: "stripe"}})
		payloads = append(payloads, storage.Item{Payload: &storage.KeptPayload{ID: id(n), Sealed: fmt.Append(nil, "rotten ", n)}})
	}
	file, written := write(t, newStore(t, append(events, payloads...)...))
	require.EqualValues(t, 150, written.DamagedCount)
	require.Len(t, written.Damaged, 100)
	verified, err := backup.Verify(bytes.NewReader(file))
	require.NoError(t, err)
	require.Equal(t, written, verified)
}

func TestRestoreRefusesAStoreWithEvents(t *testing.T) {
	t.Parallel()
	store := newStore(t, sample()...)
	file, _ := write(t, store)
	_, err := backup.Restore(t.Context(), bytes.NewReader(file), store)
	require.ErrorIs(t, err, storage.ErrNotEmpty)
}

func TestAFailedReadIsNotBlamedOnTheFile(t *testing.T) {
	t.Parallel()
	file, failure := sampleFile(t), errors.New("input/output error")
	for size := range len(file) + 1 {
		_, err := backup.Verify(io.MultiReader(bytes.NewReader(file[:size]), iotest.ErrReader(failure)))
		require.ErrorIs(t, err, failure, "after %d bytes", size)
	}
}

// smallDisk fails once it is full.
type smallDisk struct{ room int }

func (d *smallDisk) Write(data []byte) (int, error) {
	if d.room -= len(data); d.room < 0 {
		return 0, io.ErrShortWrite
	}
	return len(data), nil
}

func TestWriteReportsAFullDisk(t *testing.T) {
	t.Parallel()
	store := newStore(t, sample()...)
	_, err := store.Accept(t.Context(), storagetest.WithBody(storagetest.NewArrival("stripe", "", at(0)), storagetest.Noise(1<<20)))
	require.NoError(t, err)
	file, _ := write(t, store)
	for _, room := range []int{0, len(file) / 2, len(file) - 40, len(file) - 1} {
		_, err := backup.Write(t.Context(), &smallDisk{room}, store)
		require.ErrorIs(t, err, io.ErrShortWrite, "with room for %d bytes", room)
	}
}

func TestACancelledBackupIsNotSound(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var file bytes.Buffer
	_, err := backup.Write(ctx, &file, newStore(t, sample()...))
	require.ErrorIs(t, err, context.Canceled)
	_, err = backup.Verify(&file)
	require.Error(t, err)
}
