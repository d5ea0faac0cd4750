package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hookonce/hookonce/storage"
)

const (
	// poll is the longest wait between claims, since hints can be lost and
	// nothing signals that a lease or an ownership has lapsed.
	poll = time.Second
	// term is how long a node owns a target after it last had work for it. It
	// outlasts every wait that the relay keeps to itself.
	term = 3 * time.Second
)

// Claim implements storage.Store. Only the node that owns the target gets
// leases, so the limits that it keeps in memory hold for all nodes together.
func (s *Store) Claim(ctx context.Context, claim storage.Claim) (storage.Claimed, error) {
	claimed := storage.Claimed{Next: time.Now().Add(poll)}
	err := s.call(ctx, s.pool, func(ctx context.Context, conn *pgxpool.Conn) error {
		// To give up halfway would strand leases that the database then commits.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
		defer cancel()
		rows, _ := conn.Query(ctx, `SELECT * FROM claim($1, $2, $3, $4, $5, $6, $7, $8)`,
			s.node, []byte(claim.Target), bytesOf(claim.Sources), nanos(claim.DueBy), max(claim.Limit, 0),
			claim.Hold, term, storage.InlinePayload)
		var token, due pgtype.Int8
		var record, payload []byte
		_, err := pgx.ForEachRow(rows, []any{&token, &record, &payload, &due}, func() error {
			if due.Valid && due.Int64 < nanos(claimed.Next) {
				claimed.Next = time.Unix(0, due.Int64)
			}
			if !token.Valid {
				return nil
			}
			if event, err := decode[storage.Event](record); err != nil {
				s.log.Error("skipping a delivery whose event cannot be read", "target", claim.Target, "error", err)
			} else {
				claimed.Leases = append(claimed.Leases,
					&storage.Lease{Event: event, Target: claim.Target, Payload: payload, Token: token.Int64})
			}
			return nil
		})
		return err
	})
	if err != nil {
		return storage.Claimed{}, err
	}
	return claimed, nil
}

// Deferred implements storage.Store.
func (s *Store) Deferred(ctx context.Context, target string, after time.Time, limit int) (ids []storage.ID, err error) {
	err = s.call(ctx, s.pool, func(ctx context.Context, conn *pgxpool.Conn) error {
		// The recursion hops through the index from one source to the next.
		rows, _ := conn.Query(ctx, `
			WITH RECURSIVE known (source) AS (
				(SELECT source FROM queue WHERE head AND target = $1 ORDER BY source LIMIT 1)
				UNION ALL
				SELECT (SELECT source FROM queue WHERE head AND target = $1 AND source > known.source ORDER BY source LIMIT 1)
				FROM known WHERE source IS NOT NULL)
			SELECT event FROM known, LATERAL (
				SELECT event, due FROM queue WHERE head AND target = $1 AND source = known.source AND due > $2
				ORDER BY due, event LIMIT $3) later
			ORDER BY due, event LIMIT $3`, []byte(target), nanos(after), max(limit, 0))
		var id uuid
		_, err := pgx.ForEachRow(rows, []any{&id}, func() error {
			ids = append(ids, id.Bytes)
			return nil
		})
		return err
	})
	return ids, err
}

// renewOwnership keeps the targets for which this node has attempts under way,
// as it makes no claims while all its slots are taken.
func (s *Store) renewOwnership(ctx context.Context) error {
	return s.exec(ctx, `
		UPDATE owners SET until = greatest(until, now() + $2)
		WHERE node = $1 AND (
			SELECT true FROM leases WHERE target = owners.target AND node = $1 AND until > now() LIMIT 1)`, s.node, term)
}

// resign lets other nodes take over at once.
func (s *Store) resign() error {
	if outage := s.outage.Load(); outage != nil {
		return *outage
	}
	ctx, cancel := context.WithTimeout(context.Background(), connectTimeout)
	defer cancel()
	var b pgx.Batch
	b.Queue(`DELETE FROM owners WHERE node = $1`, s.node)
	b.Queue(`DELETE FROM leases WHERE node = $1`, s.node)
	return s.writePool.SendBatch(ctx, &b).Close()
}
