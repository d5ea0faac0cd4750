package badger

import (
	"encoding/binary"
	"fmt"

	"github.com/tinylib/msgp/msgp"

	"github.com/hookonce/hookonce/storage"
)

// Badger refuses a transaction over 15% of a memtable. We stop adding to one
// at fullTransaction, which leaves room for the largest single operation.
const (
	fullTransaction    = 1 << 20
	largestInlineValue = 256 << 10
	entryOverhead      = 96
	// fullPayloads keeps small events from waiting behind many large ones.
	fullPayloads = 8 << 20
)

// operation is one atomic write. It runs on the writer.
type operation func(*transaction)

// transaction gathers operations for one commit. What several of them may
// touch, it holds back and writes once.
type transaction struct {
	view
	store *Store
	free  room
	size  int

	events   map[storage.ID]*storage.Event
	written  map[storage.ID]recentEvent
	counts   storage.Counts
	segments map[uint32]segmentUse
	pending  []pendingMove
	queued   []queuedEntry
	released []release
}

// commit is the store's batch.Commit.
func (s *Store) commit(ops []operation) (int, error) {
	if err := s.failed(); err != nil {
		return len(ops), err
	}
	free, err := s.disk.spare()
	if err != nil {
		return len(ops), err
	}
	tx := &transaction{
		view:     view{txn: s.db.NewTransactionAt(s.ledger.committed, true)},
		store:    s,
		free:     free,
		events:   make(map[storage.ID]*storage.Event, len(ops)),
		written:  make(map[storage.ID]recentEvent, len(ops)),
		counts:   storage.Counts{},
		segments: map[uint32]segmentUse{},
		pending:  make([]pendingMove, 0, len(ops)),
	}
	defer tx.txn.Discard()

	done := 0
	for ; done < len(ops) && tx.size < fullTransaction && s.bodies.unsynced() < fullPayloads; done++ {
		ops[done](tx)
	}
	if err := tx.prepare(); err != nil {
		s.bodies.rollBack()
		return done, fmt.Errorf("%w: %w", storage.ErrUnavailable, err)
	}
	if err := tx.txn.CommitAt(s.ledger.committed+1, nil); err != nil {
		s.fail(err)
	}
	if err := s.failed(); err != nil {
		return done, err
	}
	s.db.SetDiscardTs(s.ledger.publish(tx))
	s.recent.update(tx.written)
	s.announce(tx.queued, tx.released)
	s.wal.primeIfNew()
	if s.bodies.end >= segmentSize {
		s.rotate()
	}
	return done, nil
}

// prepare does all that can fail without harm: nothing refers to the payloads
// until the commit.
func (tx *transaction) prepare() error {
	for id, event := range tx.events {
		tx.put(idKey(kindEvent, id), event)
	}
	for facet, count := range tx.counts {
		if count == 0 {
			tx.delete(countKey(facet))
		} else {
			tx.set(countKey(facet), binary.BigEndian.AppendUint64(nil, uint64(count)))
		}
	}
	for segment, use := range tx.segments {
		if use == (segmentUse{}) {
			tx.delete(segmentKey(segment))
		} else {
			tx.set(segmentKey(segment), use.bytes())
		}
	}
	if tx.err != nil {
		return tx.err
	}
	return tx.store.bodies.sync()
}

func (tx *transaction) set(key, value []byte) {
	tx.size += entryOverhead + len(key) + len(value)
	tx.check(tx.txn.Set(key, value))
}

func (tx *transaction) delete(key []byte) {
	tx.size += entryOverhead + len(key)
	tx.check(tx.txn.Delete(key))
}

func (tx *transaction) put(key []byte, record msgp.Marshaler) []byte {
	value, err := record.MarshalMsg(nil)
	tx.check(err)
	tx.set(key, value)
	return value
}

// event returns an event as this transaction has left it so far.
func (tx *transaction) event(id storage.ID) *storage.Event {
	if event := tx.events[id]; event != nil {
		return event
	}
	if _, written := tx.written[id]; written {
		return tx.view.event(id)
	}
	event, _ := tx.store.recentOrStored(&tx.view, id)
	return event
}

func (tx *transaction) count(facet storage.Facet, id storage.ID, by int64) {
	if facet.Status == storage.Pending {
		tx.pending = append(tx.pending, pendingMove{facet, id, by})
	}
	count, touched := tx.counts[facet]
	if !touched {
		count = tx.store.ledger.counts[facet]
		tx.size += entryOverhead + facet.Msgsize()
	}
	tx.counts[facet] = count + by
}

func (tx *transaction) segment(segment uint32) segmentUse {
	use, touched := tx.segments[segment]
	if !touched {
		use = tx.store.ledger.segments[segment]
	}
	return use
}
