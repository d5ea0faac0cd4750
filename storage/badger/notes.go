package badger

import (
	"bytes"
	"context"

	"github.com/hookonce/hookonce/storage"
)

// Note implements storage.Store.
func (s *Store) Note(_ context.Context, kind, key string) (value []byte, err error) {
	err = s.read(func(v *view) { value = v.get(noteKey(kind, key)) })
	return value, err
}

// Notes implements storage.Store.
func (s *Store) Notes(_ context.Context, kind string) (notes []storage.Note, err error) {
	err = s.read(func(v *view) {
		for key, value := range v.scan(noteKey(kind, "")...) {
			notes = append(notes, parseNote(key, value))
		}
	})
	return notes, err
}

func parseNote(key, value []byte) storage.Note {
	kind, name, _ := bytes.Cut(key[1:], []byte{0})
	return storage.Note{Kind: string(kind), Key: string(name), Value: append([]byte{}, value...)}
}

// UpdateNotes implements storage.Store.
func (s *Store) UpdateNotes(ctx context.Context, changes ...storage.NoteChange) error {
	var refusal error
	ops := make([]operation, len(changes))
	for i, change := range changes {
		ops[i] = func(tx *transaction) {
			if change.Attachment != nil {
				if err := tx.admit(change.Attachment); err != nil {
					refusal = err
					return
				}
			}
			tx.changeNote(change)
		}
	}
	if err := s.writer.Write(ctx, ops...); err != nil {
		return err
	}
	return refusal
}

func (tx *transaction) changeNote(change storage.NoteChange) {
	key, attachment := noteKey(change.Kind, change.Key), storage.AttachmentID(change.Kind, change.Key)
	value := change.Apply(tx.get(key))
	if value == nil || change.Attachment != nil {
		tx.dropPayload(attachment, true)
	}
	if value == nil {
		tx.delete(key)
		return
	}
	tx.set(key, value)
	if change.Attachment != nil {
		tx.addPayload(attachment, change.Attachment)
	}
}
