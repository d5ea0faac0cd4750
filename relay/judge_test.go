package relay_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/relay"
	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/relay/internal/rig"
	"github.com/hookonce/hookonce/storage"
)

func TestOutcomeTable(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		keys          string
		status        int
		header, value string
		want          storage.Status
		reason        string
	}{
		{status: 200, want: storage.Delivered},
		{status: 204, want: storage.Delivered},
		{status: 299, header: "Idempotent-Replayed", value: "true", want: storage.Delivered},
		{status: 410, want: storage.Dead, reason: "give_up_on"},
		{keys: "give_up_on: [422]", status: 422, want: storage.Dead, reason: "give_up_on"},
		{keys: "give_up_on: [422]", status: 410, want: storage.Pending},
		{status: 500, header: "Idempotent-Replayed", value: "true", want: storage.Dead, reason: "new key"},
		{status: 409, header: "Idempotent-Replayed", value: "true", want: storage.Pending},
		{status: 302, header: "Location", value: "/elsewhere", want: storage.Pending},
		{status: 307, header: "Location", value: "/elsewhere", want: storage.Pending},
		{status: 400, want: storage.Pending},
		{status: 429, want: storage.Pending},
		{status: 500, header: "Retry-After", value: "60", want: storage.Pending},
		{status: 503, want: storage.Pending},
	} {
		t.Run(fmt.Sprint(c.status, c.header, c.keys), func(t *testing.T) {
			rig.Run(t, rig.Shop(c.keys), func(t *testing.T, r *rig.Rig) {
				r.Target("shop").Answer(func(call *rig.Call) int {
					if c.header != "" {
						call.ReplyHeader.Set(c.header, c.value)
					}
					call.Take(100 * time.Millisecond)
					return c.status
				})
				id := r.Send("evt")
				r.Pass(2 * time.Second)

				delivery, tries := r.Delivery(id), 1
				outcome := map[storage.Status]relay.Outcome{storage.Delivered: relay.Delivered, storage.Dead: relay.Refused, storage.Pending: relay.Failed}[c.want]
				if c.want == storage.Pending {
					tries = 2
				}
				require.Equal(t, c.want, delivery.Status)
				require.Contains(t, delivery.Error, c.reason)
				require.Len(t, r.Target("shop").Hits(), tries)
				require.Len(t, delivery.Attempts, tries)
				require.Equal(t, tries, r.Observed(outcome))
				require.Equal(t, c.status, delivery.Attempts[0].Status)
				require.Equal(t, 100*time.Millisecond, delivery.Attempts[0].Duration)
			})
		})
	}
}

func TestFailuresWithoutAReplyAreRetried(t *testing.T) {
	rig.Run(t, rig.Shop("timeout: 2s"), func(t *testing.T, r *rig.Rig) {
		shop := r.Target("shop")
		shop.Refuse(true)
		id := r.Send("evt")
		r.Pass(0)
		shop.Refuse(false)
		shop.Slow(time.Hour, 200)
		r.Pass(4 * time.Second)
		shop.Status(200)
		r.Pass(4 * time.Second)

		delivery := r.Delivery(id)
		require.Equal(t, storage.Delivered, delivery.Status)
		require.Len(t, delivery.Attempts, 3)
		require.Contains(t, delivery.Attempts[0].Error, "connection refused")
		require.Equal(t, "no reply within 2s", delivery.Attempts[1].Error)
	})
}

