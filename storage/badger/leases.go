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
	leased  map[storage.ID]*hold
	// turns has the event that is out for each order key.
	turns  map[string]storage.ID
	tokens int64
}

// hold is a lease that is out.
type hold struct {
	queuedEntry
	// token keeps a write that is repeated from ending a later lease.
	token int64
	// waiting is a replay of the same event, or the next with its order key.
	waiting []queuedEntry
}

func (q *queues) of(target string) *targetQueue {
	queue, found := q.targets.Load(target)
	if !found {
		queue, _ = q.targets.LoadOrStore(target, &targetQueue{
			windows: map[string]*window{},
			leased:  map[storage.ID]*hold{},
			turns:   map[string]storage.ID{},
		})
	}
	return queue.(*targetQueue)
}

// reserve leases an entry. If another lease is in the way, it leaves the entry
// to wait for that and returns nil. It needs the lock.
func (q *targetQueue) reserve(e queuedEntry) *hold {
	holder, taken := q.turns[e.orderKey]
	if !taken {
		holder = e.id
	}
	if h := q.leased[holder]; h != nil {
		h.waiting = append(h.waiting, e)
		return nil
	}
	q.tokens++
	q.leased[e.id] = &hold{queuedEntry: e, token: q.tokens}
	if e.orderKey != "" {
		q.turns[e.orderKey] = e.id
	}
	return q.leased[e.id]
}

// release ends a lease, and reports whether that put anything in a window.
func (q *targetQueue) release(id storage.ID, token int64, stillQueued bool) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	h := q.leased[id]
	if h == nil || h.token != token {
		return false
	}
	delete(q.leased, id)
	delete(q.turns, h.orderKey)
	if stillQueued {
		h.waiting = append(h.waiting, h.queuedEntry)
	}
	for _, e := range h.waiting {
		q.windows[e.source].add(e.entry)
	}
	return len(h.waiting) > 0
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
		if s.queues.of(target).release(r.lease.Event.ID, r.lease.Token, r.stillQueued) {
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
