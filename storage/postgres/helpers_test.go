package postgres

import (
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/storage/postgres/pgtest"
	"github.com/hookonce/hookonce/storage/storagetest"
)

const (
	stripe, github = "stripe", "github"
	billing        = "billing"

	// atMost bounds a wait that ends within seconds unless the engine is wrong.
	atMost = time.Minute
	tick   = 20 * time.Millisecond
)

// databases hands out empty databases on one server. It uses them again, since
// to create one takes longer than most tests do.
type databases struct {
	*pgtest.Server
	mu   sync.Mutex
	free []string
}

func startDatabases(t testing.TB) *databases {
	return &databases{Server: pgtest.Start(t, "max_connections=500")}
}

func (d *databases) empty(t testing.TB) (url string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if last := len(d.free) - 1; last >= 0 {
		url, d.free = d.free[last], d.free[:last]
		pgtest.Exec(t, url, `DROP SCHEMA IF EXISTS hookonce CASCADE`)
	} else {
		url = d.Database(t)
	}
	t.Cleanup(func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.free = append(d.free, url)
	})
	return url
}

// run tests one behaviour on an empty database.
func (d *databases) run(t *testing.T, behaviour string, test func(t *testing.T, url string)) {
	t.Run(behaviour, func(t *testing.T) {
		t.Parallel()
		test(t, d.empty(t))
	})
}

func open(t testing.TB, url string) *Store {
	t.Helper()
	store, err := Open(t.Context(), Options{URL: url, Log: slog.New(slog.NewTextHandler(t.Output(), nil))})
	require.NoError(t, err)
	t.Cleanup(func() { store.Close() })
	return store
}

// die stops a node without the courtesies of Close.
func die(store *Store) {
	store.writePool.Close()
	store.Close()
}

// connect opens a session that is no node's.
func connect(t testing.TB, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url+"&search_path=hookonce")
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close(context.Background()) })
	return conn
}

func arrival(source, providerID, orderKey string) *storage.Arrival {
	arrival := storagetest.NewArrival(source, providerID, time.Now(), billing)
	arrival.Event.Deliveries[0].OrderKey = orderKey
	return arrival
}

func add(t testing.TB, store storage.Store, source, orderKey string) storage.ID {
	t.Helper()
	receipt, err := store.Accept(t.Context(), arrival(source, "", orderKey))
	require.NoError(t, err)
	return receipt.Event
}

func asking(limit int, hold time.Duration, sources ...string) storage.Claim {
	return storage.Claim{Target: billing, Sources: sources, DueBy: time.Now().Add(time.Minute), Limit: limit, Hold: hold}
}

func claim(t testing.TB, store storage.Store, claim storage.Claim) []*storage.Lease {
	t.Helper()
	claimed, err := store.Claim(t.Context(), claim)
	require.NoError(t, err)
	return claimed.Leases
}

// await claims until that yields something.
func await(t testing.TB, store storage.Store, asked storage.Claim) []*storage.Lease {
	t.Helper()
	for deadline := time.Now().Add(atMost); time.Now().Before(deadline); time.Sleep(tick) {
		if leases := claim(t, store, asked); len(leases) > 0 {
			return leases
		}
	}
	require.FailNow(t, "no lease came")
	return nil
}

func idsOf(leases []*storage.Lease) (ids []storage.ID) {
	for _, lease := range leases {
		ids = append(ids, lease.Event.ID)
	}
	return ids
}

func finish(status storage.Status) func(*storage.Event) storage.Fate {
	return func(event *storage.Event) storage.Fate {
		delivery := event.Delivery(billing)
		delivery.Record(storage.Attempt{At: event.ReceivedAt, Status: 200})
		delivery.Finish(status)
		return storage.Changed
	}
}

func settle(ctx context.Context, store storage.Store, status storage.Status, leases ...*storage.Lease) error {
	changes := make([]storage.Change, len(leases))
	for i, lease := range leases {
		changes[i] = storage.Change{Event: lease.Event.ID, Apply: finish(status), Lease: lease}
	}
	return store.Update(ctx, changes...)
}

func statusOf(t testing.TB, store storage.Store, id storage.ID) storage.Status {
	t.Helper()
	event, err := store.Event(t.Context(), id)
	require.NoError(t, err)
	return event.Status()
}

func expire(*storage.Event) storage.Fate { return storage.Expired }
