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
	// leased has, for each lease, the entries that wait for it to end: its own
	// first, then any replay of it and the next with its order key.
	leased map[turn][]queuedEntry
}

// turn is what only one lease may hold: an order key, or else an event.
type turn struct {
	orderKey string
	id       storage.ID
}

func turnOf(id storage.ID, orderKey string) turn {
	if orderKey != "" {
		return turn{orderKey: orderKey}
	}
	return turn{id: id}
}

func turnOfLease(lease *storage.Lease) turn { return turnOf(lease.Event.ID, lease.Delivery().OrderKey) }

func (q *queues) of(target string) *targetQueue {
	queue, found := q.targets.Load(target)
	if !found {
		queue, _ = q.targets.LoadOrStore(target, &targetQueue{windows: map[string]*window{}, leased: map[turn][]queuedEntry{}})
	}
	return queue.(*targetQueue)
}

func (q *targetQueue) giveBack(taken []queuedEntry) {
	for _, e := range taken {
		q.release(turnOf(e.id, e.orderKey), true)
	}
}

// release ends a turn, and reports whether that put anything in a window.
func (q *targetQueue) release(t turn, stillQueued bool) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	waiting := q.leased[t]
	delete(q.leased, t)
	if !stillQueued && len(waiting) > 0 {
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
		if s.queues.of(target).release(turnOfLease(r.lease), r.stillQueued) {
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
