package badger

import (
	"context"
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

// Forget implements storage.Store.
func (s *Store) Forget(ctx context.Context, before time.Time, limit int) (int, error) {
	forgotten := 0
	for from := (storage.ID{}); forgotten < limit; {
		var ops []operation
		err := s.read(func(v *view) {
			walker := v.newWalker(true)
			defer walker.close()
			for id := range walker.ids([]byte{kindLapsed}, storage.Range{Low: from, High: storage.FirstID(before)}) {
				from = id
				ops = append(ops, func(tx *transaction) { forgotten += tx.forget(id) })
				if forgotten+len(ops) == limit {
					return
				}
			}
		})
		if err == nil {
			err = s.writer.Write(ctx, ops...)
		}
		if err != nil || len(ops) == 0 {
			return forgotten, err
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
