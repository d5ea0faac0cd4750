// Package postgres is the storage engine for several nodes. PostgreSQL does
// all the coordination: nodes never talk to each other.
//
// Every transaction takes its locks in this order, and within each kind by
// key, so nodes do not deadlock: dedupe records, events, leases, latches.
package postgres

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/storage/batch"
)

// Options say where the database is.
type Options struct {
	// URL is a postgres:// URL. It never appears in an error or a log.
	URL string
	// Log defaults to slog's own.
	Log *slog.Logger
}

// Store is one node's storage.Store on a database that others may share.
type Store struct {
	node   uuid
	log    *slog.Logger
	config *pgxpool.Config
	// The writers have a pool of their own, so that no crowd of readers can
	// hold up an acknowledgement.
	pool, writePool *pgxpool.Pool
	eventWriter     *batch.Writer[*operation]
	noteWriter      *batch.Writer[storage.NoteChange]

	bells storage.Bells
	hints hints
	// churn counts the queue's dead rows since this node last vacuumed it.
	churn  atomic.Int64
	erased atomic.Bool
	// outage is why the database cannot be used, or nil.
	outage atomic.Pointer[error]

	// life ends when the store closes.
	life       context.Context
	end        context.CancelFunc
	background sync.WaitGroup
	closing    sync.Once
}

var _ storage.Store = (*Store)(nil)

// Open connects, and creates or upgrades the tables in the schema "hookonce".
func Open(ctx context.Context, options Options) (*Store, error) {
	config, err := parseURL(options.URL)
	if err != nil {
		return nil, err
	}
	s := &Store{node: uuid{Valid: true}, log: cmp.Or(options.Log, slog.Default()), config: config}
	rand.Read(s.node.Bytes[:])
	if err := s.migrate(ctx); err != nil {
		return nil, fmt.Errorf("opening PostgreSQL: %w", cause(err))
	}
	listener, err := s.listen(ctx)
	if err != nil {
		return nil, fmt.Errorf("opening PostgreSQL: %w", cause(err))
	}

	s.life, s.end = context.WithCancel(context.Background())
	s.pool, s.writePool = s.newPool(poolSize), s.newPool(2)
	s.eventWriter, s.noteWriter = batch.NewWriter(s.commitEvents), batch.NewWriter(s.commitNotes)
	s.hints.waiting = make(chan struct{}, 1)
	s.background.Go(func() { s.watch(listener) })
	s.background.Go(s.sendHints)
	s.background.Go(func() { s.everyHeartbeat("renewing ownership of targets", s.renewOwnership) })
	s.background.Go(func() { s.everyHeartbeat("ending stalled sessions", s.endStalledSessions) })
	s.background.Go(func() { s.everyHeartbeat("vacuuming the queue", s.vacuumQueue) })
	s.background.Go(func() { s.everyHeartbeat("vacuuming erased events", s.vacuumErased) })
	return s, nil
}

// Wakeups implements storage.Store.
func (s *Store) Wakeups(target string) <-chan struct{} { return s.bells.Wakeups(target) }

// Ready implements storage.Store. It reports what the node last saw of the
// database, and so costs no query.
func (s *Store) Ready(context.Context) error {
	if s.life.Err() != nil {
		return fmt.Errorf("%w: it is closed", storage.ErrUnavailable)
	}
	if outage := s.outage.Load(); outage != nil {
		return *outage
	}
	return nil
}

// Close implements storage.Store. It also frees the node's targets and leases
// for other nodes, so the caller's attempts must have ended.
func (s *Store) Close() error {
	s.closing.Do(func() {
		s.eventWriter.Close()
		s.noteWriter.Close()
		s.end()
		s.background.Wait()
		s.pool.Close()
		if err := s.resign(); err != nil {
			s.log.Warn("other nodes must wait for this node's leases to lapse", "error", cause(err))
		}
		s.writePool.Close()
	})
	return nil
}

// call lends a connection for a bounded time, and fails at once in an outage.
func (s *Store) call(ctx context.Context, pool *pgxpool.Pool, use func(context.Context, *pgxpool.Conn) error) error {
	if err := s.Ready(ctx); err != nil {
		return err
	}
	bounded, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	err := pool.AcquireFunc(bounded, func(conn *pgxpool.Conn) error { return use(bounded, conn) })
	return failure(ctx, err)
}

// transact is call for a function that begins and commits a transaction. It
// tries again if the database picks that as the victim of a deadlock. The pool
// drops a connection that is left inside a transaction, which rolls it back.
func (s *Store) transact(ctx context.Context, pool *pgxpool.Pool, use func(context.Context, *pgxpool.Conn) error) error {
	const tries = 5
	for try := 1; ; try++ {
		err := s.call(ctx, pool, use)
		if try == tries || !errors.Is(err, storage.ErrUnavailable) || code(err) != deadlockDetected {
			return err
		}
	}
}
