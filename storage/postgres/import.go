package postgres

import (
	"bytes"
	"context"
	"fmt"
	"iter"

	"github.com/jackc/pgx/v5"

	"github.com/hookonce/hookonce/storage"
)

// Import implements storage.Store. Other nodes can read but not write meanwhile.
func (s *Store) Import(ctx context.Context, items iter.Seq2[storage.Item, error]) error {
	// refusal is no fault of the database, and so is returned as it is.
	var refusal error
	var in *importer
	err := s.longJob(ctx, "restore", func(ctx context.Context, conn *pgx.Conn) error {
		in = &importer{conn: conn, edits: newEdits(), targets: map[string]bool{}}
		if empty, err := in.begin(ctx); err != nil {
			return err
		} else if !empty {
			refusal = storage.ErrNotEmpty
			return nil
		}
		for item, err := range items {
			if refusal = err; refusal == nil {
				refusal = in.add(item)
			}
			if refusal != nil {
				return nil
			}
			if in.items >= importItems || in.bytes >= commitBytes {
				if err := in.flush(ctx); err != nil {
					return err
				}
			}
		}
		return in.commit(ctx)
	})
	if err != nil {
		return err
	}
	if refusal == nil {
		s.wake(in.targets)
	}
	return refusal
}

const importItems = 2000

// importer sends items in batches within one transaction.
type importer struct {
	conn    *pgx.Conn
	targets map[string]bool

	edits        *edits
	places       []storage.Place
	items, bytes int
}

func (in *importer) begin(ctx context.Context) (empty bool, err error) {
	if _, err = in.conn.Exec(ctx, `BEGIN; LOCK TABLE seen, events IN EXCLUSIVE MODE`); err == nil {
		err = in.conn.QueryRow(ctx, `SELECT NOT EXISTS (SELECT FROM events) AND NOT EXISTS (SELECT FROM seen)`).Scan(&empty)
	}
	return empty, err
}

// add keeps nothing of the item, whose memory the caller may use again.
func (in *importer) add(item storage.Item) error {
	in.items++
	switch {
	case item.Event != nil:
		if in.edits.events[item.Event.ID] != nil {
			return fmt.Errorf("%w: event %s comes twice", storage.ErrDamaged, item.Event.ID)
		}
		in.bytes += len(in.edits.putEvent(item.Event, nil))
	case item.Payload != nil:
		in.edits.putPayload(item.Payload.ID, bytes.Clone(item.Payload.Sealed))
		in.bytes += len(item.Payload.Sealed)
	case item.Seen != nil:
		in.edits.seen[seenKey{item.Seen.Identity, item.Seen.Source}] = *item.Seen
	case item.Place != nil:
		in.places = append(in.places, *item.Place)
	case item.Note != nil:
		in.edits.notes[noteKey{item.Note.Kind, item.Note.Key}] = append([]byte{}, item.Note.Value...)
		in.bytes += len(item.Note.Value)
	}
	return nil
}

// flush leaves lines without heads, since a later place may yet reorder them.
func (in *importer) flush(ctx context.Context) error {
	var b pgx.Batch
	in.edits.writeRecords(&b)
	in.edits.queue.writeRows(&b)
	for _, place := range in.places {
		b.Queue(`UPDATE queue SET place = DEFAULT WHERE event = $1 AND target = $2`, uuidOf(place.Event), []byte(place.Target))
	}
	for target := range in.edits.queue.stirred {
		in.targets[target] = true
	}
	in.edits, in.places, in.items, in.bytes = newEdits(), nil, 0, 0
	return in.conn.SendBatch(ctx, &b).Close()
}

func (in *importer) commit(ctx context.Context) error {
	if err := in.flush(ctx); err != nil {
		return err
	}
	_, err := in.conn.Exec(ctx, `
		UPDATE queue SET head = true WHERE ctid = ANY(ARRAY(
			SELECT DISTINCT ON (line) ctid FROM queue WHERE line IS NOT NULL ORDER BY line, place));
		INSERT INTO departed SELECT event, identity, source FROM seen
		WHERE (SELECT id FROM events WHERE id = seen.event) IS NULL
		ON CONFLICT DO NOTHING;
		COMMIT`)
	return err
}
