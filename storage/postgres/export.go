package postgres

import (
	"context"
	"iter"

	"github.com/jackc/pgx/v5"

	"github.com/hookonce/hookonce/storage"
)

// Export implements storage.Store. Rows stream, so memory holds one at a time.
func (s *Store) Export(ctx context.Context) iter.Seq2[storage.Item, error] {
	return func(yield func(storage.Item, error) bool) {
		err := s.longJob(ctx, "backup", func(ctx context.Context, conn *pgx.Conn) error {
			if _, err := conn.Exec(ctx, `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`); err != nil {
				return err
			}
			for _, part := range exportParts() {
				// Closing the rows early would read them all. Hanging up does not.
				rows, _ := conn.Query(ctx, part.sql)
				for rows.Next() {
					item, err := part.scan(rows)
					if err != nil {
						return err
					}
					if !yield(item, nil) {
						return nil
					}
				}
				if err := rows.Err(); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			yield(storage.Item{}, err)
		}
	}
}

type exportPart struct {
	sql  string
	scan pgx.RowToFunc[storage.Item]
}

func exportParts() []exportPart {
	return []exportPart{
		{`SELECT record FROM events ORDER BY id`, func(row pgx.CollectableRow) (storage.Item, error) {
			event, err := scanRecord[storage.Event](row)
			return storage.Item{Event: event}, err
		}},
		{`SELECT id, sealed FROM payloads ORDER BY id`, func(row pgx.CollectableRow) (storage.Item, error) {
			var payload storage.KeptPayload
			err := row.Scan((*[16]byte)(&payload.ID), (*[]byte)(&payload.Sealed))
			return storage.Item{Payload: &payload}, err
		}},
		{`SELECT record FROM seen`, func(row pgx.CollectableRow) (storage.Item, error) {
			seen, err := scanRecord[storage.Seen](row)
			return storage.Item{Seen: seen}, err
		}},
		{`SELECT event, target FROM queue WHERE line IS NOT NULL ORDER BY line, place`, func(row pgx.CollectableRow) (storage.Item, error) {
			var event uuid
			var target []byte
			err := row.Scan(&event, &target)
			return storage.Item{Place: &storage.Place{Event: event.Bytes, Target: string(target)}}, err
		}},
		{`SELECT kind, key, value FROM notes ORDER BY kind, key`, func(row pgx.CollectableRow) (storage.Item, error) {
			note, err := scanNote(row)
			return storage.Item{Note: &note}, err
		}},
	}
}
