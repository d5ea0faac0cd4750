package control_test

import (
	"bytes"
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/relay/internal/rig"
	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/storage/backup"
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

func TestAJobResumedFromABackupGivesTheSameNewKeys(t *testing.T) {
	rig.Run(t, rig.Shop(""), func(t *testing.T, r *rig.Rig) {
		keys := map[string]bool{}
		collect := func(node *rig.Rig) {
			node.Pass(20 * time.Second)
			for _, hit := range node.Target("shop").Hits() {
				keys[hit.Key()] = true
			}
		}
		history(r, 40, "rate: 5/s")
		order := replayAll()
		order.NewKey = true
		start(t, r, order)
		r.Pass(time.Second)
		var file bytes.Buffer
		_, err := backup.Write(t.Context(), &file, r.Store)
		require.NoError(t, err)
		collect(r)
		require.Len(t, keys, 80)

		restored := rig.New(t, rig.Shop(""))
		_, err = backup.Restore(t.Context(), &file, restored.Store)
		require.NoError(t, err)
		restored.Restart()
		collect(restored)
		require.Greater(t, len(restored.Target("shop").Hits()), 20, "the job went on")
		require.Len(t, keys, 80)

		start(t, restored, order)
		collect(restored)
		require.Len(t, keys, 120, "another job has other keys")
	})
}

func TestAJobWaitsForAThrottledTarget(t *testing.T) {
	t.Parallel()
	for _, keys := range []string{"rate: 10/s", "rate: 10/s, order_by: id"} {
		t.Run(keys, func(t *testing.T) {
			rig.Run(t, rig.Shop(""), func(t *testing.T, r *rig.Rig) {
				history(r, 100, keys)
				r.Target("shop").Answer(func(call *rig.Call) int {
					call.ReplyHeader.Set("Retry-After", "20")
					return 429
				})
				job := start(t, r, replayAll())
				r.Pass(15 * time.Second)
				require.Equal(t, 20, r.Count("shop", storage.Pending), "two batches")
				r.Target("shop").Status(200)
				require.EqualValues(t, 100, await(t, r, job).Tally.Events)
			})
		})
	}
}

func TestAnEraseJobForgetsItsTextWhenItEnds(t *testing.T) {
	rig.Run(t, rig.Shop(""), func(t *testing.T, r *rig.Rig) {
		r.Accept(rig.Webhook{ID: "hers", Body: "ada@example.com"})
		r.Accept(rig.Webhook{ID: "his", Body: "bob@example.com"})
		r.Wrap = func(store storage.Store) storage.Store { return slowBodies{store, time.Second} }
		r.Restart()
		erase := control.Order{Verb: control.VerbErase, Selection: control.Selection{Text: "ada@example.com"}}
		job := start(t, r, erase)
		r.Pass(500 * time.Millisecond)
		job, err := r.Control.Cancel(t.Context(), job.ID.String(), "test")
		require.NoError(t, err)
		require.Empty(t, job.Order.Text)
		r.Pass(10 * time.Second)
		require.Len(t, list(t, r, control.Selection{}), 2)

		job = await(t, r, start(t, r, erase))
		require.EqualValues(t, 1, job.Tally.Events)
		require.Empty(t, job.Order.Text)
		require.NotContains(t, r.Log(), erase.Text)
	})
}
