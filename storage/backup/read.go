package backup

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"slices"
	"strings"

	"github.com/hookonce/hookonce/storage"
)

// Verify reads a backup to its end, and makes every check that Restore does.
func Verify(r io.Reader) (Summary, error) {
	file, err := open(r)
	if err != nil {
		return Summary{}, err
	}
	for _, err := range file.items {
		if err != nil {
			return Summary{}, err
		}
	}
	return file.summary, nil
}

// Restore fills a new store from a backup in one pass. If the file proves
// unsound, even at its last byte, the store keeps none of it. It returns
// storage.ErrNotEmpty if the store has events or dedupe records.
func Restore(ctx context.Context, r io.Reader, store storage.Store) (Summary, error) {
	file, err := open(r)
	if err == nil {
		err = store.Import(ctx, file.items)
	}
	if err != nil {
		return Summary{}, err
	}
	return file.summary, nil
}

type reader struct {
	in      io.Reader
	hash    hash.Hash
	offset  int64
	buffer  []byte
	summary Summary
	// pastEvents is set by the first item that is not an event.
	pastEvents bool
}

// open reads a file's header.
func open(source io.Reader) (*reader, error) {
	r := &reader{hash: sha256.New()}
	r.in = io.TeeReader(bufio.NewReaderSize(source, bufferSize), r.hash)
	start, err := r.read(len(magic))
	switch {
	case len(start) == 0 && errors.Is(err, ErrCut):
		return nil, ErrEmpty
	case !strings.HasPrefix(magic, string(start)):
		return nil, ErrForeign
	case err != nil:
		return nil, err
	}
	format, err := r.integer()
	switch {
	case err != nil:
		return nil, err
	case format > version:
		return nil, fmt.Errorf("%w: it has format %d, and this version reads up to %d", ErrNewer, format, version)
	case format == 0:
		return nil, fmt.Errorf("%w: there is no format 0", ErrAltered)
	}
	return r, nil
}

// items yields the file's items, and ends with an error unless the whole file
// is sound.
func (r *reader) items(yield func(storage.Item, error) bool) {
	for {
		item, err := r.item()
		if item == nil && err == nil {
			err = r.checkEnd()
		}
		if err != nil {
			yield(storage.Item{}, err)
		}
		if item == nil || !yield(*item, nil) {
			return
		}
	}
}

// item returns nil after the last.
func (r *reader) item() (*storage.Item, error) {
	start := r.offset
	frame, err := r.frame()
	if err != nil || len(frame) == 0 {
		return nil, err
	}
	item, err := decode(frame)
	if err != nil {
		return nil, fmt.Errorf("%w: the item at byte %d is unreadable: %w", ErrAltered, start, err)
	}
	if item.Event != nil && r.pastEvents {
		return nil, fmt.Errorf("%w: the event at byte %d is out of place", ErrAltered, start)
	}
	r.pastEvents = item.Event == nil
	r.summary.add(*item)
	return item, nil
}

func decode(frame []byte) (*storage.Item, error) {
	if err := checkLimits(frame); err != nil {
		return nil, err
	}
	var item storage.Item
	if _, err := item.UnmarshalMsg(frame); err != nil {
		return nil, err
	}
	kinds := []bool{item.Event != nil, item.Payload != nil, item.Seen != nil, item.Place != nil, item.Note != nil}
	if first := slices.Index(kinds, true); first < 0 || slices.Contains(kinds[first+1:], true) {
		return nil, errors.New("it is not of exactly one kind")
	}
	if item.Note != nil && item.Note.Value == nil {
		item.Note.Value = []byte{} // nil would stand for no note
	}
	return &item, nil
}

func (r *reader) checkEnd() error {
	frame, err := r.frame()
	if err != nil {
		return err
	}
	// Comparing encodings spares decoding a frame that may be huge.
	if counted, err := json.Marshal(r.summary); err != nil || !bytes.Equal(frame, counted) {
		return fmt.Errorf("%w: its counts do not match its content", ErrAltered)
	}

	want := r.hash.Sum(nil)
	sum, err := r.read(len(want))
	if err != nil {
		return err
	}
	if !bytes.Equal(sum, want) {
		return fmt.Errorf("%w: its SHA-256 does not match its content", ErrAltered)
	}

	switch _, err := r.read(1); {
	case err == nil:
		return fmt.Errorf("%w: more bytes follow its end", ErrAltered)
	case errors.Is(err, ErrCut):
		return nil
	default:
		return err
	}
}

// frame returns bytes that last until the next read.
func (r *reader) frame() ([]byte, error) {
	start := r.offset
	size, err := r.integer()
	if err != nil {
		return nil, err
	}
	if size > maxFrame {
		return nil, fmt.Errorf("%w: the frame at byte %d claims %d bytes, and the limit is %d", ErrAltered, start, size, maxFrame)
	}
	frame, err := r.read(int(size) + 4)
	if err != nil {
		return nil, err
	}
	if checksum(frame[:size]) != binary.BigEndian.Uint32(frame[size:]) {
		return nil, fmt.Errorf("%w: the frame at byte %d fails its checksum", ErrAltered, start)
	}
	return frame[:size], nil
}

func (r *reader) integer() (uint32, error) {
	data, err := r.read(4)
	if err != nil {
		return 0, err
	}
	return binary.BigEndian.Uint32(data), nil
}

// read returns as many of the bytes as there are. Its buffer grows as they
// come, so a false length costs no memory.
func (r *reader) read(size int) ([]byte, error) {
	r.buffer = r.buffer[:0]
	for have := 0; have < size; have = len(r.buffer) {
		want := min(size, max(4*have, bufferSize))
		r.buffer = slices.Grow(r.buffer, want-have)
		n, err := io.ReadFull(r.in, r.buffer[have:want])
		r.buffer, r.offset = r.buffer[:have+n], r.offset+int64(n)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return r.buffer, fmt.Errorf("%w: it ends after %d bytes", ErrCut, r.offset)
		}
		if err != nil {
			return r.buffer, fmt.Errorf("reading the backup: %w", err)
		}
	}
	return r.buffer, nil
}
