package relay_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/relay/internal/rig"
	"github.com/hookonce/hookonce/storage"
)

const ordered = "order_by: body.key"

func keyed(id, key string) rig.Webhook {
	return rig.Webhook{ID: id, Body: fmt.Sprintf(`{"key": %q}`, key)}
}

func TestAStuckKeyBlocksOnlyItself(t *testing.T) {
	rig.Run(t, rig.Shop(ordered), func(t *testing.T, r *rig.Rig) {
		shop, long := r.Target("shop"), strings.Repeat("k", 100)
		shop.Answer(failBad)
		stuck := r.Accept(keyed("bad", long+"a"))
		r.Accept(keyed("behind", long+"a"))
		r.Accept(keyed("beside", long+"b"))
		r.Send("bad without a key")
		r.Send("without a key")
		r.Pass(10 * time.Second)
		require.Empty(t, shop.Hits("behind"))
		require.Len(t, shop.Hits("beside", "without a key"), 2)

		r.Replay(stuck, control.Replay{})
		r.Pass(0)
		hits := shop.Hits("bad", "behind")
		require.Equal(t, "behind", hits[len(hits)-2].ID, "a replay joins the back")
	})
}

// lines is the model: for each order key, the deliveries owed, in order.
type lines struct {
	sync.Mutex
	owed     map[string][]string
	keyOf    map[string]string
	inFlight map[string]bool
	random   *rand.Rand
}

func (m *lines) leave(id string) {
	key := m.keyOf[id]
	m.owed[key] = slices.DeleteFunc(m.owed[key], func(other string) bool { return other == id })
}

func (m *lines) join(id string) {
	m.leave(id)
	m.owed[m.keyOf[id]] = append(m.owed[m.keyOf[id]], id)
}

func TestOrderPerKeyUnderFailuresReplaysDiscardsAndRestarts(t *testing.T) {
	t.Parallel()
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			rig.Run(t, rig.Shop(ordered+", concurrency: 4, retry: {min: 100ms, max: 1s}"), func(t *testing.T, r *rig.Rig) {
				checkOrder(t, r, seed)
			})
		})
	}
}

func checkOrder(t *testing.T, r *rig.Rig, seed uint64) {
	m := &lines{owed: map[string][]string{}, keyOf: map[string]string{}, inFlight: map[string]bool{}, random: rand.New(rand.NewPCG(seed, 1))}
	replays := map[string]int{}
	r.Target("shop").Answer(func(call *rig.Call) int {
		m.Lock()
		key, round := m.keyOf[call.ID], replays[call.ID]
		assert.False(t, m.inFlight[key], "two at once for %s", key)
		assert.Equal(t, 0, slices.Index(m.owed[key], call.ID), "%s is not first in %v", call.ID, m.owed[key])
		m.inFlight[key] = true
		took, status := m.random.IntN(300), []int{200, 200, 200, 200, 500, 500, 503, 400, 410}[m.random.IntN(9)]
		m.Unlock()

		call.Take(time.Duration(took) * time.Millisecond)

		m.Lock()
		defer m.Unlock()
		m.inFlight[key] = false
		if (status == 200 || status == 410) && round == replays[call.ID] {
			m.leave(call.ID)
		}
		return status
	})

	random := rand.New(rand.NewPCG(seed, 2))
	var ids []storage.ID
	for step := range 300 {
		r.Pass(time.Duration(random.IntN(150)) * time.Millisecond)
		dice := random.IntN(100)
		if dice < 3 {
			r.Restart()
			continue
		}
		if dice < 75 || len(ids) == 0 {
			id, key := fmt.Sprint("evt", step), fmt.Sprint("key", random.IntN(7))
			m.Lock()
			m.keyOf[id] = key
			m.join(id)
			m.Unlock()
			ids = append(ids, r.Accept(keyed(id, key)))
			continue
		}
		event := r.Event(ids[len(ids)-1-random.IntN(min(len(ids), 15))])
		m.Lock()
		if dice < 90 {
			replays[event.ProviderID]++
			m.join(event.ProviderID)
			m.Unlock()
			r.Replay(event.ID, control.Replay{Target: "shop"})
			continue
		}
		m.leave(event.ProviderID)
		m.Unlock()
		_, err := r.Control.Discard(t.Context(), event, "", "test")
		require.Equal(t, event.Status().Finished(), err != nil)
	}
	r.Pass(3 * time.Minute)

	require.Zero(t, r.Count("shop", storage.Pending))
	require.Greater(t, r.Target("shop").MostAtOnce(), 1)
	for key, owed := range m.owed {
		require.Empty(t, owed, key)
	}
}

// The benchmarks time the delivery of a backlog of b.N events: run them with -benchtime 100000x.

func BenchmarkOrderWithManyKeys(b *testing.B) { benchmarkOrder(b, strconv.Itoa) }

func BenchmarkOrderBehindOneKey(b *testing.B) { benchmarkOrder(b, func(int) string { return "one" }) }

func benchmarkOrder(b *testing.B, key func(int) string) {
	r := rig.New(b, rig.Shop(ordered))
	r.Pause("shop", true)
	start := time.Now()
	r.Fill(b.N, func(i int) rig.Webhook { return keyed(strconv.Itoa(i), key(i)) })
	filling := time.Since(start)

	b.ResetTimer()
	r.Pause("shop", false)
	for r.Count("shop", storage.Delivered) < b.N {
		time.Sleep(5 * time.Millisecond)
	}
	b.ReportMetric(float64(b.N)/filling.Seconds(), "accepted/s")
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "delivered/s")
}
