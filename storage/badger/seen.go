package badger

import (
	"context"
	"sync"
	"time"

	"github.com/hookonce/hookonce/storage"
)

// Find implements storage.Store.
func (s *Store) Find(_ context.Context, identity storage.Identity) (found []storage.Seen, err error) {
	err = s.read(func(v *view) {
		for _, value := range v.scan(seenPrefix(identity)...) {
			var seen storage.Seen
			v.decode(value, &seen)
			found = append(found, seen)
		}
	})
	return found, err
}

// forgetting is how far Forget has come. Starting each call from the front
// would mean stepping over the tombstones of all the calls before.
type forgetting struct {
	sync.Mutex
	cursor storage.ID
}

// Forget implements storage.Store.
func (s *Store) Forget(ctx context.Context, before time.Time, limit int) (int, error) {
	s.forgetting.Lock()
	defer s.forgetting.Unlock()
	cursor, forgotten := &s.forgetting.cursor, 0
	for fromFront := cursor.IsZero(); forgotten < limit; {
		var ops []operation
		err := s.read(func(v *view) {
			walker := v.newWalker(true)
			defer walker.close()
			for id := range walker.ids([]byte{kindLapsed}, storage.Range{Low: *cursor, High: storage.FirstID(before)}) {
				*cursor = id
				ops = append(ops, func(tx *transaction) { forgotten += tx.forget(id) })
				if forgotten+len(ops) == limit {
					return
				}
			}
		})
		if err == nil {
			err = s.writer.Write(ctx, ops...)
		}
		if err != nil {
			return forgotten, err
		}
		if len(ops) == 0 { // an event that finished late may have lapsed behind the cursor
			if *cursor = (storage.ID{}); fromFront {
				break
			}
			fromFront = true
		}
	}
	return forgotten, nil
}

// forget deletes a removed event's dedupe record, unless a newer event has
// taken that over. It returns how many it deleted.
func (tx *transaction) forget(id storage.ID) int {
	key := tx.get(idKey(kindLapsed, id))
	tx.delete(idKey(kindLapsed, id))
	if key == nil {
		return 0
	}
	if seen := tx.seen(key); seen == nil || seen.Event != id {
		return 0
	}
	tx.delete(key)
	return 1
}
