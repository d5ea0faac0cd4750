package relay_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/relay/internal/rig"
	"github.com/hookonce/hookonce/storage"
)

// patient is a schedule that would make any recovery slow, were it obeyed.
const patient = "retry: {min: 3h, max: 3h, for: 4h}"

func TestFewOrAnsweredFailuresDoNotOpenTheBreaker(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		status, events int
		opens          bool
	}{
		"four events, again and again": {500, 4, false},
		"five events":                  {500, 5, true},
		"broken connections":           {rig.Break, 5, true},
		"many refusals":                {400, 20, false},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, rig.Shop(""), func(t *testing.T, r *rig.Rig) {
				r.Target("shop").Status(c.status)
				r.SendMany("evt", c.events)
				r.Pass(20 * time.Second)
				require.Equal(t, c.opens, !r.Gate("shop").DownSince.IsZero())
			})
		})
	}
}

func TestAnHoursOutageEndsWithinSeconds(t *testing.T) {
	rig.Run(t, rig.Shop(patient), func(t *testing.T, r *rig.Rig) {
		shop := r.Target("shop")
		shop.Slow(10*time.Millisecond, 503)
		r.SendMany("early", 5)
		r.Pass(10 * time.Millisecond)
		r.SendMany("late", 195)
		shop.MostAtOnce()
		r.Pass(time.Hour)

		waits := gaps(shop.Hits()[4:])
		require.Equal(t, 1, shop.MostAtOnce())
		require.Less(t, slices.Max(waits[:5]), 1100*time.Millisecond)
		require.GreaterOrEqual(t, slices.Min(waits), time.Second)
		require.LessOrEqual(t, slices.Max(waits), 15*time.Second)
		require.Less(t, len(waits), 400)
		require.Equal(t, 200, r.Count("shop", storage.Pending))

		failures, back := len(shop.Hits()), time.Now()
		shop.Slow(100*time.Millisecond, 200)
		r.Pass(15 * time.Second)
		require.Equal(t, 200, r.Count("shop", storage.Delivered))
		require.Zero(t, r.Gate("shop").DownSince)

		hits := shop.Hits()[failures:]
		require.Len(t, hits, 200)
		require.Less(t, hits[0].At.Sub(back), 15*time.Second)
		waves := make([]int, 20)
		for _, hit := range hits {
			waves[hit.At.Sub(hits[0].At)/(100*time.Millisecond)]++
		}
		require.Equal(t, []int{1, 2, 4, 8, 16, 32, 32}, waves[:7])
	})
}

func TestAnOutageOutlastsRestartsAndRetryFor(t *testing.T) {
	t.Parallel()
	for _, retry := range []string{patient, "retry: {for: 10s}"} {
		t.Run(retry, func(t *testing.T) {
			rig.Run(t, rig.Shop(retry), func(t *testing.T, r *rig.Rig) {
				shop, start := r.Target("shop"), time.Now()
				shop.Refuse(true)
				r.SendMany("evt", 8)
				r.Pass(2 * time.Minute)
				r.Restart()
				dials := shop.Dials()
				r.Pass(time.Minute)
				require.InDelta(t, 6, shop.Dials()-dials, 1)
				require.True(t, start.Equal(r.Gate("shop").DownSince))

				shop.Refuse(false)
				r.Pass(15 * time.Second)
				require.Equal(t, 8, r.Count("shop", storage.Delivered))
			})
		})
	}
}

func TestAProbeThatHangsDoesNotDelayRecovery(t *testing.T) {
	rig.Run(t, rig.Shop("timeout: 1m, "+patient), func(t *testing.T, r *rig.Rig) {
		shop := r.Target("shop")
		shop.Slow(time.Hour, 200)
		r.SendMany("evt", 10)
		r.Pass(3 * time.Minute)
		waits := gaps(shop.Hits()[10:])
		require.Greater(t, slices.Min(waits), 10*time.Second)
		require.Less(t, slices.Max(waits), 15*time.Second)

		shop.Status(200)
		r.Pass(15 * time.Second)
		require.NotZero(t, r.Count("shop", storage.Delivered))
		r.Pass(time.Minute)
		require.Equal(t, 10, r.Count("shop", storage.Delivered))
	})
}

