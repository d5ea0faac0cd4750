package storage

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

// Note is a small record kept beside the events and shared by all nodes, such
// as a pause or a bulk job. Kinds and keys are short UTF-8 with no NUL.
type Note struct {
	Kind  string `msg:"k"`
	Key   string `msg:"y"`
	Value []byte `msg:"v"`
}

// NoteChange is one atomic edit of a note.
type NoteChange struct {
	Kind, Key string
	// Apply maps the old value to the new. Nil stands for no note on either
	// side. It runs under the same terms as Change.Apply.
	Apply func(old []byte) []byte
	// Attachment, if set, is stored under AttachmentID in place of any earlier
	// one. It is erased with the note.
	Attachment Sealed
}

// AttachmentID is the payload ID of a note's attachment.
func AttachmentID(kind, key string) ID { return digest(kind, key) }

// Table is the notes of one kind, each holding a T as JSON.
type Table[T any] struct {
	Store Store
	Kind  string
}

// Get returns the zero T and false for a note that does not exist.
func (t Table[T]) Get(ctx context.Context, key string) (value T, found bool, err error) {
	raw, err := t.Store.Note(ctx, t.Kind, key)
	if err != nil {
		return value, false, err
	}
	value, err = t.decode(raw)
	return value, raw != nil, err
}

// All returns every note by its key.
func (t Table[T]) All(ctx context.Context) (map[string]T, error) {
	notes, err := t.Store.Notes(ctx, t.Kind)
	if err != nil {
		return nil, err
	}
	values := make(map[string]T, len(notes))
	for _, note := range notes {
		if values[note.Key], err = t.decode(note.Value); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// Update edits a note atomically, starting from the zero T if there is none,
// and returns the result. The edit runs under the terms of Change.Apply.
func (t Table[T]) Update(ctx context.Context, key string, edit func(*T)) (T, error) {
	return t.update(ctx, key, edit, nil)
}

// Put stores a note, with an attachment unless that is nil.
func (t Table[T]) Put(ctx context.Context, key string, value T, attachment Sealed) error {
	_, err := t.update(ctx, key, func(old *T) { *old = value }, attachment)
	return err
}

func (t Table[T]) update(ctx context.Context, key string, edit func(*T), attachment Sealed) (value T, codecErr error) {
	apply := func(old []byte) []byte {
		if value, codecErr = t.decode(old); codecErr != nil {
			return old
		}
		edit(&value)
		var edited []byte
		if edited, codecErr = json.Marshal(value); codecErr != nil {
			return old
		}
		return edited
	}
	err := t.Store.UpdateNotes(ctx, NoteChange{Kind: t.Kind, Key: key, Apply: apply, Attachment: attachment})
	return value, errors.Join(err, codecErr)
}

// Delete removes notes and their attachments.
func (t Table[T]) Delete(ctx context.Context, keys ...string) error {
	changes := make([]NoteChange, len(keys))
	for i, key := range keys {
		changes[i] = NoteChange{Kind: t.Kind, Key: key, Apply: func([]byte) []byte { return nil }}
	}
	return t.Store.UpdateNotes(ctx, changes...)
}

// Prune deletes the notes that are stale.
func (t Table[T]) Prune(ctx context.Context, stale func(key string, value T) bool) error {
	values, err := t.All(ctx)
	if err != nil {
		return err
	}
	var keys []string
	for key, value := range values {
		if stale(key, value) {
			keys = append(keys, key)
		}
	}
	return t.Delete(ctx, keys...)
}

func (t Table[T]) decode(raw []byte) (value T, err error) {
	if raw != nil {
		if err = json.Unmarshal(raw, &value); err != nil {
			err = fmt.Errorf("%w: a note of kind %s: %w", ErrDamaged, t.Kind, err)
		}
	}
	return value, err
}
