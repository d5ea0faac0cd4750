package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hookonce/hookonce/storage"
)

// Forget implements storage.Store.
func (s *Store) Forget(ctx context.Context, before time.Time, limit int) (int, error) {
	const largestStep = 1000
	total := 0
	for total < limit {
		step := min(limit-total, largestStep)
		examined, forgotten, err := s.forgetStep(ctx, storage.FirstID(before), step)
		if err != nil {
			return total, err
		}
		if total += forgotten; examined < step {
			return total, s.dropLeftovers(ctx)
		}
	}
	return total, nil
}

// forgetStep forgets fewer than it examines where a later event has taken over
// an identity.
func (s *Store) forgetStep(ctx context.Context, before storage.ID, limit int) (examined, forgotten int, err error) {
	err = s.transact(ctx, s.pool, func(ctx context.Context, conn *pgxpool.Conn) error {
		examined, forgotten = 0, 0
		var reads, writes pgx.Batch
		var event, identity uuid
		var source []byte
		reads.Queue(`BEGIN`)
		eachRow(reads.Queue(`
			WITH oldest AS (
				DELETE FROM departed WHERE event = ANY(ARRAY(
					SELECT event FROM departed WHERE event < $1 ORDER BY event LIMIT $2 FOR UPDATE SKIP LOCKED))
				RETURNING event, identity, source)
			SELECT * FROM oldest ORDER BY identity, source`, uuidOf(before), limit,
		), []any{&event, &identity, &source}, func() error {
			examined++
			writes.Queue(`DELETE FROM seen WHERE identity = $1 AND source = $2 AND event = $3`, identity, source, event).
				Exec(func(deleted pgconn.CommandTag) error {
					forgotten += int(deleted.RowsAffected())
					return nil
				})
			return nil
		})
		if err := conn.SendBatch(ctx, &reads).Close(); err != nil {
			return err
		}
		writes.Queue(`COMMIT`)
		return conn.SendBatch(ctx, &writes).Close()
	})
	return examined, forgotten, err
}

// dropLeftovers deletes the counters of facets that have emptied, and the leases
// of dead nodes that nobody took over because the delivery was discarded.
func (s *Store) dropLeftovers(ctx context.Context) error {
	return s.exec(ctx, `
		WITH abandoned AS (
			DELETE FROM leases WHERE ctid = ANY(ARRAY(
				SELECT ctid FROM leases WHERE until < now() - interval '1 day' FOR UPDATE SKIP LOCKED))
		), emptied AS MATERIALIZED (
			SELECT facet, shard, n FROM counts
			WHERE facet = ANY(ARRAY(SELECT facet FROM counts GROUP BY facet HAVING sum(n) = 0))
			FOR UPDATE SKIP LOCKED
		)
		DELETE FROM counts WHERE shard = ANY(ARRAY(
			SELECT unnest(array_agg(shard)) FROM emptied GROUP BY facet HAVING sum(n) = 0))`)
}
