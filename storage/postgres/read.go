package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hookonce/hookonce/storage"
)

// Event implements storage.Store.
func (s *Store) Event(ctx context.Context, id storage.ID) (*storage.Event, error) {
	events, err := collect(ctx, s, scanRecord[storage.Event], `SELECT record FROM events WHERE id = $1`, uuidOf(id))
	if err != nil {
		return nil, err
	}
	if len(events) == 0 {
		return nil, storage.ErrNotFound
	}
	return events[0], nil
}

// Find implements storage.Store.
func (s *Store) Find(ctx context.Context, identity storage.Identity) ([]storage.Seen, error) {
	return collect(ctx, s, func(row pgx.CollectableRow) (storage.Seen, error) {
		seen, err := scanRecord[storage.Seen](row)
		if err != nil {
			return storage.Seen{}, err
		}
		return *seen, nil
	}, `SELECT record FROM seen WHERE identity = $1 ORDER BY source`, uuidOf(identity))
}

// Payloads implements storage.Store.
func (s *Store) Payloads(ctx context.Context, ids ...storage.ID) ([]storage.Sealed, error) {
	wanted := make([]uuid, len(ids))
	for i, id := range ids {
		wanted[i] = uuidOf(id)
	}
	return collect(ctx, s, func(row pgx.CollectableRow) (sealed storage.Sealed, err error) {
		err = row.Scan((*[]byte)(&sealed))
		return sealed, err
	}, `SELECT (SELECT sealed FROM payloads WHERE id = wanted) FROM unnest($1::uuid[]) wanted`, wanted)
}

// listByFacet merges the facets' events, in an order and with a comparison to
// match. It first ranks the facets by their best event: only a page's worth of
// them can matter, and nothing beyond the last one's best.
const listByFacet = `
	WITH best AS (
		SELECT selected AS facet, event FROM unnest($4::uuid[]) selected, LATERAL (
			SELECT event FROM standings WHERE facet = selected AND event > $1 AND event < $2
			ORDER BY event %[1]s LIMIT 1) first
		ORDER BY event %[1]s LIMIT $3
	), page AS (
		SELECT run.event FROM best, LATERAL (
			SELECT event FROM standings WHERE facet = best.facet AND event > $1 AND event < $2
				AND event %[2]s coalesce((SELECT event FROM best ORDER BY event %[1]s OFFSET $3 - 1), %[3]s)
			ORDER BY event %[1]s LIMIT $3) run
		ORDER BY run.event %[1]s LIMIT $3
	)
	SELECT record FROM events WHERE id = ANY(ARRAY(SELECT event FROM page)) ORDER BY id %[1]s`

// List implements storage.Store.
func (s *Store) List(ctx context.Context, query storage.Query) (events []*storage.Event, err error) {
	bounds := query.Range()
	low, high, limit := uuidOf(bounds.Low), uuidOf(bounds.High), max(query.Limit, 0)
	order, within, far := "DESC", ">=", "$1"
	if query.OldestFirst {
		order, within, far = "ASC", "<=", "$2"
	}
	if query.Filter == (storage.Filter{Since: query.Since, Until: query.Until}) || limit == 0 {
		return collect(ctx, s, scanRecord[storage.Event],
			`SELECT record FROM events WHERE id > $1 AND id < $2 ORDER BY id `+order+` LIMIT $3`, low, high, limit)
	}

	err = s.call(ctx, s.pool, func(ctx context.Context, conn *pgxpool.Conn) error {
		// With two snapshots, an event could slip away to a facet that is new.
		var first, second pgx.Batch
		first.Queue(`BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`)
		counts := readCounts(&first)
		if err := conn.SendBatch(ctx, &first).Close(); err != nil {
			return err
		}
		var facets []uuid
		for facet := range counts {
			if query.Selects(facet) {
				facets = append(facets, facetKey(facet))
			}
		}
		second.Queue(fmt.Sprintf(listByFacet, order, within, far), low, high, limit, facets).Query(func(rows pgx.Rows) (err error) {
			events, err = pgx.CollectRows(rows, scanRecord[storage.Event])
			return err
		})
		second.Queue(`COMMIT`)
		return conn.SendBatch(ctx, &second).Close()
	})
	return events, err
}

// collect runs one query and returns its rows.
func collect[T any](ctx context.Context, s *Store, scan pgx.RowToFunc[T], sql string, args ...any) (found []T, err error) {
	err = s.call(ctx, s.pool, func(ctx context.Context, conn *pgxpool.Conn) error {
		rows, _ := conn.Query(ctx, sql, args...) // the rows report the error
		found, err = pgx.AppendRows(found, rows, scan)
		return err
	})
	return found, err
}
