package postgres

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/storage/postgres/pgtest"
)

// lapse moves the ends of all leases or ownerships into the past.
func lapse(t *testing.T, url, table string) {
	pgtest.Exec(t, url, `UPDATE hookonce.`+table+` SET until = now() - interval '1 second'`)
}

func TestTakeover(t *testing.T) {
	t.Parallel()
	server := startDatabases(t)

	server.run(t, "a node with attempts under way keeps its target", func(t *testing.T, url string) {
		a, b := open(t, url), open(t, url)
		add(t, a, stripe, "")
		add(t, a, stripe, "")
		require.Len(t, claim(t, a, asking(1, time.Hour, stripe)), 1)
		lapse(t, url, "owners")
		conn := connect(t, url)
		require.Eventually(t, func() (renewed bool) {
			return conn.QueryRow(t.Context(), `SELECT until > now() FROM owners`).Scan(&renewed) == nil && renewed
		}, atMost, tick)

		claimed, err := b.Claim(t.Context(), asking(10, time.Hour, stripe))
		require.NoError(t, err)
		require.Empty(t, claimed.Leases)
		require.WithinRange(t, claimed.Next, time.Now().Add(-atMost), time.Now().Add(poll))
	})

	server.run(t, "a node that stops claiming loses its target", func(t *testing.T, url string) {
		a, b := open(t, url), open(t, url)
		add(t, a, stripe, "")
		second := add(t, a, stripe, "")
		require.NoError(t, settle(t.Context(), a, storage.Delivered, claim(t, a, asking(1, time.Hour, stripe))...))
		require.Equal(t, []storage.ID{second}, idsOf(await(t, b, asking(10, time.Hour, stripe))))
	})

	server.run(t, "Close hands over at once", func(t *testing.T, url string) {
		a, b := open(t, url), open(t, url)
		id := add(t, a, stripe, "")
		require.Len(t, claim(t, a, asking(1, time.Hour, stripe)), 1)
		require.NoError(t, a.Close())
		require.Equal(t, []storage.ID{id}, idsOf(claim(t, b, asking(1, time.Hour, stripe))))
	})

	server.run(t, "a dead node's leases keep their slots and keys until they lapse", func(t *testing.T, url string) {
		a, b := open(t, url), open(t, url)
		ordered, loose := add(t, a, stripe, "key"), add(t, a, stripe, "")
		add(t, a, stripe, "key")
		third, fourth := add(t, a, stripe, ""), add(t, a, stripe, "")
		require.Equal(t, []storage.ID{ordered, loose}, idsOf(claim(t, a, asking(2, time.Hour, stripe))))
		die(a)
		lapse(t, url, "owners")

		require.Empty(t, claim(t, b, asking(2, time.Hour, stripe)))
		require.Equal(t, []storage.ID{third}, idsOf(claim(t, b, asking(3, time.Hour, stripe))))
		require.Equal(t, []storage.ID{fourth}, idsOf(claim(t, b, asking(10, time.Hour, stripe))))
		pgtest.Exec(t, url, `UPDATE hookonce.leases SET until = now() WHERE node = '`+a.node.String()+`'`)
		require.Equal(t, []storage.ID{ordered, loose}, idsOf(claim(t, b, asking(10, time.Hour, stripe))))
	})

	server.run(t, "a stalled node cannot overwrite a newer result", func(t *testing.T, url string) {
		a, b := open(t, url), open(t, url)
		id := add(t, a, stripe, "")
		stale := claim(t, a, asking(1, time.Millisecond, stripe))
		fresh := await(t, b, asking(1, time.Hour, stripe))

		require.NoError(t, settle(t.Context(), a, storage.Dead, stale...))
		require.Equal(t, storage.Pending, statusOf(t, b, id))
		require.Empty(t, claim(t, b, asking(1, time.Hour, stripe)), "the stale result ended the new lease")
		require.NoError(t, settle(t.Context(), b, storage.Delivered, fresh...))
		require.NoError(t, settle(t.Context(), a, storage.Dead, stale...))
		require.Equal(t, storage.Delivered, statusOf(t, b, id))
	})

	server.run(t, "a late result applies if nobody took the delivery over", func(t *testing.T, url string) {
		a := open(t, url)
		earlier, id := add(t, a, github, ""), add(t, a, stripe, "")
		late := claim(t, a, asking(1, time.Hour, stripe))
		lapse(t, url, "leases")
		require.Equal(t, []storage.ID{earlier}, idsOf(claim(t, a, asking(1, time.Hour, stripe, github))))
		require.NoError(t, settle(t.Context(), a, storage.Delivered, late...))
		require.Equal(t, storage.Delivered, statusOf(t, a, id))
	})

	server.run(t, "a lease is not taken over while its late result is being written", func(t *testing.T, url string) {
		a := open(t, url)
		id := add(t, a, stripe, "")
		late := claim(t, a, asking(1, time.Hour, stripe))
		lapse(t, url, "leases")
		require.NoError(t, a.Update(t.Context(), storage.Change{Event: id, Lease: late[0], Apply: func(event *storage.Event) storage.Fate {
			claimed, err := a.Claim(t.Context(), asking(1, time.Hour, stripe))
			assert.NoError(t, err)
			assert.Empty(t, claimed.Leases)
			return finish(storage.Delivered)(event)
		}}))
	})

	server.run(t, "leases whose claim went unheard hold back only their own deliveries", func(t *testing.T, url string) {
		a := open(t, url)
		first, second := add(t, a, stripe, ""), add(t, a, stripe, "")
		claim(t, a, asking(1, time.Hour, stripe))
		require.Equal(t, []storage.ID{second}, idsOf(claim(t, a, asking(1, time.Hour, stripe))))
		lapse(t, url, "leases")
		require.Equal(t, []storage.ID{first}, idsOf(claim(t, a, asking(1, time.Hour, stripe))))
	})

	server.run(t, "a busy owner gives way to a node that knows another source", func(t *testing.T, url string) {
		older, newer := open(t, url), open(t, url)
		add(t, older, stripe, "")
		require.Len(t, claim(t, older, asking(1, time.Hour, stripe)), 1)
		id := add(t, newer, github, "")
		require.Equal(t, []storage.ID{id}, idsOf(await(t, newer, asking(10, time.Hour, stripe, github))))
		add(t, older, stripe, "")
		require.Empty(t, claim(t, older, asking(10, time.Hour, stripe)))
	})

	server.run(t, "a node frozen in a transaction blocks others only for a while", func(t *testing.T, url string) {
		a, b := open(t, url), open(t, url)
		id := add(t, a, stripe, "")
		err := a.Update(t.Context(), storage.Change{Event: id, Apply: func(event *storage.Event) storage.Fate {
			assert.NoError(t, b.Update(t.Context(), storage.Change{Event: id, Apply: finish(storage.Delivered)}))
			return finish(storage.Dead)(event)
		}})
		require.ErrorIs(t, err, storage.ErrUnavailable)
		require.Equal(t, storage.Delivered, statusOf(t, a, id))
	})

	server.run(t, "so does one frozen halfway through sending its statements", func(t *testing.T, url string) {
		a, b := open(t, url), open(t, url)
		id := add(t, a, stripe, "")
		conn, err := a.connect(t.Context(), sessionSettings())
		require.NoError(t, err)
		defer hangUp(conn)
		unfinished := conn.PgConn().StartPipeline(t.Context())
		unfinished.SendQueryParams(`SELECT FROM events FOR UPDATE`, nil, nil, nil, nil)
		unfinished.SendFlushRequest()
		require.NoError(t, unfinished.Flush())
		_, err = unfinished.GetResults()
		require.NoError(t, err)

		require.NoError(t, b.Update(t.Context(), storage.Change{Event: id, Apply: finish(storage.Delivered)}))
	})
}
