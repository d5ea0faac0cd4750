package badger

import (
	"sync"

	"github.com/hookonce/hookonce/storage"
)

const (
	recentEvents  = 512
	largestRecent = 16 << 10
)

// recent holds the newest small events, as long as they are unchanged. Most
// are claimed and settled within milliseconds, and so are never read back.
type recent struct {
	mu     sync.Mutex
	events map[storage.ID]recentEvent
	ring   [recentEvents]storage.ID
	next   int
}

type recentEvent struct {
	record  []byte
	payload storage.Sealed
}

func (r *recent) get(id storage.ID) (recentEvent, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	event, found := r.events[id]
	return event, found
}

// update follows a commit, in which the zero recentEvent stands for a change.
func (r *recent) update(written map[storage.ID]recentEvent) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.events == nil {
		r.events = map[storage.ID]recentEvent{}
	}
	for id, event := range written {
		if event.record == nil || len(event.record)+cap(event.payload) > largestRecent {
			delete(r.events, id)
			continue
		}
		delete(r.events, r.ring[r.next])
		r.events[id], r.ring[r.next], r.next = event, id, (r.next+1)%recentEvents
	}
}

// recentOrStored returns an event, with its payload if that is at hand.
func (s *Store) recentOrStored(v *view, id storage.ID) (*storage.Event, storage.Sealed) {
	cached, found := s.recent.get(id)
	if !found {
		return v.event(id), nil
	}
	event := new(storage.Event)
	v.decode(cached.record, event)
	return event, cached.payload
}
