package postgres

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/storage/postgres/pgtest"
)

// The statistics say that every table is empty, and plans are made to match.
// Pages are counted rather than time, so a busy machine makes no difference.
func TestPlansStayGoodWhenTablesSwell(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t, "autovacuum=off")
	pagesRead := func(backlog int) int {
		url := server.Database(t)
		store := open(t, url)
		pgtest.Exec(t, url, `VACUUM ANALYZE`)
		cycle(t, store, "before")

		filler := open(t, url)
		var group errgroup.Group
		group.SetLimit(1000)
		for i := range backlog {
			group.Go(func() error {
				_, err := filler.Accept(t.Context(), arrival(github, strconv.Itoa(i), []string{"", "one", strconv.Itoa(i)}[i%3]))
				return err
			})
		}
		require.NoError(t, group.Wait())
		filler.Close()

		// A session reports its statistics at the latest when it ends.
		conn := connect(t, url)
		pages := func(except *Store) (n int) {
			sessions := 0
			if except != nil {
				sessions = int(except.pool.Stat().TotalConns()+except.writePool.Stat().TotalConns()) + 1
			}
			require.Eventually(t, func() bool {
				return conn.QueryRow(t.Context(), `
					SELECT count(*) FROM pg_stat_activity WHERE application_name = 'hookonce' AND datname = current_database()`,
				).Scan(&n) == nil && n <= sessions
			}, atMost, tick)
			require.NoError(t, conn.QueryRow(t.Context(), `
				SELECT sum(heap_blks_hit + heap_blks_read + idx_blks_hit + idx_blks_read) FROM pg_statio_user_tables`).Scan(&n))
			return n
		}
		before := pages(store)
		for i := range 20 {
			cycle(t, store, "after "+strconv.Itoa(i))
		}
		store.Close()
		return pages(nil) - before
	}
	small, large := pagesRead(1000), pagesRead(20_000)
	t.Logf("%d pages beside a small backlog, %d beside a large one", small, large)
	require.Less(t, large, small*3/2)
}

// cycle takes one event through all of its life.
func cycle(t *testing.T, store *Store, name string) {
	ctx := t.Context()
	var id storage.ID
	for range 2 {
		receipt, err := store.Accept(ctx, arrival(stripe, name, "key"))
		require.NoError(t, err)
		id = receipt.Event
	}
	deferred, err := store.Deferred(ctx, billing, time.Now().Add(time.Hour), 10)
	require.NoError(t, err)
	require.Empty(t, deferred)
	leases := claim(t, store, asking(10, time.Hour, stripe))
	require.Equal(t, []storage.ID{id}, idsOf(leases))
	require.NoError(t, settle(ctx, store, storage.Dead, leases...))
	dead, err := store.List(ctx, storage.Query{Filter: storage.Filter{Status: storage.Dead}, Limit: 10})
	require.NoError(t, err)
	require.Len(t, dead, 1)
	require.NoError(t, store.Update(ctx, storage.Change{Event: id, Apply: expire}))
	forgotten, err := store.Forget(ctx, time.Now().Add(time.Hour), 10)
	require.NoError(t, err)
	require.Equal(t, 1, forgotten)
}