func TestRecoveryLeavesOlderFailuresToTheirSchedule(t *testing.T) {
	rig.Run(t, rig.Shop(patient), func(t *testing.T, r *rig.Rig) {
		shop := r.Target("shop")
		shop.Answer(failBad)
		r.Send("bad")
		r.Pass(time.Second)
		r.Send("good")
		r.Pass(time.Second)
		shop.Status(500)
		r.SendMany("evt", 20)
		r.Pass(2500 * time.Millisecond)
		shop.Answer(failBad)
		r.Pass(15 * time.Second)
		require.Equal(t, 21, r.Count("shop", storage.Delivered))
		require.Len(t, shop.Hits("bad"), 1)
	})
}

func TestProbesThatCannotBeSentDoNotDelayRecovery(t *testing.T) {
	rig.Run(t, rig.Shop(patient), func(t *testing.T, r *rig.Rig) {
		r.Target("shop").Status(500)
		r.SendMany("evt", 5)
		r.Pass(2 * time.Minute)
		r.Fill(20, func(int) rig.Webhook { return rig.Webhook{Body: "{}", Damaged: true} })
		r.Target("shop").Status(200)
		r.Pass(35 * time.Second)
		require.Equal(t, 5, r.Count("shop", storage.Delivered))
	})
}

func TestEventsThatAlwaysFailDoNotHoldHealthyTraffic(t *testing.T) {
	rig.Run(t, rig.Shop("retry: {max: 2s}"), func(t *testing.T, r *rig.Rig) {
		r.Target("shop").Answer(failBad)
		for i := range 40 {
			if i < 8 {
				r.Send(fmt.Sprint("bad", i))
				r.Pass(time.Millisecond)
			}
			id := r.Send(fmt.Sprint("good", i))
			r.Pass(0)
			require.Equal(t, storage.Delivered, r.Delivery(id).Status)
			r.Pass(5 * time.Second)
		}
		require.NotContains(t, r.Log(), "the target is down")
	})
}

func TestEventsThatAlwaysFailDoNotKeepTheBreakerOpen(t *testing.T) {
	t.Parallel()
	for bad, within := range map[int]time.Duration{6: time.Second, 70: 4 * time.Second} {
		t.Run(strconv.Itoa(bad), func(t *testing.T) {
			rig.Run(t, rig.Shop(""), func(t *testing.T, r *rig.Rig) {
				r.Target("shop").Answer(failBad)
				r.SendMany("bad", bad)
				r.Pass(time.Duration(bad) * 11 * time.Second)
				require.NotZero(t, r.Gate("shop").DownSince, "alone, they look like an outage")

				r.Send("good")
				r.Pass(within)
				require.Equal(t, 1, r.Count("shop", storage.Delivered))
				r.Pass(time.Minute)
				require.Zero(t, r.Gate("shop").DownSince)
			})
		})
	}
}

func TestAFlakyTargetIsStillGivenItsBackoff(t *testing.T) {
	rig.Run(t, rig.Shop("concurrency: 1, "+patient), func(t *testing.T, r *rig.Rig) {
		const events = 600
		random := rand.New(rand.NewPCG(1, 2))
		r.Target("shop").Answer(func(call *rig.Call) int { call.Take(time.Millisecond); return 200 + 300*random.IntN(2) })
		r.Fill(events, func(i int) rig.Webhook { return rig.Webhook{ID: strconv.Itoa(i)} })
		r.Pass(5 * time.Minute)

		// Only those caught in a run of five failures come back early.
		ids := r.Target("shop").IDs()
		require.Len(t, slices.Compact(slices.Sorted(slices.Values(ids))), events)
		require.Less(t, len(ids)-events, events/5)
		require.Greater(t, r.Count("shop", storage.Pending), events/3)
	})
}

func failBad(call *rig.Call) int {
	if strings.HasPrefix(call.ID, "bad") {
		return 500
	}
	return 200
}
