package badger

import (
	"context"
	"encoding/binary"
	"errors"
	"maps"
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
	moveBatch   = 1 << 20
	// worthCompacting is in events removed.
	worthCompacting = 10_000
)

// reclaimer gives back the disk space of what is gone.
type reclaimer struct {
	*Store
	// earlier is the segments as the last pass found them.
	earlier map[uint32]segmentUse
	// peak is the most events seen since the tables were last compacted.
	peak int64
}

func (s *Store) startReclaiming() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		r := reclaimer{Store: s}
		for ticks := time.Tick(reclaimEvery); ; {
			select {
			case <-ctx.Done():
				return
			case <-ticks:
			}
			if err := r.pass(ctx); err != nil && ctx.Err() == nil {
				s.log.Warn("cannot reclaim disk space", "error", err)
			}
		}
	})
	return func() { cancel(); running.Wait() }
}

func (r *reclaimer) pass(ctx context.Context) error {
	uses := r.ledger.segmentUses()
	var errs []error
	for segment, use := range uses {
		// A segment that is still emptying is not worth moving.
		if use.live == 0 || use.live < use.end/sparseRatio && use == r.earlier[segment] {
			errs = append(errs, r.retire(ctx, segment))
		}
	}
	errs = append(errs, r.wipeErased(ctx), r.compactIfShrunk(ctx, maps.Equal(uses, r.earlier) && r.Ready(ctx) == nil))
	// The value log holds only the rare record that is too large for a table.
	if err := r.db.RunValueLogGC(0.5); !errors.Is(err, badger.ErrNoRewrite) {
		errs = append(errs, err)
	}
	r.earlier = uses
	r.disk.tables.Store(int64(len(r.db.Tables())))
	return errors.Join(errs...)
}

// compactIfShrunk stands in for the compactions that writes would bring about.
// It waits for a store that is idle and has room.
func (r *reclaimer) compactIfShrunk(ctx context.Context, idle bool) error {
	counts, err := r.Counts(ctx)
	events := counts.Events(storage.Filter{})
	if r.peak = max(r.peak, events); err != nil || !idle || r.peak-events < max(events, worthCompacting) {
		return err
	}
	r.peak = events
	return r.db.Flatten(1)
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
