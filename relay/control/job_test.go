package control_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/relay/internal/rig"
	"github.com/hookonce/hookonce/storage"
)

func replayAll() control.Order {
	return control.Order{Verb: control.VerbReplay, Selection: everything()}
}

// history delivers events, and then puts the keys given in force for shop.
func history(r *rig.Rig, events int, keys string) {
	r.Fill(events, numbered)
	r.Pass(time.Second)
	r.Reload(rig.Shop(keys))
	r.Pass(0)
}

func TestABulkReplayDoesNotStarveLiveTraffic(t *testing.T) {
	t.Parallel()
	for keys, events := range map[string]int{"": 1500, "concurrency: 1": 100, "rate: 10/s": 100} {
		t.Run(keys, func(t *testing.T) {
			rig.Run(t, rig.Shop(""), func(t *testing.T, r *rig.Rig) {
				history(r, events, keys)
				r.Target("shop").Slow(100*time.Millisecond, 200)
				job := start(t, r, replayAll())
				r.Pass(500 * time.Millisecond)
				live := r.Send("live")
				r.Pass(2500 * time.Millisecond)
				require.Equal(t, storage.Delivered, r.Delivery(live).Status)
				require.Less(t, len(r.Target("shop").Hits()), 2*events, "the replay is still under way")

				require.EqualValues(t, events, await(t, r, job).Tally.Events)
				r.Pass(5 * time.Second)
				require.Len(t, r.Target("shop").Hits(), 2*events+1)
			})
		})
	}
}

func TestCancellingStopsAJobAndItsSending(t *testing.T) {
	rig.Run(t, rig.Shop(""), func(t *testing.T, r *rig.Rig) {
		history(r, 200, "rate: 10/s")
		job := start(t, r, replayAll())
		r.Pass(3800 * time.Millisecond)
		job, err := r.Control.Cancel(t.Context(), strings.ToLower(job.ID.String()), "test")
		require.NoError(t, err)
		require.Equal(t, control.Cancelled, job.State)
		require.EqualValues(t, 200, job.Total)
		require.InDelta(t, 50, job.Tally.Events, 10)

		r.Pass(5 * time.Second)
		r.Restart()
		r.Pass(30 * time.Second)
		require.Len(t, r.Target("shop").Hits(), 200+int(job.Tally.Events))
		jobs, err := r.Control.Jobs(t.Context())
		require.NoError(t, err)
		require.Equal(t, job.Tally, jobs[0].Tally)

		r.Stop()
		r.Pass(25 * time.Hour)
		r.Start()
		r.Pass(0)
		_, err = r.Control.Job(t.Context(), job.ID.String())
		requireMistake(t, err, control.NotFound, "no job")
	})
}

// forgetful loses the next save of a job after a batch of its edits, as a crash would.
type forgetful struct {
	storage.Store
	losses *atomic.Int32
	edited atomic.Bool
}

func (s *forgetful) Update(ctx context.Context, changes ...storage.Change) error {
	if len(changes) > 0 && changes[0].Lease == nil {
		s.edited.Store(true)
	}
	return s.Store.Update(ctx, changes...)
}

func (s *forgetful) UpdateNotes(ctx context.Context, changes ...storage.NoteChange) error {
	if s.edited.Swap(false) && s.losses.Add(1)%2 == 1 {
		return storage.ErrUnavailable
	}
	return s.Store.UpdateNotes(ctx, changes...)
}

func TestAnInterruptedJobChangesEachKeyOnce(t *testing.T) {
	rig.Run(t, rig.Shop(""), func(t *testing.T, r *rig.Rig) {
		var losses atomic.Int32
		history(r, 100, "rate: 20/s")
		r.Wrap = func(store storage.Store) storage.Store { return &forgetful{Store: store, losses: &losses} }
		r.Restart()
		order := replayAll()
		order.NewKey = true
		job := start(t, r, order)
		for range 3 {
			r.Pass(7 * time.Second)
			r.Restart()
		}
		job = await(t, r, job)
		r.Pass(5 * time.Second)

		require.Greater(t, losses.Load(), int32(5))
		require.Equal(t, control.Tally{Events: 100, Targets: map[string]int64{"shop": 100}}, job.Tally)
		for i := range 100 {
			hits := r.Target("shop").Hits(numbered(i).ID)
			require.Len(t, hits, 2)
			require.NotEqual(t, hits[0].Key(), hits[1].Key())
		}
	})
}

func TestASlowJobIsNotTakenForAbandoned(t *testing.T) {
	rig.Run(t, rig.Shop(""), func(t *testing.T, r *rig.Rig) {
		history(r, 30, "order_by: id")
		r.Wrap = func(store storage.Store) storage.Store { return slowBodies{store, time.Second} }
		r.Restart()
		job := await(t, r, start(t, r, replayAll()))
		require.EqualValues(t, 30, job.Tally.Events)
		require.Less(t, time.Since(job.ID.Time()), 35*time.Second)
	})
}

func TestAJobDoesNotWaitForAPausedTarget(t *testing.T) {
	rig.Run(t, rig.Shop(""), func(t *testing.T, r *rig.Rig) {
		history(r, 50, "concurrency: 1")
		r.Pause("shop", true)
		await(t, r, start(t, r, replayAll()))
		require.Equal(t, 50, r.Count("shop", storage.Pending))
	})
}
