package main

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestClusterSurvivesFaultsUnderLoad(t *testing.T) {
	t.Parallel()
	var trap atomic.Pointer[func(call) int]
	c := startCluster(t, "    timeout: 2s\n    order_by: body.customer\n", func(got call) int {
		if spring := trap.Swap(nil); spring != nil {
			return (*spring)(got)
		}
		return http.StatusOK
	})
	// strike signals the node that makes the next attempt, before the target
	// answers. The answer would kill the delivery if the node could record it.
	strike := func(signal syscall.Signal) (*process, string) {
		struck, signalled := make(chan call, 1), make(chan struct{})
		defer close(signalled)
		spring := func(got call) int {
			struck <- got
			<-signalled
			time.Sleep(time.Second) // for the signal to take effect
			return http.StatusGone
		}
		trap.Store(&spring)
		waitUntil(t, func() bool { return len(struck) > 0 }, "no attempt came")
		got := <-struck
		c.senderOf(got).signal(signal)
		return c.senderOf(got), orderOf(got).ID
	}
	awaitTakeover := func(fault, id string) {
		start := time.Now()
		waitUntil(t, func() bool { return c.attemptsAt(id) > 1 }, "nobody took over after the "+fault)
		t.Logf("taken over %.1f s after the %s", time.Since(start).Seconds(), fault)
	}
	awaitProgress := func() {
		before := c.distinct()
		waitUntil(t, func() bool { return c.distinct() > before+50 }, "deliveries have stopped")
	}

	const customers = 8
	sending, stopSending := context.WithCancel(t.Context())
	var senders sync.WaitGroup
	defer senders.Wait()
	defer stopSending()
	sent := make([][]string, customers)
	for customer := range customers {
		senders.Go(func() {
			for n := 0; sending.Err() == nil; n++ {
				next := order{ID: fmt.Sprintf("evt_%d_%d", customer, n), Customer: customer}
				if first := c.insist(next, customer+n); n%5 == 0 {
					assert.Equal(t, first, c.insist(next, customer+n+1), "a repeat got another answer")
				}
				sent[customer] = append(sent[customer], next.ID)
				time.Sleep(50 * time.Millisecond) // leaves a busy machine room to catch up
			}
		})
	}

	awaitProgress()
	killed, id := strike(syscall.SIGKILL)
	<-killed.exited
	awaitTakeover("kill", id)
	killed.start()

	awaitProgress()
	frozen, id := strike(syscall.SIGSTOP)
	awaitTakeover("freeze", id)
	awaitProgress()
	frozen.signal(syscall.SIGCONT)

	for _, node := range c.nodes {
		if node != frozen && node != killed {
			node.stop(syscall.SIGKILL)
			node.start()
		}
	}
	awaitProgress()

	c.database.Crash()
	for _, node := range c.nodes {
		waitUntil(t, func() bool { return c.readiness(node) == http.StatusServiceUnavailable }, "ready with no database")
		got, err := node.post(t.Context(), stripeEvent("evt_refused"))
		require.NoError(t, err)
		require.Equal(t, http.StatusServiceUnavailable, got.status)
		require.NotEmpty(t, got.header.Get("Retry-After"))
	}
	c.database.Restart(t)
	for _, node := range c.nodes {
		waitUntil(t, func() bool { return c.readiness(node) == http.StatusOK }, "never ready again")
	}
	awaitProgress()

	stopSending()
	senders.Wait()
	c.awaitDrained()
	require.Zero(t, c.listed("dead"), "a stale result was recorded")

	arrived, keys := make([][]string, customers), map[string]string{}
	for _, got := range c.received() {
		order, key := orderOf(got), got.header.Get("Idempotency-Key")
		if keys[order.ID] == "" {
			keys[order.ID], arrived[order.Customer] = key, append(arrived[order.Customer], order.ID)
		}
		require.Equal(t, keys[order.ID], key, "%s came under two keys", order.ID)
	}
	require.Equal(t, sent, arrived)
	t.Logf("%d events in %d attempts", len(keys), len(c.received()))
	for _, node := range c.nodes {
		require.NotContains(t, node.log.String(), c.database.Password)
	}
}

func TestClusterDeliversOnceWithinConcurrency(t *testing.T) {
	t.Parallel()
	const events, concurrency = 300, 4
	var inFlight atomic.Int64
	c := startCluster(t, "    concurrency: 4\n", func(call) int {
		defer inFlight.Add(-1)
		assert.LessOrEqual(t, inFlight.Add(1), int64(concurrency))
		time.Sleep(20 * time.Millisecond) // a slow target
		return http.StatusOK
	})

	answers := make([][]string, len(c.nodes))
	var senders sync.WaitGroup
	for node := range c.nodes {
		senders.Go(func() {
			for n := range events {
				answers[node] = append(answers[node], c.insist(order{ID: strconv.Itoa(n)}, node))
			}
		})
	}
	senders.Wait()
	require.Equal(t, answers[0], answers[1])
	require.Equal(t, answers[0], answers[2])
	c.awaitDrained()
	require.Equal(t, events, c.distinct())
	require.Len(t, c.received(), events)
}

// Only the least time is asserted, which a busy machine cannot upset.
func TestClusterKeepsTheRate(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		rate     string
		interval time.Duration
		events   int
	}{
		{"20/s", 50 * time.Millisecond, 60},
		{"12/m", 5 * time.Second, 3}, // so slow that the target changes hands
	} {
		t.Run(test.rate, func(t *testing.T) {
			t.Parallel()
			var start atomic.Pointer[time.Time]
			var seen atomic.Int64
			c := startCluster(t, "    rate: "+test.rate+"\n", func(call) int {
				earlier := time.Duration(seen.Add(1) - 1)
				assert.GreaterOrEqual(t, time.Since(*start.Load()), earlier*test.interval)
				return http.StatusOK
			})
			start.Store(new(time.Now()))
			for n := range test.events {
				c.insist(order{ID: strconv.Itoa(n)}, n)
			}
			c.awaitDrained()
			require.Len(t, c.received(), test.events)
		})
	}
}

func TestClusterPausesOnEveryNode(t *testing.T) {
	t.Parallel()
	const events = 30
	witness := startSink(t, nil)
	c := startCluster(t, "  witness: {url: "+witness.URL+", rate: 10/s}\n", nil)
	require.Less(t, c.nodes[0].api(http.MethodPost, "/api/targets/app/pause").status, 300)
	for n := range events {
		c.insist(order{ID: strconv.Itoa(n)}, n)
	}
	for range events {
		witness.next(t)
	}
	require.Empty(t, c.received())

	require.Less(t, c.nodes[1].api(http.MethodPost, "/api/targets/app/resume").status, 300)
	c.nodes[1].stop(syscall.SIGTERM)
	c.awaitDrained()
	require.Len(t, c.received(), events)
}
