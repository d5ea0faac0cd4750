package backup_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/storage/backup"
	"github.com/hookonce/hookonce/storage/storagetest"
)

const (
	header    = "hookonce backup\n\x00\x00\x00\x01"
	magicSize = len(header) - 4
)

// framed builds a file of format 1 with sound checksums around any content.
func framed(frames ...string) []byte {
	file := []byte(header)
	for _, frame := range frames {
		file = append(binary.BigEndian.AppendUint32(file, uint32(len(frame))), frame...)
		file = binary.BigEndian.AppendUint32(file, crc32.Checksum([]byte(frame), crc32.MakeTable(crc32.Castagnoli)))
	}
	sum := sha256.Sum256(file)
	return append(file, sum[:]...)
}

func encoded(t *testing.T, item storage.Item) string {
	t.Helper()
	data, err := item.MarshalMsg(nil)
	require.NoError(t, err)
	return string(data)
}

func TestAnUnsoundFileIsRefusedAndNothingIsKept(t *testing.T) {
	t.Parallel()
	file, items := sampleFile(t), sample()
	flipped := func(position int) []byte {
		altered := slices.Clone(file)
		altered[position] ^= 1
		return altered
	}
	first, second, note := encoded(t, items[0]), encoded(t, items[1]), encoded(t, storage.Item{Note: &storage.Note{Kind: "k"}})
	const twoEvents = `{"events":2,"payloads":0,"dedupe_records":0,"notes":0,"damaged_count":0}`
	sound, swapped := framed(first, second, "", twoEvents), framed(second, first, "", twoEvents)
	_, err := backup.Verify(bytes.NewReader(sound))
	require.NoError(t, err)
	copy(swapped[len(swapped)-sha256.Size:], sound[len(sound)-sha256.Size:])

	for name, test := range map[string]struct {
		file []byte
		want error
		says string
	}{
		"empty":                 {nil, backup.ErrEmpty, "empty"},
		"foreign":               {[]byte("listen: :8080\nsources: {}\n"), backup.ErrForeign, "not a hookonce backup"},
		"short and foreign":     {[]byte("{}"), backup.ErrForeign, "not a hookonce backup"},
		"newer":                 {[]byte(header[:magicSize] + "\x00\x00\x01\x00"), backup.ErrNewer, "format 256"},
		"cut in the middle":     {file[:1000], backup.ErrCut, "after 1000 bytes"},
		"cut by one byte":       {file[:len(file)-1], backup.ErrCut, "cut short"},
		"an altered item":       {flipped(40), backup.ErrAltered, "byte 20 fails its checksum"},
		"an altered checksum":   {flipped(len(file) - 1), backup.ErrAltered, "SHA-256"},
		"items that swapped":    {swapped, backup.ErrAltered, "SHA-256"},
		"trailing bytes":        {slices.Concat(file, []byte("\n")), backup.ErrAltered, "follow its end"},
		"an item too few":       {framed(first, "", twoEvents), backup.ErrAltered, "counts"},
		"an event out of place": {framed(first, note, second), backup.ErrAltered, "out of place"},
		"an item of no kind":    {framed(first, "\x80"), backup.ErrAltered, "one kind"},
		"an item of two kinds":  {framed(encoded(t, storage.Item{Event: items[0].Event, Note: &storage.Note{}})), backup.ErrAltered, "one kind"},
		"an item that is text":  {framed("\xa2hi"), backup.ErrAltered, "unreadable"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, verifyErr := backup.Verify(bytes.NewReader(test.file))
			store := newStore(t)
			_, restoreErr := backup.Restore(t.Context(), bytes.NewReader(test.file), store)
			for _, err := range []error{verifyErr, restoreErr} {
				require.ErrorIs(t, err, test.want)
				require.ErrorContains(t, err, test.says)
			}
			require.Empty(t, storagetest.Items(t, store))
		})
	}
}

func TestEveryCutAndEveryFlippedByteIsNoticed(t *testing.T) {
	t.Parallel()
	file := sampleFile(t)
	for i := 1; i < len(file); i++ {
		_, err := backup.Verify(bytes.NewReader(file[:i]))
		require.ErrorIs(t, err, backup.ErrCut, "cut to %d bytes", i)
	}
	for i := len(header); i < len(file); i++ {
		file[i] ^= 1 << (i % 8)
		_, err := backup.Verify(bytes.NewReader(file))
		// A length that has grown looks like a cut.
		require.True(t, errors.Is(err, backup.ErrAltered) || errors.Is(err, backup.ErrCut), "byte %d flipped: %v", i, err)
		file[i] ^= 1 << (i % 8)
	}
}

// This test is not parallel, since it counts all that the process allocates.
func TestFalseLengthsCostNoMemory(t *testing.T) {
	for name, test := range map[string]struct {
		file []byte
		want error
	}{
		"a frame of 4 GiB":         {[]byte(header + "\xff\xff\xff\xff"), backup.ErrAltered},
		"a frame of 128 MiB":       {[]byte(header + "\x08\x00\x00\x00 and no more"), backup.ErrCut},
		"four billion deliveries":  {framed("\x81\xa1e\x81\xa1d\xdd\xff\xff\xff\xff"), backup.ErrAltered},
		"half a million, all cut":  {framed("\x81\xa1e\x81\xa1d\xdd\x00\x08\x00\x00"), backup.ErrAltered},
		"a payload of 4 GiB":       {framed("\x81\xa1p\x81\xa1s\xc6\xff\xff\xff\xff"), backup.ErrAltered},
		"two million empty values": {framed("\x81\xa1e\x81\xa1d\xdd\x00\x20\x00\x00" + string(bytes.Repeat([]byte{0x80}, 2<<20))), backup.ErrAltered},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := backup.Verify(bytes.NewReader(test.file))
		runtime.ReadMemStats(&after)
		require.ErrorIs(t, err, test.want, name)
		require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(16<<20), name)
	}
}