func TestBackoffDoublesWithinItsBoundsUntilTheBudgetEnds(t *testing.T) {
	rig.Run(t, rig.Shop("retry: {min: 1s, max: 10s, for: 2m}"), func(t *testing.T, r *rig.Rig) {
		r.Target("shop").Status(400)
		id := r.Send("evt")
		r.Pass(3 * time.Minute)

		hits := r.Target("shop").Hits()
		waits := gaps(hits)
		waits = waits[:len(waits)-1] // the last is cut to fit
		for i, wait := range waits {
			nominal := min(time.Second<<i, 10*time.Second)
			require.GreaterOrEqual(t, wait, max(nominal*4/5, time.Second))
			require.LessOrEqual(t, wait, min(nominal*6/5, 10*time.Second))
		}
		require.Greater(t, len(slices.Compact(waits[4:])), 3, "jitter")
		require.Equal(t, 2*time.Minute, hits[len(hits)-1].At.Sub(hits[0].At))
		require.Equal(t, storage.Dead, r.Delivery(id).Status)
		require.Contains(t, r.Delivery(id).Error, "retry.for")

		r.Replay(id, control.Replay{})
		r.Pass(119 * time.Second)
		delivery := r.Delivery(id)
		require.Equal(t, storage.Pending, delivery.Status, "a replay has a fresh budget")
		require.Len(t, delivery.Attempts, storage.KeptAttempts)
		require.Equal(t, 1, delivery.Attempts[0].Number)
	})
}

func TestTimeHeldCostsNoBudget(t *testing.T) {
	t.Parallel()
	const keys = "retry: {min: 1s, max: 10m, for: 30s}"
	for name, hold := range map[string]func(*rig.Rig){
		"paused":   func(r *rig.Rig) { r.Pause("shop", true); r.Pass(5 * time.Minute); r.Pause("shop", false) },
		"stopped":  func(r *rig.Rig) { r.Stop(); r.Pass(5 * time.Minute); r.Start() },
		"orphaned": func(r *rig.Rig) { r.Reload(""); r.Pass(5 * time.Minute); r.Reload(rig.Shop(keys)) },
		"left alone": func(r *rig.Rig) {
			r.Target("shop").Answer(askToWait(429, "300"))
			r.Pass(2 * time.Second)
			r.Target("shop").Status(400)
			r.Pass(5 * time.Minute)
		},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, rig.Shop(keys), func(t *testing.T, r *rig.Rig) {
				r.Target("shop").Status(400)
				id := r.Send("evt")
				r.Pass(0)
				hold(r)
				r.Pass(20 * time.Second)
				require.Equal(t, storage.Pending, r.Delivery(id).Status)
				r.Pass(10 * time.Second)
				require.Equal(t, storage.Dead, r.Delivery(id).Status)
			})
		})
	}
}

func TestRetryAfterHoldsTheWholeTarget(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		status int
		value  string
		want   time.Duration
	}{
		{429, "20", 20 * time.Second},
		{503, "20", 20 * time.Second},
		{503, "Sat, 01 Jan 2000 00:00:45 GMT", 45 * time.Second}, // the fake clock starts at that midnight
		{429, "86400", time.Minute},
		{429, "9999999999", time.Minute},
		{429, strings.Repeat("9", 400), time.Minute},
		{429, "Fri, 31 Dec 9999 23:59:59 GMT", time.Minute},
		{429, "Fri, 31 Dec 1999 00:00:00 GMT", 0},
		{429, "-5", 0},
		{429, "soon", 0},
	} {
		t.Run(fmt.Sprintf("%d %.30s", c.status, c.value), func(t *testing.T) {
			rig.Run(t, rig.Shop("retry: {max: 1m}"), func(t *testing.T, r *rig.Rig) {
				shop, start := r.Target("shop"), time.Now()
				shop.Answer(askToWait(c.status, c.value))
				r.Send("first")
				r.Pass(0)
				shop.Status(200)
				r.Send("second")
				r.Pass(0)
				r.Restart()
				r.Pass(61 * time.Second)

				require.Len(t, shop.Hits(), 3)
				require.Equal(t, c.want, shop.Hits("second")[0].At.Sub(start))
				require.GreaterOrEqual(t, shop.Hits("first")[1].At.Sub(start), max(c.want, time.Second))
			})
		})
	}
}

func askToWait(status int, value string) func(*rig.Call) int {
	return func(call *rig.Call) int {
		call.ReplyHeader.Set("Retry-After", value)
		return status
	}
}

func gaps(hits []rig.Hit) (gaps []time.Duration) {
	for i := 1; i < len(hits); i++ {
		gaps = append(gaps, hits[i].At.Sub(hits[i-1].At))
	}
	return gaps
}
