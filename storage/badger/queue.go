package badger

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/hookonce/hookonce/storage"
)

// entry is a delivery's place in the queue of its target and source.
type entry struct {
	due      int64
	id       storage.ID
	round    uint32
	orderKey string
}

type queuedEntry struct {
	target, source string
	entry
}

func entryOf(id storage.ID, s storage.Standing) queuedEntry {
	return queuedEntry{s.Target, s.Source, entry{s.Due, id, uint32(s.Round), s.OrderKey}}
}

func queuePrefix(target, source string) []byte { return namedKey(kindQueue, target, source) }

func (e queuedEntry) key() []byte {
	key := binary.BigEndian.AppendUint64(queuePrefix(e.target, e.source), uint64(e.due))
	return binary.BigEndian.AppendUint32(append(key, e.id[:]...), e.round)
}

func parseEntry(key, value []byte) entry {
	key = key[len(key)-8-idSize-4:]
	return entry{int64(binary.BigEndian.Uint64(key)), storage.ID(key[8:]), binary.BigEndian.Uint32(key[8+idSize:]), string(value)}
}

// compareEntries agrees with the order of their keys.
func compareEntries(a, b entry) int {
	return cmp.Or(cmp.Compare(a.due, b.due), a.id.Compare(b.id), cmp.Compare(a.round, b.round))
}

func (tx *transaction) enqueue(id storage.ID, s storage.Standing) {
	e := entryOf(id, s)
	tx.set(e.key(), []byte(e.orderKey))
	tx.queued = append(tx.queued, e)
}

func (tx *transaction) dequeue(id storage.ID, s storage.Standing) { tx.delete(entryOf(id, s).key()) }

const windowSize = 512

// window is the front of one queue, in memory. It spares claims an iterator,
// which would have to step over the tombstone of every recent delivery.
//
// Every queued entry before the horizon is in the window, or leased, or waits
// for a lease to end. Entries are not taken out when they leave the queue: a
// claim checks each against its event.
type window struct {
	entries []entry
	horizon entry
	// whole means that nothing lies beyond the horizon.
	whole bool
}

func (w *window) add(e entry) {
	if !w.whole && compareEntries(e, w.horizon) >= 0 {
		return
	}
	if at, found := slices.BinarySearchFunc(w.entries, e, compareEntries); !found {
		w.entries = slices.Insert(w.entries, at, e)
	}
	w.trim()
}

func (w *window) trim() {
	if len(w.entries) > windowSize {
		w.entries, w.horizon, w.whole = w.entries[:windowSize], w.entries[windowSize], false
	}
}

// refill loads an empty window from the horizon on.
func (w *window) refill(v *view, target, source string) {
	start := queuedEntry{target, source, w.horizon}.key()
	for key, value := range v.scanFrom(queuePrefix(target, source), start) {
		if w.entries = append(w.entries, parseEntry(key, value)); len(w.entries) > windowSize {
			break
		}
	}
	w.whole = true
	w.trim()
}
