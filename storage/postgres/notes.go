package postgres

import (
	"bytes"
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hookonce/hookonce/storage"
)

type noteKey struct{ kind, key string }

// Note implements storage.Store.
func (s *Store) Note(ctx context.Context, kind, key string) ([]byte, error) {
	values, err := collect(ctx, s, pgx.RowTo[[]byte],
		`SELECT value FROM notes WHERE kind = $1 AND key = $2`, []byte(kind), []byte(key))
	if err != nil || len(values) == 0 {
		return nil, err
	}
	return values[0], nil
}

// Notes implements storage.Store.
func (s *Store) Notes(ctx context.Context, kind string) ([]storage.Note, error) {
	return collect(ctx, s, scanNote, `SELECT kind, key, value FROM notes WHERE kind = $1 ORDER BY key`, []byte(kind))
}

// UpdateNotes implements storage.Store.
func (s *Store) UpdateNotes(ctx context.Context, changes ...storage.NoteChange) error {
	return s.noteWriter.Write(ctx, changes...)
}

func (s *Store) commitNotes(changes []storage.NoteChange) (int, error) {
	changes = fitting(changes, func(change storage.NoteChange) storage.Sealed { return change.Attachment })
	return len(changes), s.transact(context.Background(), s.writePool, func(ctx context.Context, conn *pgxpool.Conn) error {
		var reads, writes pgx.Batch
		reads.Queue(`BEGIN`)
		values := lockNotes(&reads, changes)
		if err := conn.SendBatch(ctx, &reads).Close(); err != nil {
			return err
		}
		edits := newEdits()
		for _, change := range changes {
			key, attachment := noteKey{change.Kind, change.Key}, storage.AttachmentID(change.Kind, change.Key)
			value := bytes.Clone(change.Apply(values[key]))
			values[key], edits.notes[key] = value, value
			if value == nil {
				edits.payloads[attachment] = nil
			} else {
				edits.putPayload(attachment, change.Attachment)
			}
		}
		edits.write(&writes)
		writes.Queue(`COMMIT`)
		return conn.SendBatch(ctx, &writes).Close()
	})
}

// lockNotes returns values that are filled when the batch runs.
func lockNotes(b *pgx.Batch, changes []storage.NoteChange) map[noteKey][]byte {
	var latches []uuid
	var kinds, keys [][]byte
	for _, change := range changes {
		latches = append(latches, digest(change.Kind, change.Key))
		kinds, keys = append(kinds, []byte(change.Kind)), append(keys, []byte(change.Key))
	}
	latch(b, latches)
	values := map[noteKey][]byte{}
	var kind, key, value []byte
	eachRow(b.Queue(`
		SELECT kind, key, (SELECT value FROM notes WHERE kind = wanted.kind AND key = wanted.key)
		FROM unnest($1::bytea[], $2::bytea[]) wanted (kind, key)`, kinds, keys,
	), []any{&kind, &key, &value}, func() error {
		values[noteKey{string(kind), string(key)}] = value
		return nil
	})
	return values
}

func writeNotes(b *pgx.Batch, notes map[noteKey][]byte) {
	for note, value := range notes {
		if value == nil {
			b.Queue(`DELETE FROM notes WHERE kind = $1 AND key = $2`, []byte(note.kind), []byte(note.key))
		} else {
			b.Queue(`INSERT INTO notes VALUES ($1, $2, $3) ON CONFLICT (kind, key) DO UPDATE SET value = excluded.value`,
				[]byte(note.kind), []byte(note.key), value)
		}
	}
}

func scanNote(row pgx.CollectableRow) (storage.Note, error) {
	var kind, key, value []byte
	err := row.Scan(&kind, &key, &value)
	return storage.Note{Kind: string(kind), Key: string(key), Value: value}, err
}
