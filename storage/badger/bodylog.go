package badger

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/hookonce/hookonce/storage"
)

// The body log is a row of numbered files, its segments, and only the newest
// grows. Each is a run of frames: an ID, a length and a sealed payload.
//
// Badger's own value log would not do. It only logs a failed sync, and it
// frees or overwrites nothing until a compaction happens to notice.
const (
	segmentSize      = 32 << 20
	segmentExtension = ".bodies"
	frameHeaderSize  = 16 + 4
	// zerosAhead lets most syncs overwrite blocks rather than grow the file,
	// which spares each a write of the inode.
	zerosAhead = 512 << 10
)

type bodyLog struct {
	dir string

	// mu lets readers share the newest segment's file.
	mu      sync.RWMutex
	segment uint32
	file    *os.File

	// The rest is the writer's.
	buffer      *bufio.Writer
	synced, end int64
	// zeroed is how far the file has been filled with zeros.
	zeroed int64
	zeros  [zerosAhead]byte
}

func openBodyLog(dir string, uses map[uint32]segmentUse) (*bodyLog, error) {
	if err := makeDirectory(dir); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var newest uint32
	for segment := range uses {
		newest = max(newest, segment)
	}
	for _, entry := range entries {
		if number, err := strconv.ParseUint(strings.TrimSuffix(entry.Name(), segmentExtension), 10, 32); err == nil {
			newest = max(newest, uint32(number))
		}
	}
	log := &bodyLog{dir: dir, buffer: bufio.NewWriterSize(nil, 256<<10)}
	return log, log.resume(newest, uses[newest].end)
}

func (b *bodyLog) path(segment uint32) string {
	return filepath.Join(b.dir, fmt.Sprintf("%010d%s", segment, segmentExtension))
}

// resume makes a segment the one that grows. What lies past its committed end
// was never acknowledged, and goes.
func (b *bodyLog) resume(segment uint32, end int64) error {
	file, err := os.OpenFile(b.path(segment), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(file.Truncate(end), syncDirectory(b.dir)); err != nil {
		return errors.Join(err, file.Close())
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.file != nil {
		_ = b.close() // all that matters is synced
	}
	b.segment, b.file, b.synced, b.end, b.zeroed = segment, file, end, end, end
	b.buffer.Reset(io.NewOffsetWriter(file, end))
	return nil
}

// rotate starts a new segment. If it cannot, the old one goes on growing.
func (s *Store) rotate() {
	next := s.bodies.segment + 1
	if err := s.bodies.resume(next, 0); err != nil {
		// Left there, the empty file would pass for the newest at the next start.
		_ = os.Remove(s.bodies.path(next))
		s.log.Warn("cannot start a new file for bodies", "error", err)
	}
}

// append buffers a frame. If that fails, so does the next sync.
func (b *bodyLog) append(id storage.ID, sealed storage.Sealed) location {
	at := location{segment: b.segment, offset: b.end + frameHeaderSize, size: uint32(len(sealed))}
	_, _ = b.buffer.Write(binary.BigEndian.AppendUint32(append(b.buffer.AvailableBuffer(), id[:]...), at.size))
	_, _ = b.buffer.Write(sealed)
	b.end = at.end()
	return at
}

func (b *bodyLog) unsynced() int64 { return b.end - b.synced }

func (b *bodyLog) sync() error {
	if b.unsynced() == 0 {
		return nil
	}
	if err := b.buffer.Flush(); err != nil {
		return err
	}
	if b.end > b.zeroed && b.unsynced() < zerosAhead/4 {
		if _, err := b.file.WriteAt(b.zeros[:], b.end); err != nil {
			return err
		}
		b.zeroed = b.end + zerosAhead
	}
	if err := syncData(b.file); err != nil {
		return err
	}
	b.synced = b.end
	return nil
}

// rollBack drops the frames since the last sync.
func (b *bodyLog) rollBack() {
	_ = b.file.Truncate(b.synced) // failing that, later frames overwrite them
	b.end, b.zeroed = b.synced, b.synced
	b.buffer.Reset(io.NewOffsetWriter(b.file, b.synced))
}

func (b *bodyLog) newest() uint32 {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.segment
}

func (b *bodyLog) close() error {
	if b.file == nil {
		return nil
	}
	return errors.Join(b.file.Truncate(b.synced), b.file.Close())
}

// bodyReader keeps at most one older segment open, so that descriptors do not
// grow with the store.
type bodyReader struct {
	log     *bodyLog
	segment uint32
	file    *os.File
}

func (b *bodyLog) reader() *bodyReader { return &bodyReader{log: b} }

// read returns a payload that fails its check, and no error, if the file is
// cut short or gone: trying again would not help.
func (r *bodyReader) read(at location) (storage.Sealed, error) {
	sealed := make(storage.Sealed, at.size)
	n, err := r.readAt(at.segment, sealed, at.offset)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	return sealed[:n], nil
}

func (r *bodyReader) readAt(segment uint32, into []byte, offset int64) (int, error) {
	r.log.mu.RLock()
	if segment == r.log.segment {
		defer r.log.mu.RUnlock()
		return r.log.file.ReadAt(into, offset)
	}
	r.log.mu.RUnlock()
	if r.file == nil || r.segment != segment {
		r.close()
		file, err := os.Open(r.log.path(segment))
		if err != nil {
			return 0, err
		}
		r.segment, r.file = segment, file
	}
	return r.file.ReadAt(into, offset)
}

func (r *bodyReader) close() {
	if r.file != nil {
		r.file.Close()
		r.file = nil
	}
}
