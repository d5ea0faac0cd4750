package badger

import (
	"bytes"
	"context"
	"errors"
	"iter"

	"github.com/hookonce/hookonce/storage"
)

const (
	importBatch      = 2048
	importBatchBytes = 8 << 20
)

// Import implements storage.Store. It takes many commits, so a mark stands
// from the first to the last, and a store found with the mark is emptied.
func (s *Store) Import(ctx context.Context, items iter.Seq2[storage.Item, error]) error {
	var occupied bool
	err := s.writer.Write(ctx, func(tx *transaction) {
		if occupied = tx.has(kindEvent) || tx.has(kindSeen); !occupied {
			tx.set(importKey(), nil)
		}
	})
	if err != nil {
		return err
	}
	if occupied {
		return storage.ErrNotEmpty
	}
	if err := s.importAll(ctx, items); err != nil {
		return errors.Join(err, s.undoUnfinishedImport(context.WithoutCancel(ctx)))
	}
	return nil
}

func (v *view) has(kind byte) bool {
	for range v.scan(kind) {
		return true
	}
	return false
}

func (s *Store) importAll(ctx context.Context, items iter.Seq2[storage.Item, error]) error {
	attachments, err := s.attachments()
	if err != nil {
		return err
	}
	var ops, notes []operation // what may replace something goes last, since that cannot be undone
	size := 0
	for item, err := range items {
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		op := func(tx *transaction) { tx.importItem(item) }
		if item.Note != nil || item.Payload != nil && attachments[item.Payload.ID] {
			notes = append(notes, op)
			continue
		}
		ops, size = append(ops, op), size+item.Msgsize()
		if len(ops) == importBatch || size >= importBatchBytes {
			if err := errors.Join(s.writer.Write(ctx, ops...), s.Ready(ctx)); err != nil {
				return err
			}
			ops, size = nil, 0
		}
	}
	if err := s.writer.Write(ctx, append(ops, notes...)...); err != nil {
		return err
	}
	return s.writer.Write(ctx, func(tx *transaction) { tx.delete(importKey()) })
}

func (tx *transaction) importItem(item storage.Item) {
	switch {
	case item.Event != nil:
		tx.put(idKey(kindEvent, item.Event.ID), item.Event)
		for _, standing := range item.Event.Standings() {
			tx.reindex(item.Event.ID, storage.Facet{}, standing.Facet)
			if standing.Status == storage.Pending && standing.OrderKey == "" {
				tx.joinLine(item.Event.ID, standing)
			}
		}
	case item.Place != nil:
		if standing, pending := tx.event(item.Place.Event).Queued(item.Place.Target); pending {
			tx.joinLine(item.Place.Event, standing)
		}
	case item.Payload != nil:
		tx.dropPayload(item.Payload.ID, true)
		tx.addPayload(item.Payload.ID, item.Payload.Sealed)
	case item.Seen != nil:
		key := seenKey(item.Seen.Identity, item.Seen.Source)
		tx.put(key, item.Seen)
		if !tx.with(idKey(kindEvent, item.Seen.Event), func([]byte) {}) {
			tx.set(idKey(kindLapsed, item.Seen.Event), key)
		}
	case item.Note != nil:
		tx.set(noteKey(item.Note.Kind, item.Note.Key), item.Note.Value)
	}
}

// attachments has the payload IDs that the store's notes may use.
func (s *Store) attachments() (map[storage.ID]bool, error) {
	ids := map[storage.ID]bool{}
	return ids, s.read(func(v *view) {
		for key, value := range v.scan(kindNote) {
			note := parseNote(key, value)
			ids[storage.AttachmentID(note.Kind, note.Key)] = true
		}
	})
}

func (s *Store) undoUnfinishedImport(ctx context.Context) error {
	var unfinished bool
	if err := s.read(func(v *view) { unfinished = v.get(importKey()) != nil }); err != nil || !unfinished {
		return err
	}
	attachments, err := s.attachments()
	if err != nil {
		return err
	}
	s.log.Warn("removing what an unfinished restore left")
	for _, kind := range []byte{kindEvent, kindPayload, kindSeen, kindLapsed, kindImport} {
		err := s.sweep(ctx, kind, func(tx *transaction, key []byte) {
			switch {
			case kind == kindEvent:
				tx.edit(trailingID(key), func(*storage.Event) storage.Fate { return storage.Expired })
			case kind != kindPayload:
				tx.delete(key)
			case !attachments[trailingID(key)]:
				tx.dropPayload(trailingID(key), false)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// sweep runs an operation for each key of a kind.
func (s *Store) sweep(ctx context.Context, kind byte, visit func(tx *transaction, key []byte)) error {
	return s.read(func(v *view) {
		var ops []operation
		for key := range v.scan(kind) {
			key := bytes.Clone(key)
			if ops = append(ops, func(tx *transaction) { visit(tx, key) }); len(ops) == importBatch {
				v.check(s.writer.Write(ctx, ops...))
				ops = nil
			}
		}
		v.check(s.writer.Write(ctx, ops...))
	})
}
