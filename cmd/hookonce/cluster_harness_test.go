package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/storage/postgres/pgtest"
)

// cluster is three server processes on one PostgreSQL, and their target.
type cluster struct {
	t        *testing.T
	database *pgtest.Server
	nodes    []*process

	mu       sync.Mutex
	calls    []call
	attempts map[string]int
}

// order is the body of the cluster's events.
type order struct {
	ID       string `json:"id"`
	Customer int    `json:"customer"`
}

func orderOf(got call) (decoded order) {
	_ = json.Unmarshal(got.body, &decoded) // a wrong body shows as an event that nobody sent
	return decoded
}

// startCluster takes lines to follow stripeTo, and the target's replies.
func startCluster(t *testing.T, more string, reply func(call) int) *cluster {
	c := &cluster{t: t, database: pgtest.Start(t), attempts: map[string]int{}}
	target := startSink(t, func(got call) int {
		c.mu.Lock()
		c.calls = append(c.calls, got)
		c.attempts[orderOf(got).ID]++
		c.mu.Unlock()
		if reply == nil {
			return http.StatusOK
		}
		return reply(got)
	})
	shared := fmt.Sprintf("storage: {postgres: %q}\n", c.database.Database(t)) + stripeTo(target.URL)
	for i := range 3 {
		c.nodes = append(c.nodes, startServer(t, fmt.Sprintf("%s    headers: {X-Node: \"%d\"}\n%s", shared, i, more)))
	}
	return c
}

func (c *cluster) senderOf(got call) *process {
	i, err := strconv.Atoi(got.header.Get("X-Node"))
	require.NoError(c.t, err)
	return c.nodes[i]
}

// insist posts as a provider does behind a load balancer, to one node after
// another until it gets a 200. It returns the answer's body.
func (c *cluster) insist(event order, node int) string {
	body, _ := json.Marshal(event) // cannot fail
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); node++ {
		ctx, cancel := context.WithTimeout(c.t.Context(), time.Second)
		got, err := c.nodes[node%len(c.nodes)].post(ctx, body)
		cancel()
		if err == nil && got.status == http.StatusOK {
			return got.body
		}
		time.Sleep(20 * time.Millisecond)
	}
	c.t.Errorf("no node accepted %s", event.ID)
	return ""
}

// received is every attempt that the target has seen, in order.
func (c *cluster) received() []call {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.calls)
}

func (c *cluster) attemptsAt(id string) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.attempts[id]
}

// distinct is how many events the target has seen.
func (c *cluster) distinct() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.attempts)
}

// listed is the length of the first page of events with a status.
func (c *cluster) listed(status string) int {
	got := c.nodes[0].api(http.MethodGet, "/api/events?status="+status)
	require.Equal(c.t, http.StatusOK, got.status, got.body)
	var page struct{ Events []json.RawMessage }
	require.NoError(c.t, json.Unmarshal([]byte(got.body), &page))
	return len(page.Events)
}

func (c *cluster) awaitDrained() {
	c.t.Helper()
	waitUntil(c.t, func() bool { return c.listed("pending") == 0 }, "deliveries are still pending")
}

func (c *cluster) readiness(node *process) int {
	request, err := http.NewRequestWithContext(c.t.Context(), http.MethodGet, node.hooks+"/readyz", nil)
	require.NoError(c.t, err)
	got, err := exchange(request)
	require.NoError(c.t, err)
	return got.status
}

// waitUntil polls on the test's own goroutine, so the condition may fail it.
func waitUntil(t *testing.T, condition func() bool, failure string) {
	t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(20 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), failure)
	}
}
