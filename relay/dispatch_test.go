package relay_test

import (
	"context"
	"fmt"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/relay"
	"github.com/hookonce/hookonce/relay/internal/rig"
	"github.com/hookonce/hookonce/storage"
)

func TestADeadOrSlowTargetDelaysNoOther(t *testing.T) {
	rig.Run(t, `targets: {shop: {url: "http://shop"}, slow: {url: "http://slow"}, dead: {url: "http://dead"}}`, func(t *testing.T, r *rig.Rig) {
		r.Target("slow").Slow(time.Hour, 200)
		r.Target("dead").Refuse(true)
		for i := range 100 {
			id := r.Send(strconv.Itoa(i))
			r.Pass(0)
			require.Equal(t, storage.Delivered, r.Delivery(id).Status)
			r.Pass(time.Second)
		}
	})
}

func TestConcurrencyIsUsedAndNotExceeded(t *testing.T) {
	rig.Run(t, rig.Shop("concurrency: 4"), func(t *testing.T, r *rig.Rig) {
		r.Target("shop").Slow(time.Second, 200)
		r.SendMany("evt", 20)
		r.Pass(5 * time.Second)
		require.Equal(t, 20, r.Count("shop", storage.Delivered))
		require.Equal(t, 4, r.Target("shop").MostAtOnce())
		require.Equal(t, 4, r.Target("shop").Dials())
	})
}

func TestTargetsShareAShortageOfDescriptors(t *testing.T) {
	rig.Run(t, `targets: {shop: {url: "http://shop", concurrency: 12}, mail: {url: "http://mail", concurrency: 1}}`, func(t *testing.T, r *rig.Rig) {
		r.Connections = 7
		r.Restart()
		r.Target("shop").Slow(time.Second, 200)
		r.SendMany("evt", 20)
		r.Pass(0)
		require.Equal(t, 6, r.Target("shop").MostAtOnce())
		require.Equal(t, 20, r.Count("mail", storage.Delivered))
		require.Contains(t, r.Log(), "scaled down")
	})
}

func TestRateIsReachedAndNotExceeded(t *testing.T) {
	t.Parallel()
	for _, perSecond := range []int{3, 100, 500} {
		t.Run(strconv.Itoa(perSecond), func(t *testing.T) {
			rig.Run(t, rig.Shop(fmt.Sprintf("rate: %d/s", perSecond)), func(t *testing.T, r *rig.Rig) {
				r.Pass(10 * time.Second) // time spent idle buys no burst
				r.Fill(2*perSecond, func(int) rig.Webhook { return rig.Webhook{} })
				r.Pass(time.Second - time.Millisecond)
				require.InDelta(t, perSecond, len(r.Target("shop").Hits()), float64(perSecond/50))
				r.Pass(time.Second)
				require.Equal(t, 2*perSecond, r.Count("shop", storage.Delivered))
			})
		})
	}
}

func TestASlowRateHoldsAcrossRestartsAndYieldsToAFasterOne(t *testing.T) {
	rig.Run(t, rig.Shop("rate: 2/m"), func(t *testing.T, r *rig.Rig) {
		r.SendMany("evt", 5)
		for range 7 {
			r.Pass(10 * time.Second)
			r.Restart()
		}
		waits := gaps(r.Target("shop").Hits())
		require.Len(t, waits, 2)
		for _, wait := range waits {
			require.InDelta(t, 30*time.Second, wait, float64(time.Millisecond))
		}
		r.Reload(rig.Shop("rate: 10/s"))
		r.Pass(time.Second)
		require.Equal(t, 5, r.Count("shop", storage.Delivered))
	})
}

func TestAPausedTargetCollectsAcrossRestarts(t *testing.T) {
	rig.Run(t, rig.Shop(""), func(t *testing.T, r *rig.Rig) {
		r.Pass(0)
		r.Pause("shop", true)
		r.SendMany("before", 3)
		r.Pass(10 * time.Second)
		r.Restart()
		r.SendMany("after", 3)
		r.Pass(10 * time.Second)
		require.Empty(t, r.Target("shop").Hits())

		r.Pause("shop", false)
		r.Pass(0)
		require.Equal(t, 6, r.Count("shop", storage.Delivered))
	})
}

