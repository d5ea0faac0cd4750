package badger

import (
	"context"
	"slices"

	"github.com/hookonce/hookonce/storage"
)

// Accept implements storage.Store.
func (s *Store) Accept(_ context.Context, arrival *storage.Arrival) (storage.Receipt, error) {
	var receipt storage.Receipt
	var refusal error
	err := s.writer.WriteOrShed(func(tx *transaction) {
		if refusal = tx.admit(arrival.Payload); refusal == nil {
			receipt = tx.accept(arrival)
		}
	})
	if err != nil {
		return storage.Receipt{}, err
	}
	return receipt, refusal
}

// admit checks that the disk has room for another payload.
func (tx *transaction) admit(payload storage.Sealed) error {
	return tx.store.disk.admits(tx.free, tx.store.bodies.unsynced()+int64(len(payload)))
}

func (tx *transaction) accept(arrival *storage.Arrival) storage.Receipt {
	event := arrival.Event
	receipt := arrival.Judge(nil)
	if !event.Identity.IsZero() {
		key := seenKey(event.Identity, event.Source)
		if receipt = arrival.Judge(tx.seen(key)); receipt.Repeat {
			first := tx.edit(receipt.Event, func(first *storage.Event) storage.Fate { return arrival.CountOn(first, receipt) })
			if first != nil && slices.Contains(first.PayloadIDs(), event.ID) && event.ID != first.ID {
				tx.addPayload(event.ID, arrival.Payload)
			}
			return receipt
		}
		tx.put(key, new(arrival.Seen()))
	}
	tx.written[event.ID] = recentEvent{tx.put(idKey(kindEvent, event.ID), event), arrival.Payload}
	tx.addPayload(event.ID, arrival.Payload)
	for _, standing := range event.Standings() {
		tx.move(event.ID, storage.Standing{}, standing)
	}
	return receipt
}

// Update implements storage.Store.
func (s *Store) Update(ctx context.Context, changes ...storage.Change) error {
	ops := make([]operation, len(changes))
	for i, change := range changes {
		ops[i] = func(tx *transaction) {
			if change.Apply != nil {
				tx.edit(change.Event, change.Apply)
			}
			if change.Lease != nil {
				tx.release(change.Lease)
			}
		}
	}
	return s.writer.Write(ctx, ops...)
}

// edit applies a change and brings all that depends on the event into step.
// It returns the event if that has changed and is still there.
func (tx *transaction) edit(id storage.ID, apply func(*storage.Event) storage.Fate) *storage.Event {
	event := tx.event(id)
	if event == nil {
		return nil
	}
	standings, payloads := event.Standings(), event.PayloadIDs()
	counted := 0
	if tx.events[id] != nil {
		counted = event.Msgsize()
	}
	fate := apply(event)
	if fate == storage.Unchanged {
		return nil
	}
	tx.written[id] = recentEvent{}
	var kept []storage.ID
	if fate == storage.Changed {
		tx.events[id], kept = event, event.PayloadIDs()
		tx.size += entryOverhead + event.Msgsize() - counted
	} else {
		tx.remove(event)
		event = nil
	}
	for from, to := range storage.Moves(standings, event.Standings()) {
		tx.move(id, from, to)
	}
	for _, payload := range payloads {
		if !slices.Contains(kept, payload) {
			tx.dropPayload(payload, fate != storage.Expired)
		}
	}
	return event
}

func (tx *transaction) remove(event *storage.Event) {
	delete(tx.events, event.ID)
	tx.delete(idKey(kindEvent, event.ID))
	if !event.Identity.IsZero() {
		tx.set(idKey(kindLapsed, event.ID), seenKey(event.Identity, event.Source))
	}
}

// move takes one delivery from one standing to another.
func (tx *transaction) move(id storage.ID, from, to storage.Standing) {
	tx.reindex(id, from.Facet, to.Facet)
	if from.KeepsPlace(to) {
		if from.Due != to.Due && tx.isFirstInLine(id, to) {
			tx.dequeue(id, from)
			tx.enqueue(id, to)
		}
		return
	}
	if from.Status == storage.Pending {
		tx.leaveLine(id, from)
	}
	if to.Status == storage.Pending {
		tx.joinLine(id, to)
	}
}

func (tx *transaction) reindex(id storage.ID, from, to storage.Facet) {
	if from == to {
		return
	}
	if from.Status != "" {
		tx.delete(indexKey(from, id))
		tx.count(from, id, -1)
	}
	if to.Status != "" {
		tx.set(indexKey(to, id), nil)
		tx.count(to, id, +1)
	}
}

// Event implements storage.Store.
func (s *Store) Event(_ context.Context, id storage.ID) (*storage.Event, error) {
	var event *storage.Event
	if err := s.read(func(v *view) { event = v.event(id) }); err != nil {
		return nil, err
	}
	if event == nil {
		return nil, storage.ErrNotFound
	}
	return event, nil
}
