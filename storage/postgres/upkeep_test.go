package postgres

import (
	"io"
	"net"
	"net/url"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/storage"
)

func TestUpkeep(t *testing.T) {
	t.Parallel()
	server := startDatabases(t)
	requireVacuum := func(t *testing.T, url, table string) {
		conn := connect(t, url)
		require.Eventually(t, func() (done bool) {
			row := conn.QueryRow(t.Context(), `SELECT vacuum_count > 0 FROM pg_stat_user_tables WHERE relname = $1`, table)
			return row.Scan(&done) == nil && done
		}, atMost, tick)
	}

	server.run(t, "the queue is vacuumed once many deliveries have left it", func(t *testing.T, url string) {
		store := open(t, url)
		store.churn.Store(vacuumChurn - 1)
		require.NoError(t, store.Update(t.Context(), storage.Change{Event: add(t, store, stripe, ""), Apply: finish(storage.Delivered)}))
		requireVacuum(t, url, "queue")
	})

	server.run(t, "erased payloads are vacuumed", func(t *testing.T, url string) {
		store := open(t, url)
		erase := func(*storage.Event) storage.Fate { return storage.Erased }
		require.NoError(t, store.Update(t.Context(), storage.Change{Event: add(t, store, stripe, ""), Apply: erase}))
		requireVacuum(t, url, "payloads")
	})

	server.run(t, "a database that falls silent counts as away until it answers", func(t *testing.T, address string) {
		parsed, err := url.Parse(address)
		require.NoError(t, err)
		var silence sync.RWMutex
		parsed.Host = relayTo(t, parsed.Host, &silence)
		store := open(t, parsed.String())

		silence.Lock()
		resume := sync.OnceFunc(silence.Unlock)
		defer resume()
		require.Eventually(t, func() bool { return store.Ready(t.Context()) != nil }, atMost, tick)
		_, err = store.Accept(t.Context(), arrival(stripe, "", ""))
		require.ErrorIs(t, err, storage.ErrUnavailable)
		resume()
		require.Eventually(t, func() bool { return store.Ready(t.Context()) == nil }, atMost, tick)
		add(t, store, stripe, "")
	})
}

// relayTo forwards connections, and holds the replies back while silence is locked.
func relayTo(t *testing.T, address string, silence *sync.RWMutex) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	forward := func(to net.Conn, from io.Reader) {
		_, _ = io.Copy(to, from) // either side may hang up
		to.Close()
	}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			database, err := net.Dial("tcp", address)
			if err != nil {
				client.Close()
				continue
			}
			go forward(database, client)
			go forward(client, heldReader{database, silence})
		}
	}()
	return listener.Addr().String()
}

type heldReader struct {
	from    io.Reader
	silence *sync.RWMutex
}

func (h heldReader) Read(data []byte) (int, error) {
	n, err := h.from.Read(data)
	h.silence.RLock()
	defer h.silence.RUnlock()
	return n, err
}
