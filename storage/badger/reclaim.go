package badger

import (
	"context"
	"encoding/binary"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/dgraph-io/badger/v4"

	"github.com/hookonce/hookonce/storage"
)

const (
	reclaimEvery = 10 * time.Second
	// A segment is sparse when less than one part in this many is needed.
	sparseRatio = 4
	wipeBatch   = 4096
	moveBatch   = 1 << 20
)

func (s *Store) startReclaiming() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		var earlier map[uint32]segmentUse
		for ticks := time.Tick(reclaimEvery); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
			}
			uses := s.ledger.segmentUses()
			if err := s.reclaim(ctx, uses, earlier); err != nil && ctx.Err() == nil {
				s.log.Warn("cannot reclaim disk space", "error", err)
			}
			earlier = uses
		}
	})
	return func() { cancel(); running.Wait() }
}

// reclaim gives back the disk space of payloads that are gone.
func (s *Store) reclaim(ctx context.Context, uses, earlier map[uint32]segmentUse) error {
	var errs []error
	for segment, use := range uses {
		// A segment that is still emptying is not worth moving.
		if use.live == 0 || use.live < use.end/sparseRatio && use == earlier[segment] {
			errs = append(errs, s.retire(ctx, segment))
		}
	}
	errs = append(errs, s.wipeErased(ctx))
	// The value log holds only the rare record that is too large for a table.
	if err := s.db.RunValueLogGC(0.5); !errors.Is(err, badger.ErrNoRewrite) {
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// retire moves what is still needed out of a segment, and deletes it.
func (s *Store) retire(ctx context.Context, segment uint32) error {
	if segment == s.bodies.newest() {
		err := s.writer.Write(ctx, func(*transaction) {
			if segment == s.bodies.segment && s.bodies.unsynced() == 0 {
				s.rotate()
			}
		})
		if err != nil || segment == s.bodies.newest() {
			return err
		}
	}
	if s.ledger.segmentUse(segment).live > 0 {
		if err := s.moveOut(ctx, segment); err != nil || s.ledger.segmentUse(segment).live > 0 {
			return err
		}
	}
	s.ledger.outwaitReaders()
	if err := os.Remove(s.bodies.path(segment)); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if err := syncDirectory(s.bodies.dir); err != nil {
		return err
	}
	return s.writer.Write(ctx, func(tx *transaction) { tx.segments[segment] = segmentUse{} })
}

// moveOut appends a segment's live payloads to the log again.
func (s *Store) moveOut(ctx context.Context, segment uint32) error {
	reader := s.bodies.reader()
	defer reader.close()
	header := make([]byte, frameHeaderSize)
	for next, end := int64(0), s.ledger.segmentUse(segment).end; next < end; {
		var ops []operation
		err := s.read(func(v *view) {
			for size := 0; next < end && size < moveBatch && v.err == nil; {
				_, err := reader.readAt(segment, header, next)
				v.check(err)
				id, at := storage.ID(header), location{segment, next + frameHeaderSize, binary.BigEndian.Uint32(header[idSize:])}
				if current, _ := v.location(id); current == at {
					sealed, err := reader.read(at)
					v.check(err)
					ops = append(ops, func(tx *transaction) { tx.movePayload(id, at, sealed) })
					size += len(sealed)
				}
				next = at.end()
			}
		})
		if err == nil {
			err = s.writer.Write(ctx, ops...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (tx *transaction) movePayload(id storage.ID, from location, sealed storage.Sealed) {
	if current, _ := tx.location(id); current == from {
		tx.dropPayload(id, false)
		tx.addPayload(id, sealed)
	}
}

// wipeErased overwrites erased payloads with zeros.
func (s *Store) wipeErased(ctx context.Context) error {
	for {
		bySegment := map[uint32][]location{}
		var done []operation
		err := s.read(func(v *view) {
			for key := range v.scan(kindWipe) {
				at := parseLocation(key[1:])
				bySegment[at.segment] = append(bySegment[at.segment], at)
				if done = append(done, func(tx *transaction) { tx.delete(at.appendTo([]byte{kindWipe})) }); len(done) == wipeBatch {
					return
				}
			}
		})
		if err != nil || len(done) == 0 {
			return err
		}
		s.ledger.outwaitReaders()
		for segment, locations := range bySegment {
			if err := wipe(s.bodies.path(segment), locations); err != nil && !errors.Is(err, os.ErrNotExist) {
				return err
			}
		}
		if err := s.writer.Write(ctx, done...); err != nil || len(done) < wipeBatch {
			return err
		}
	}
}

func wipe(path string, locations []location) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	for _, at := range locations {
		if _, err := file.WriteAt(make([]byte, at.size), at.offset); err != nil {
			return err
		}
	}
	return file.Sync()
}
