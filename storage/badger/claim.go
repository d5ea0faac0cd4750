package badger

import (
	"context"
	"slices"
	"time"

	"github.com/hookonce/hookonce/storage"
)

// Claim implements storage.Store.
func (s *Store) Claim(_ context.Context, claim storage.Claim) (storage.Claimed, error) {
	queue := s.queues.of(claim.Target)
	var leases []*storage.Lease
	for {
		taken, next, err := s.take(queue, claim, claim.Limit-len(leases))
		var current []*storage.Lease
		if err == nil && len(taken) > 0 {
			current, err = s.lease(queue, taken)
		}
		if err != nil {
			for _, h := range taken {
				queue.release(h.id, h.token, true)
			}
			for _, lease := range leases {
				queue.release(lease.Event.ID, lease.Token, true)
			}
			return storage.Claimed{}, err
		}
		if leases = append(leases, current...); len(current) == len(taken) {
			// An entry that waited behind a stale one came in a later round.
			slices.SortStableFunc(leases, func(a, b *storage.Lease) int { return a.Delivery().Due.Compare(b.Delivery().Due) })
			return storage.Claimed{Leases: leases, Next: next}, nil
		}
	}
}

// take pops due entries and reserves them.
func (s *Store) take(q *targetQueue, claim storage.Claim, limit int) (taken []*hold, next time.Time, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if s.ledger.isClosed() {
		return nil, next, errClosed
	}
	for len(taken) < limit {
		front, source, err := s.earliest(q, claim)
		if err != nil || front == nil {
			return taken, next, err
		}
		e := queuedEntry{claim.Target, source, front.entries[0]}
		if due := time.Unix(0, e.due); due.After(claim.DueBy) {
			return taken, due, nil
		}
		front.entries = front.entries[1:]
		if h := q.reserve(e); h != nil {
			taken = append(taken, h)
		}
	}
	return taken, next, nil
}

// earliest returns the window whose first entry is due first, if any.
func (s *Store) earliest(q *targetQueue, claim storage.Claim) (front *window, source string, err error) {
	for _, name := range claim.Sources {
		w := q.windows[name]
		if w == nil {
			w = new(window)
			q.windows[name] = w
		}
		if len(w.entries) == 0 && !w.whole {
			loaded := window{horizon: w.horizon}
			if err := s.read(func(v *view) { loaded.refill(v, claim.Target, name) }); err != nil {
				return nil, "", err
			}
			*w = loaded
		}
		if len(w.entries) > 0 && (front == nil || compareEntries(w.entries[0], front.entries[0]) < 0) {
			front, source = w, name
		}
	}
	return front, source, nil
}

// lease loads the events of the entries that are still current.
func (s *Store) lease(q *targetQueue, taken []*hold) ([]*storage.Lease, error) {
	leases := make([]*storage.Lease, 0, len(taken))
	var stale []*hold
	err := s.read(func(v *view) {
		reader := s.bodies.reader()
		defer reader.close()
		for _, e := range taken {
			event, payload := s.recentOrStored(v, e.id)
			if standing, pending := event.Queued(e.target); !pending || entryOf(e.id, standing) != e.queuedEntry {
				stale = append(stale, e)
				continue
			}
			if payload == nil {
				if at, found := v.location(e.id); found && at.size <= storage.InlinePayload {
					payload, _ = reader.read(at) // whoever finds none asks Payloads, and gets the error
				}
			}
			leases = append(leases, &storage.Lease{Event: event, Target: e.target, Payload: payload, Token: e.token})
		}
	})
	if err != nil {
		return nil, err
	}
	for _, e := range stale {
		q.release(e.id, e.token, false)
	}
	return leases, nil
}

// Deferred implements storage.Store.
func (s *Store) Deferred(_ context.Context, target string, after time.Time, limit int) (ids []storage.ID, err error) {
	sources := map[string]bool{}
	findSources := func(l *ledger) {
		for facet := range l.counts {
			if facet.Target == target && facet.Status == storage.Pending {
				sources[facet.Source] = true
			}
		}
	}
	err = s.readWith(findSources, func(v *view) {
		for source := range sources {
			start := queuedEntry{target, source, entry{due: after.UnixNano() + 1}}.key()
			for key, value := range v.scanFrom(queuePrefix(target, source), start) {
				if len(ids) == limit {
					return
				}
				ids = append(ids, parseEntry(key, value).id)
			}
		}
	})
	return ids, err
}
