package retention_test

import (
	"context"
	"errors"
	"log/slog"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/storage/badger"
	"github.com/hookonce/hookonce/storage/retention"
)

const day = 24 * time.Hour

type fixture struct {
	storage.Store
	t *testing.T
}

func run(t *testing.T, test func(*testing.T, fixture)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		store, err := badger.Open(badger.Options{Dir: t.TempDir()})
		require.NoError(t, err)
		defer store.Close()
		test(t, fixture{store, t})
	})
}

// accept stores an event that came some time ago, with one delivery in each status.
func (f fixture) accept(name string, age time.Duration, statuses ...storage.Status) storage.Receipt {
	at := time.Now().Add(-age)
	event := &storage.Event{ID: storage.NewID(at), Source: "stripe", ProviderID: name, Identity: storage.IdentityOfID(name), ReceivedAt: at}
	for i, status := range statuses {
		event.Deliveries = append(event.Deliveries, storage.Delivery{Target: strconv.Itoa(i), Status: status, Due: at})
	}
	receipt, err := f.Accept(f.t.Context(), &storage.Arrival{Event: event, Payload: (&storage.Payload{Body: []byte(name)}).Seal()})
	require.NoError(f.t, err)
	return receipt
}

// left says what the store has of an event.
func (f fixture) left(name string) string {
	records, err := f.Find(f.t.Context(), storage.IdentityOfID(name))
	require.NoError(f.t, err)
	if len(records) == 0 {
		return "nothing"
	}
	_, err = f.Event(f.t.Context(), records[0].Event)
	_, bodyErr := storage.LoadPayload(f.t.Context(), f, records[0].Event)
	require.Equal(f.t, err == nil, bodyErr == nil, "a body goes with its event")
	if errors.Is(err, storage.ErrNotFound) {
		return "its ID"
	}
	require.NoError(f.t, err)
	return "everything"
}

func (f fixture) edit(id storage.ID, edit func(*storage.Event)) {
	require.NoError(f.t, f.Update(f.t.Context(), storage.Change{Event: id, Apply: func(event *storage.Event) storage.Fate {
		edit(event)
		return storage.Changed
	}}))
}

func (f fixture) sweep() {
	require.NoError(f.t, retention.Sweep(f.t.Context(), f, configs.Default().Retention, time.Now()))
}

func TestOnlyFinishedEventsExpireAndTheirIDsGoLast(t *testing.T) {
	run(t, func(t *testing.T, f fixture) {
		owed := map[string][]storage.Status{
			"pending": {storage.Pending}, "dead": {storage.Dead},
			"partly pending": {storage.Delivered, storage.Pending}, "partly dead": {storage.Dead, storage.Discarded},
		}
		finished := map[string][]storage.Status{
			"unrouted": nil, "delivered": {storage.Delivered}, "discarded": {storage.Discarded}, "both": {storage.Delivered, storage.Discarded},
		}
		want := map[string]string{}
		for age, left := range map[time.Duration]string{30*day - time.Second: "everything", 30*day + time.Second: "its ID", 89 * day: "its ID", 91 * day: "nothing"} {
			for name, statuses := range owed {
				f.accept(name+age.String(), age, statuses...)
				want[name+age.String()] = "everything"
			}
			for name, statuses := range finished {
				f.accept(name+age.String(), age, statuses...)
				want[name+age.String()] = left
			}
		}
		f.sweep()
		for name, left := range want {
			require.Equal(t, left, f.left(name), name)
			require.Equal(t, left != "nothing", f.accept(name, 0).Repeat, name)
		}
	})
}

func TestOneSweepClearsManyPages(t *testing.T) {
	run(t, func(t *testing.T, f fixture) {
		var senders sync.WaitGroup
		for i := range 500 {
			senders.Go(func() { f.accept(strconv.Itoa(i), 100*day, storage.Delivered) })
		}
		senders.Wait()
		f.sweep()
		for i := range 500 {
			require.Equal(t, "nothing", f.left(strconv.Itoa(i)))
		}
	})
}

func TestAnOldEventThatHasJustFinishedStaysAWhile(t *testing.T) {
	run(t, func(t *testing.T, f fixture) {
		f.edit(f.accept("replayed", 40*day, storage.Delivered).Event, func(event *storage.Event) {
			event.Deliveries[0].Record(storage.Attempt{At: time.Now(), Status: 200})
		})
		f.edit(f.accept("discarded", 40*day, storage.Discarded).Event, func(event *storage.Event) {
			event.Log(storage.Action{At: time.Now(), What: "discard"})
		})
		for after, left := range []string{"everything", "its ID"} {
			now := time.Now().Add(time.Duration(after) * 11 * time.Minute)
			require.NoError(t, retention.Sweep(t.Context(), f, configs.Default().Retention, now))
			require.Equal(t, left, f.left("replayed"))
			require.Equal(t, left, f.left("discarded"))
		}
	})
}

// replaying replays each event just after it is listed.
type replaying struct{ fixture }

func (r replaying) List(ctx context.Context, query storage.Query) ([]*storage.Event, error) {
	events, err := r.Store.List(ctx, query)
	for _, event := range events {
		r.edit(event.ID, func(event *storage.Event) { event.Deliveries[0].Queue("", time.Now()) })
	}
	return events, err
}

func TestAReplayDuringASweepIsNotLost(t *testing.T) {
	run(t, func(t *testing.T, f fixture) {
		f.accept("evt", 100*day, storage.Delivered)
		fixture{replaying{f}, t}.sweep()
		require.Equal(t, "everything", f.left("evt"))
	})
}

func TestExpiryLagsNoMoreThanAMinuteOrTheRetention(t *testing.T) {
	t.Parallel()
	for _, keep := range []time.Duration{time.Second, 20 * time.Second, 30 * day} {
		t.Run(keep.String(), func(t *testing.T) {
			run(t, func(t *testing.T, f fixture) {
				config, lag := &configs.Config{Retention: configs.Retention{Events: keep, IDs: 3 * keep}}, min(keep, time.Minute)
				ctx, cancel := context.WithCancel(t.Context())
				var nodes sync.WaitGroup
				defer nodes.Wait()
				defer cancel()
				for range 2 {
					nodes.Go(func() { retention.Run(ctx, f, func() *configs.Config { return config }, slog.New(slog.DiscardHandler)) })
				}

				f.accept("event", keep-lag, storage.Delivered)
				f.accept("ID", 3*keep-lag, storage.Delivered)
				time.Sleep(lag - time.Millisecond)
				require.Equal(t, "everything", f.left("event"))
				require.Equal(t, "its ID", f.left("ID"))
				time.Sleep(lag)
				require.Equal(t, "its ID", f.left("event"))
				require.Equal(t, "nothing", f.left("ID"))
			})
		})
	}
}
