package postgres

import (
	"errors"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/storage/badger"
	"github.com/hookonce/hookonce/storage/postgres/pgtest"
	"github.com/hookonce/hookonce/storage/storagetest"
)

func refusal(t *testing.T, url string) string {
	t.Helper()
	store, err := Open(t.Context(), Options{URL: url})
	if err == nil {
		store.Close()
	}
	require.Error(t, err)
	return err.Error()
}

func alterDatabase(t *testing.T, url, setting string) {
	pgtest.Exec(t, url, `DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET `+setting+`', current_database()); END $$`)
}

func TestOpen(t *testing.T) {
	t.Parallel()
	server := startDatabases(t)

	server.run(t, "nodes that start together migrate once", func(t *testing.T, url string) {
		var group errgroup.Group
		for range 6 {
			group.Go(func() error {
				store, err := Open(t.Context(), Options{URL: url})
				if err != nil {
					return err
				}
				_, err = store.Accept(t.Context(), arrival(stripe, "", ""))
				return errors.Join(err, store.Close())
			})
		}
		require.NoError(t, group.Wait())
		require.Len(t, claim(t, open(t, url), asking(10, time.Hour, stripe)), 6)
	})

	server.run(t, "a newer schema is refused", func(t *testing.T, url string) {
		open(t, url)
		pgtest.Exec(t, url, `INSERT INTO hookonce.migrations VALUES (999)`)
		require.Regexp(t, "schema version 999.*upgrade hookonce", refusal(t, url))
	})

	server.run(t, "a role that owns only the schema will do", func(t *testing.T, address string) {
		pgtest.Exec(t, address, `CREATE ROLE plain LOGIN PASSWORD 'plain'; CREATE SCHEMA hookonce AUTHORIZATION plain`)
		store := open(t, strings.Replace(address, "postgres:"+server.Password, "plain:plain", 1))
		add(t, store, stripe, "key")
		require.Len(t, claim(t, store, asking(1, time.Hour, stripe)), 1)
		require.NoError(t, store.endStalledSessions(t.Context()))
	})

	server.run(t, "errors name the cause and keep the password out", func(t *testing.T, address string) {
		parsed, err := url.Parse(address)
		require.NoError(t, err)
		for cause, wrong := range map[string]string{
			"password authentication failed": strings.Replace(address, server.Password, server.Password+"x", 1),
			"does not exist":                 strings.Replace(address, parsed.Path, "/missing", 1),
			"percent-encoded":                strings.Replace(address, parsed.Host, "127.0.0.1:port", 1),
			"refused TLS":                    strings.Replace(address, "sslmode=disable", "sslmode=require", 1),
		} {
			message := refusal(t, wrong)
			require.Contains(t, message, cause)
			require.NotContains(t, message, server.Password)
			require.NotContains(t, message, parsed.Path[1:])
		}
	})

	t.Run("commits are synced whatever the URL or the database says", func(t *testing.T) {
		t.Parallel()
		url := server.Database(t)
		alterDatabase(t, url, "synchronous_commit = off")
		for query, want := range map[string]string{
			"":                        "on",
			"&synchronous_commit=off": "on",
			"&options=-c%20synchronous_commit%3Dlocal": "on",
			"&synchronous_commit=remote_apply":         "remote_apply",
		} {
			store := open(t, url+query)
			var got string
			require.NoError(t, store.writePool.QueryRow(t.Context(), `SHOW synchronous_commit`).Scan(&got))
			require.Equal(t, want, got, query)
		}
	})

	t.Run("a read-only database is refused", func(t *testing.T) {
		t.Parallel()
		url := server.Database(t)
		alterDatabase(t, url, "default_transaction_read_only = on")
		require.Contains(t, refusal(t, url), "read-only")
	})

	server.run(t, "a Badger store moves over whole", func(t *testing.T, url string) {
		old, err := badger.Open(badger.Options{Dir: t.TempDir()})
		require.NoError(t, err)
		defer old.Close()
		var ids []storage.ID
		for i := range 3 {
			receipt, err := old.Accept(t.Context(), arrival(stripe, "evt_"+strconv.Itoa(i), "key"))
			require.NoError(t, err)
			ids = append(ids, receipt.Event)
		}
		require.NoError(t, old.Update(t.Context(), storage.Change{Event: ids[0], Apply: func(event *storage.Event) storage.Fate {
			event.Delivery(billing).Queue("key", time.Now())
			return storage.Changed
		}}))
		require.NoError(t, storage.Table[bool]{Store: old, Kind: "pause"}.Put(t.Context(), "mail", true, nil))

		store := open(t, url)
		require.NoError(t, store.Import(t.Context(), old.Export(t.Context())))
		require.ElementsMatch(t, storagetest.Items(t, old), storagetest.Items(t, store))
		receipt, err := store.Accept(t.Context(), arrival(stripe, "evt_1", "key"))
		require.NoError(t, err)
		require.Equal(t, storage.Receipt{Event: ids[1], Repeat: true}, receipt)
		for _, id := range []storage.ID{ids[1], ids[2], ids[0]} {
			leases := claim(t, store, asking(10, time.Hour, stripe))
			require.Equal(t, []storage.ID{id}, idsOf(leases))
			require.NoError(t, settle(t.Context(), store, storage.Delivered, leases...))
		}
	})
}

func TestOutage(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	url := server.Database(t)
	a, b := open(t, url), open(t, url)
	requireReady := func(want bool) {
		t.Helper()
		require.Eventually(t, func() bool {
			return (a.Ready(t.Context()) == nil) == want && (b.Ready(t.Context()) == nil) == want
		}, atMost, tick)
	}
	id := add(t, a, stripe, "")
	leases := claim(t, a, asking(1, time.Hour, stripe))
	requireWakeup(t, b)

	server.Crash()
	_, err := a.Accept(t.Context(), arrival(stripe, "", ""))
	require.ErrorIs(t, err, storage.ErrUnavailable)
	requireReady(false)
	require.ErrorIs(t, a.Ready(t.Context()), storage.ErrUnavailable)
	require.NotContains(t, a.Ready(t.Context()).Error(), server.Password)
	require.ErrorIs(t, settle(t.Context(), a, storage.Delivered, leases...), storage.ErrUnavailable)

	server.Restart(t)
	requireReady(true)
	require.Empty(t, claim(t, b, asking(10, time.Hour, stripe)), "the lease outlives the crash")
	require.NoError(t, settle(t.Context(), a, storage.Delivered, leases...))
	require.Equal(t, storage.Delivered, statusOf(t, b, id))
	requireWakeup(t, b)

	admin := connect(t, url)
	for _, sql := range []string{`ALTER SYSTEM SET fsync = off`, `SELECT pg_reload_conf()`} {
		_, err = admin.Exec(t.Context(), sql)
		require.NoError(t, err)
	}
	requireReady(false)
	require.ErrorContains(t, a.Ready(t.Context()), "fsync=off")
	require.Contains(t, refusal(t, url), "set fsync=on")
}
