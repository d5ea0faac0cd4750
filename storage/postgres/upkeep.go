package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	heartbeat = time.Second
	// vacuumChurn is how many dead rows a node lets its claims step over.
	vacuumChurn = 10_000
)

// everyHeartbeat runs a chore until the store closes. An outage is logged elsewhere.
func (s *Store) everyHeartbeat(chore string, do func(context.Context) error) {
	for sleep(s.life, heartbeat) {
		if err := do(s.life); err != nil && s.Ready(s.life) == nil {
			s.log.Warn(chore+" failed", "error", err)
		}
	}
}

// endStalledSessions frees the locks of a node that froze halfway through
// sending or reading a statement, where none of the server's time-outs apply.
// Such a session's node sees a failed write, which is safe to repeat.
func (s *Store) endStalledSessions(ctx context.Context) error {
	return s.exec(ctx, `
		SELECT pg_terminate_backend(pid) FROM pg_stat_activity
		WHERE application_name = 'hookonce' AND datname = current_database() AND usename = current_user
			AND backend_xid IS NOT NULL AND wait_event IN ('ClientRead', 'ClientWrite')
			AND state_change < now() - $1::interval`, stallTimeout)
}

// vacuumQueue clears the queue's dead rows, which lie in the way of every claim
// and pile up too fast for autovacuum's round of a minute.
func (s *Store) vacuumQueue(ctx context.Context) error {
	if s.churn.Load() < vacuumChurn {
		return nil
	}
	s.churn.Store(0)
	return s.vacuum(ctx, "queue, leases")
}

func (s *Store) vacuumErased(ctx context.Context) error {
	if !s.erased.Swap(false) {
		return nil
	}
	return s.vacuum(ctx, "events, payloads")
}

func (s *Store) vacuum(ctx context.Context, tables string) error {
	start := time.Now()
	err := s.longJob(ctx, "vacuum", func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, `VACUUM (SKIP_LOCKED, INDEX_CLEANUP on, TRUNCATE off) `+tables)
		return err
	})
	sleep(ctx, 9*time.Since(start)) // so that large tables cost a tenth of a core at most
	return err
}

func (s *Store) exec(ctx context.Context, sql string, args ...any) error {
	return s.call(ctx, s.pool, func(ctx context.Context, conn *pgxpool.Conn) error {
		_, err := conn.Exec(ctx, sql, args...)
		return err
	})
}

// sleep reports whether the time passed before the context ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