func TestAResumeOnAnotherNodeIsNoticed(t *testing.T) {
	rig.Run(t, rig.Shop(""), func(t *testing.T, r *rig.Rig) {
		other := relay.New(relay.Options{Store: r.Store})
		r.Pass(0)
		require.NoError(t, other.SetPaused(t.Context(), "shop", true))
		r.Send("evt")
		r.Pass(5 * time.Second)
		require.Empty(t, r.Target("shop").Hits())
		require.NoError(t, other.SetPaused(t.Context(), "shop", false))
		r.Pass(time.Second)
		require.Len(t, r.Target("shop").Hits(), 1)
	})
}

// shakyStore fails some calls on request, and counts claims.
type shakyStore struct {
	storage.Store
	notesFail, updatesFail, updatesSeemToFail atomic.Bool
	claims                                    atomic.Int64
}

func shake(r *rig.Rig) *shakyStore {
	shaky := &shakyStore{}
	r.Wrap = func(store storage.Store) storage.Store { shaky.Store = store; return shaky }
	r.Restart()
	r.Pass(0)
	return shaky
}

func (s *shakyStore) Claim(ctx context.Context, claim storage.Claim) (storage.Claimed, error) {
	s.claims.Add(1)
	return s.Store.Claim(ctx, claim)
}

func (s *shakyStore) Note(ctx context.Context, kind, key string) ([]byte, error) {
	if s.notesFail.Load() {
		return nil, storage.ErrUnavailable
	}
	return s.Store.Note(ctx, kind, key)
}

func (s *shakyStore) Update(ctx context.Context, changes ...storage.Change) error {
	if s.updatesFail.Load() {
		return storage.ErrUnavailable
	}
	err := s.Store.Update(ctx, changes...)
	if s.updatesSeemToFail.Load() {
		return storage.ErrUnavailable
	}
	return err
}

func TestAnIdleLaneDoesNotPoll(t *testing.T) {
	rig.Run(t, rig.Shop(""), func(t *testing.T, r *rig.Rig) {
		store := shake(r)
		before := store.claims.Load()
		r.Pass(time.Minute)
		require.Equal(t, before, store.claims.Load())
	})
}

func TestAFailingStoreIsAskedPatientlyAndNothingIsSentTwice(t *testing.T) {
	rig.Run(t, rig.Shop(""), func(t *testing.T, r *rig.Rig) {
		store := shake(r)
		for _, fault := range []*atomic.Bool{&store.notesFail, &store.updatesFail, &store.updatesSeemToFail} {
			store.claims.Store(0)
			fault.Store(true)
			id := r.Send("")
			r.Pass(10 * time.Second)
			require.Less(t, store.claims.Load(), int64(30))
			fault.Store(false)
			r.Pass(time.Second)
			require.Equal(t, storage.Delivered, r.Delivery(id).Status)
			require.Equal(t, 1, r.Delivery(id).Tries)
		}
		require.Len(t, r.Target("shop").Hits(), 3)
	})
}

func TestAFailingStoreDoesNotPreventStopping(t *testing.T) {
	rig.Run(t, rig.Shop(""), func(t *testing.T, r *rig.Rig) {
		store, start := shake(r), time.Now()
		store.updatesFail.Store(true)
		r.Fill(1000, func(int) rig.Webhook { return rig.Webhook{} })
		r.Pass(0)
		require.Less(t, len(r.Target("shop").Hits()), 600, "sending stops when results cannot be kept")
		r.Stop()
		require.Less(t, time.Since(start), 2*rig.Grace)

		store.updatesFail.Store(false)
		r.Start()
		r.Pass(0)
		require.Equal(t, 1000, r.Count("shop", storage.Delivered))
	})
}
