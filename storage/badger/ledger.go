package badger

import (
	"context"
	"encoding/binary"
	"maps"
	"sync"

	"github.com/dgraph-io/badger/v4"

	"github.com/hookonce/hookonce/storage"
)

// ledger is what memory holds of the latest commit: its version and its
// counters. It also knows which older versions are still being read. Only the
// writer changes the counters, so the writer reads them without the lock.
type ledger struct {
	mu        sync.Mutex
	committed uint64
	counts    storage.Counts
	segments  map[uint32]segmentUse
	pending   pendingIndex
	readers   map[uint64]int
	unpinned  sync.Cond
	closed    bool
}

func loadLedger(db *badger.DB) (*ledger, error) {
	l := &ledger{
		committed: db.MaxVersion(),
		counts:    storage.Counts{},
		segments:  map[uint32]segmentUse{},
		readers:   map[uint64]int{},
	}
	l.unpinned.L = &l.mu
	v := view{txn: db.NewTransactionAt(l.committed, false)}
	defer v.txn.Discard()
	if stamp := v.get(formatKey()); stamp == nil || stamp[0] != format {
		return l, v.err // there is nothing that we can read
	}
	for key, value := range v.scan(kindCount) {
		var facet storage.Facet
		v.decode(key[1:], &facet)
		l.counts[facet] = int64(binary.BigEndian.Uint64(value))
	}
	l.pending = loadPendingIndex(&v, l.counts)
	for key, value := range v.scan(kindSegment) {
		l.segments[binary.BigEndian.Uint32(key[1:])] = parseSegmentUse(value)
	}
	return l, v.err
}

// publish shows a commit to new readers, and returns the oldest version that
// anybody can still read.
func (l *ledger) publish(tx *transaction) uint64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.committed++
	merge(l.counts, tx.counts)
	merge(l.segments, tx.segments)
	for _, move := range tx.pending {
		l.pending.apply(move)
	}
	return l.oldest()
}

// merge applies new values to a map that holds no zeros.
func merge[K, V comparable](into, changed map[K]V) {
	var zero V
	for key, value := range changed {
		if value == zero {
			delete(into, key)
		} else {
			into[key] = value
		}
	}
}

func (l *ledger) oldest() uint64 {
	oldest := l.committed
	for version := range l.readers {
		oldest = min(oldest, version)
	}
	return oldest
}

// pin keeps the latest version readable until unpin.
func (l *ledger) pin(peek func(*ledger)) (uint64, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return 0, errClosed
	}
	if peek != nil {
		peek(l)
	}
	l.readers[l.committed]++
	return l.committed, nil
}

func (l *ledger) unpin(version uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.readers[version]--; l.readers[version] == 0 {
		delete(l.readers, version)
		l.unpinned.Broadcast()
	}
}

// outwaitReaders returns once nobody reads a version older than the latest.
func (l *ledger) outwaitReaders() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for latest := l.committed; l.oldest() < latest; {
		l.unpinned.Wait()
	}
}

func (l *ledger) segmentUses() map[uint32]segmentUse {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.segments)
}

func (l *ledger) segmentUse(segment uint32) segmentUse {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.segments[segment]
}

func (l *ledger) isClosed() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.closed
}

// close turns new readers away and waits for the rest.
func (l *ledger) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.closed = true; len(l.readers) > 0; {
		l.unpinned.Wait()
	}
}

// Counts implements storage.Store.
func (s *Store) Counts(context.Context) (counts storage.Counts, err error) {
	err = s.readWith(func(l *ledger) { counts = maps.Clone(l.counts) }, func(*view) {})
	return counts, err
}
