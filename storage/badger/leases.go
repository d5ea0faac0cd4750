package badger

import (
	"sync"

	"github.com/hookonce/hookonce/storage"
)

// queues holds the leases. They live in memory only, because a process that
// dies has no attempts in flight.
type queues struct {
	targets sync.Map // name → *targetQueue
}

type targetQueue struct {
	mu      sync.Mutex
	windows map[string]*window // by source
	// leased has, for each event that is out, the entry that was leased and then
	// those that wait for it: a replay of it, or the next with its order key.
	leased map[storage.ID][]queuedEntry
	// turns has the event that is out for each order key.
	turns map[string]storage.ID
}

func (q *queues) of(target string) *targetQueue {
	queue, found := q.targets.Load(target)
	if !found {
		queue, _ = q.targets.LoadOrStore(target, &targetQueue{
			windows: map[string]*window{},
			leased:  map[storage.ID][]queuedEntry{},
			turns:   map[string]storage.ID{},
		})
	}
	return queue.(*targetQueue)
}

// reserve marks an entry as leased, or else leaves it to wait for the lease
// that is in its way. It needs the lock.
func (q *targetQueue) reserve(e queuedEntry) bool {
	holder, waits := q.turns[e.orderKey]
	if !waits {
		holder, waits = e.id, q.leased[e.id] != nil
	}
	q.leased[holder] = append(q.leased[holder], e)
	if !waits && e.orderKey != "" {
		q.turns[e.orderKey] = e.id
	}
	return !waits
}

func (q *targetQueue) giveBack(taken []queuedEntry) {
	for _, e := range taken {
		q.release(e.id, true)
	}
}

// release ends a lease, and reports whether that put anything in a window.
func (q *targetQueue) release(id storage.ID, stillQueued bool) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	waiting := q.leased[id]
	if waiting == nil {
		return false
	}
	delete(q.leased, id)
	delete(q.turns, waiting[0].orderKey)
	if !stillQueued {
		waiting = waiting[1:]
	}
	for _, e := range waiting {
		q.windows[e.source].add(e.entry)
	}
	return len(waiting) > 0
}

func (q *targetQueue) add(e queuedEntry) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if w := q.windows[e.source]; w != nil {
		w.add(e.entry)
	}
}

// release is a lease that a transaction ends.
type release struct {
	lease       *storage.Lease
	stillQueued bool
}

func (tx *transaction) release(lease *storage.Lease) {
	was, _ := lease.Event.Queued(lease.Target)
	is, _ := tx.event(lease.Event.ID).Queued(lease.Target)
	tx.released = append(tx.released, release{lease, is == was})
}

// announce brings the windows into step with a commit, and wakes the targets
// that have gained work.
func (s *Store) announce(queued []queuedEntry, released []release) {
	gained := map[string]bool{}
	for _, r := range released {
		target := r.lease.Target
		if s.queues.of(target).release(r.lease.Event.ID, r.stillQueued) {
			gained[target] = true
		}
	}
	for _, e := range queued {
		s.queues.of(e.target).add(e)
		gained[e.target] = true
	}
	for target := range gained {
		s.Ring(target)
	}
}
