package postgres

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	poolSize       = 8
	connectTimeout = 3 * time.Second
	// stallTimeout is how long a frozen node can keep its locks. The time-outs
	// after it are longer, so that those who wait for such locks get them.
	stallTimeout     = 4 * time.Second
	lockTimeout      = 8 * time.Second
	statementTimeout = 10 * time.Second
	callTimeout      = 12 * time.Second
	// patience is how long a backup or restore may wait for its file.
	patience = 10 * time.Minute
)

func parseURL(url string) (*pgxpool.Config, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The parser's error quotes the URL.
		return nil, errors.New("the PostgreSQL URL is not valid, or names a file that cannot be read: " +
			"write postgres://USER:PASSWORD@HOST:PORT/DATABASE, with special characters percent-encoded")
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		return configure(ctx, conn, sessionSettings())
	}
	return config, nil
}

// sessionSettings override whatever the URL, role, database or server says.
func sessionSettings() map[string]string {
	return map[string]string{
		"application_name":              "hookonce",
		"search_path":                   "hookonce",
		"default_transaction_isolation": "read committed",

		"idle_in_transaction_session_timeout": milliseconds(stallTimeout),
		"lock_timeout":                        milliseconds(lockTimeout),
		"statement_timeout":                   milliseconds(statementTimeout),

		// The queue swells from nothing to millions faster than statistics
		// follow. Each statement is written for one index, and these leave the
		// planner no other choice.
		"enable_seqscan":    "off",
		"enable_bitmapscan": "off",
		"enable_sort":       "off",
		"jit":               "off",
		"plan_cache_mode":   "force_generic_plan",
	}
}

func milliseconds(d time.Duration) string { return strconv.FormatInt(d.Milliseconds(), 10) }

func configure(ctx context.Context, conn *pgx.Conn, settings map[string]string) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, err := conn.Exec(ctx, `
		SELECT set_config(key, value, false) FROM json_each_text($1)
		UNION ALL
		SELECT set_config('synchronous_commit',
			CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, false)`,
		settings)
	if err != nil {
		return err
	}
	return checkDurable(ctx, conn)
}

// checkDurable fails unless a commit on this connection would reach the disk.
func checkDurable(ctx context.Context, conn *pgx.Conn) error {
	var syncs, readOnly bool
	err := conn.QueryRow(ctx, `SELECT current_setting('fsync')::bool, current_setting('transaction_read_only')::bool`).
		Scan(&syncs, &readOnly)
	switch {
	case err != nil:
		return err
	case !syncs:
		return errors.New("the server runs with fsync=off, so a power cut would lose acknowledged events: set fsync=on")
	case readOnly:
		return errors.New("the database is read-only: connect to the primary")
	}
	return nil
}

func (s *Store) newPool(size int32) *pgxpool.Pool {
	config := s.config.Copy()
	config.MaxConns, config.MinConns, config.MinIdleConns = size, 0, 0
	pool, err := pgxpool.NewWithConfig(s.life, config)
	if err != nil {
		panic(fmt.Sprintf("a pool of %d connections: %v", size, err)) // only a size below 1 fails
	}
	return pool
}

// connect opens a connection outside the pools.
func (s *Store) connect(ctx context.Context, settings map[string]string) (*pgx.Conn, error) {
	conn, err := pgx.ConnectConfig(ctx, s.config.ConnConfig)
	if err != nil {
		return nil, err
	}
	if err := configure(ctx, conn, settings); err != nil {
		hangUp(conn)
		return nil, err
	}
	return conn, nil
}

// connectForLongJob opens a connection whose statements take as long as they
// need, and whose name keeps it from being ended as stalled.
func (s *Store) connectForLongJob(ctx context.Context, job string) (*pgx.Conn, error) {
	settings := sessionSettings()
	settings["application_name"] = "hookonce " + job
	settings["statement_timeout"] = "0"
	settings["idle_in_transaction_session_timeout"] = milliseconds(patience)
	settings["tcp_user_timeout"] = milliseconds(patience)
	return s.connect(ctx, settings)
}

// longJob is call for work with no time limit. It ends when the store closes.
func (s *Store) longJob(ctx context.Context, job string, use func(context.Context, *pgx.Conn) error) error {
	if err := s.Ready(ctx); err != nil {
		return err
	}
	bounded, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.life, cancel)()
	conn, err := s.connectForLongJob(bounded, job)
	if err == nil {
		defer hangUp(conn)
		err = use(bounded, conn)
	}
	return failure(ctx, err)
}

func hangUp(conn *pgx.Conn) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	conn.Close(ctx)
}
