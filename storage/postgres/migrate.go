package postgres

import (
	"context"
	"embed"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// migrations run in the order of their names, and the schema's version is how
// many have run. Add new ones, and never edit one that has been released.
//
//go:embed migrations
var migrations embed.FS

func (s *Store) migrate(ctx context.Context) error {
	files, err := migrations.ReadDir("migrations")
	if err != nil {
		return err
	}
	conn, err := s.connectForLongJob(ctx, "migration")
	if err != nil {
		return err
	}
	defer hangUp(conn)

	return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
		version, err := lockVersion(ctx, tx)
		if err != nil || version == len(files) {
			return err
		}
		if version > len(files) {
			return fmt.Errorf("the database has schema version %d, but this hookonce knows only up to %d: upgrade hookonce",
				version, len(files))
		}
		for _, file := range files[version:] {
			script, err := migrations.ReadFile("migrations/" + file.Name())
			if err == nil {
				_, err = tx.Exec(ctx, string(script))
			}
			if err != nil {
				return err
			}
		}
		_, err = tx.Exec(ctx, `INSERT INTO migrations (version) VALUES ($1)`, len(files))
		return err
	})
}

// lockVersion makes nodes that start together take turns. It creates only what
// is missing, so a role that was given the schema needs no other right.
func lockVersion(ctx context.Context, tx pgx.Tx) (version int, err error) {
	_, err = tx.Exec(ctx, `
		SET LOCAL idle_in_transaction_session_timeout = `+milliseconds(stallTimeout)+`;
		SET LOCAL lock_timeout = `+milliseconds(patience)+`;
		SELECT pg_advisory_xact_lock(x'686f6f6b6f6e6365'::bigint); -- "hookonce"
		DO $$ BEGIN
			IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'hookonce') THEN
				CREATE SCHEMA hookonce;
			END IF;
		END $$;
		CREATE TABLE IF NOT EXISTS hookonce.migrations (
			version integer PRIMARY KEY,
			applied timestamptz NOT NULL DEFAULT now()
		)`)
	if err == nil {
		err = tx.QueryRow(ctx, `SELECT coalesce(max(version), 0) FROM migrations`).Scan(&version)
	}
	return version, err
}
