package postgres

import (
	"context"
	"maps"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hookonce/hookonce/storage"
)

// facetEdits holds 1 for each event that joins a facet, and -1 for each that
// leaves it.
type facetEdits map[storage.Facet]map[storage.ID]int

func (f facetEdits) move(id storage.ID, from, to storage.Facet) {
	f.add(id, from, -1)
	f.add(id, to, 1)
}

func (f facetEdits) add(id storage.ID, facet storage.Facet, n int) {
	if facet == (storage.Facet{}) {
		return
	}
	if f[facet] == nil {
		f[facet] = map[storage.ID]int{}
	}
	f[facet][id] += n
}

func (f facetEdits) write(b *pgx.Batch) {
	var joinedFacets, joinedEvents, leftFacets, leftEvents, counted []uuid
	var records [][]byte
	var deltas []int64
	for facet, events := range f {
		key, delta := facetKey(facet), 0
		for id, n := range events {
			if delta += n; n > 0 {
				joinedFacets, joinedEvents = append(joinedFacets, key), append(joinedEvents, uuidOf(id))
			} else if n < 0 {
				leftFacets, leftEvents = append(leftFacets, key), append(leftEvents, uuidOf(id))
			}
		}
		if delta != 0 {
			counted, records, deltas = append(counted, key), append(records, encode(&facet)), append(deltas, int64(delta))
		}
	}
	if len(leftEvents) > 0 {
		b.Queue(`
			DELETE FROM standings WHERE ctid = ANY(ARRAY(
				SELECT (SELECT ctid FROM standings WHERE facet = gone.facet AND event = gone.event)
				FROM unnest($1::uuid[], $2::uuid[]) gone (facet, event)))`, leftFacets, leftEvents)
	}
	if len(joinedEvents) > 0 {
		b.Queue(`INSERT INTO standings SELECT * FROM unnest($1::uuid[], $2::uuid[])`, joinedFacets, joinedEvents)
	}
	if len(counted) > 0 {
		b.Queue(`
			INSERT INTO counts (facet, shard, record, n)
			SELECT facet, coalesce(
				(SELECT shard FROM counts WHERE facet = delta.facet LIMIT 1 FOR UPDATE SKIP LOCKED),
				nextval('shards')), record, n
			FROM unnest($1::uuid[], $2::bytea[], $3::bigint[]) delta (facet, record, n)
			ON CONFLICT (facet, shard) DO UPDATE SET n = counts.n + excluded.n`, counted, records, deltas)
	}
}

// Counts implements storage.Store.
func (s *Store) Counts(ctx context.Context) (storage.Counts, error) {
	var b pgx.Batch
	counts := readCounts(&b)
	err := s.call(ctx, s.pool, func(ctx context.Context, conn *pgxpool.Conn) error {
		return conn.SendBatch(ctx, &b).Close()
	})
	if err != nil {
		return nil, err
	}
	return counts, nil
}

// readCounts returns counts that are filled when the batch runs.
func readCounts(b *pgx.Batch) storage.Counts {
	counts := storage.Counts{}
	b.Queue(`SELECT record, n FROM counts WHERE n <> 0`).Query(func(rows pgx.Rows) error {
		var record []byte
		var n int64
		_, err := pgx.ForEachRow(rows, []any{&record, &n}, func() error {
			facet, err := decode[storage.Facet](record)
			if err == nil {
				counts[*facet] += n
			}
			return err
		})
		maps.DeleteFunc(counts, func(_ storage.Facet, n int64) bool { return n == 0 })
		return err
	})
	return counts
}
