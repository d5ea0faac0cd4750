package monitor_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/receiver"
	"github.com/hookonce/hookonce/receiver/provider"
	"github.com/hookonce/hookonce/relay"
	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/web/monitor"
)

func (w *world) activity(span time.Duration) []monitor.Bucket {
	buckets, err := w.Activity(w.tb.Context(), span)
	require.NoError(w.tb, err)
	return buckets
}

func (w *world) received(span time.Duration) (total int64) {
	for _, bucket := range w.activity(span) {
		total += bucket.Received
	}
	return total
}

func TestActivityIsCurrentAndCutIntoEvenBuckets(t *testing.T) {
	inWorld(t, settings, func(t *testing.T, w *world) {
		start := time.Now()
		event := w.accept("shop", storage.Pending)
		time.Sleep(2 * time.Minute)
		w.meter.Received("code", true, time.Millisecond)
		w.refuse("shop", provider.Mismatch, 2)
		w.refuse("", receiver.CauseUnknownSource, 1)
		for _, outcome := range []relay.Outcome{relay.Failed, relay.Refused, relay.Delivered} {
			w.meter.Attempted(event, "billing", storage.Attempt{}, outcome)
		}

		hour := w.activity(time.Hour)
		require.Len(t, hour, 60)
		assert.Equal(t, monitor.Bucket{Start: start.Add(-57 * time.Minute).Round(0)}, hour[0])
		assert.Equal(t, []monitor.Bucket{
			{Start: start.Round(0), Received: 1},
			{Start: start.Add(time.Minute).Round(0)},
			{Start: start.Add(2 * time.Minute).Round(0), Repeated: 1, Refused: 3, Failed: 2, Delivered: 1},
		}, hour[57:])
		whole := w.activity(day)
		require.Len(t, whole, 48)
		assert.Equal(t, monitor.Bucket{Start: start.Round(0), Received: 1, Repeated: 1, Refused: 3, Failed: 2, Delivered: 1}, whole[47])
	})
}

func TestActivityAddsUpAcrossNodesAndRestartsUntilItIsOld(t *testing.T) {
	inWorld(t, settings, func(t *testing.T, w *world) {
		other := w.addNode()
		for range 10 {
			w.meter.Received("shop", false, 0)
			other.meter.Received("shop", false, 0)
			time.Sleep(time.Second)
		}
		time.Sleep(moment)
		assert.EqualValues(t, 20, w.received(time.Hour))

		w.meter.Received("shop", false, 0)
		w.restartAfter(time.Second)
		assert.EqualValues(t, 21, w.received(time.Hour))
		w.restartAfter(time.Hour)
		assert.Zero(t, w.received(time.Hour))
		assert.EqualValues(t, 21, w.received(day))
		w.restartAfter(day)
		assert.Zero(t, w.received(day))
	})
}

func TestActivityThatCannotBeStoredIsKeptAndCountedOnce(t *testing.T) {
	inWorld(t, settings, func(t *testing.T, w *world) {
		w.store.readOnly.Store(true)
		w.meter.Received("shop", false, 0)
		time.Sleep(3 * moment)
		assert.EqualValues(t, 1, w.received(time.Hour))
		assert.Equal(t, 1, strings.Count(w.log.String(), "cannot store recent activity"))
		w.store.readOnly.Store(false)
		w.restartAfter(time.Second)
		assert.EqualValues(t, 1, w.received(time.Hour))
	})
}

func TestAnIdleNodeWritesNothing(t *testing.T) {
	inWorld(t, settings, func(t *testing.T, w *world) {
		time.Sleep(time.Minute)
		assert.Zero(t, w.store.writes.Load())
	})
}

func TestSourcesShowTheirCountsAndThoseThatLeft(t *testing.T) {
	inWorld(t, settings, func(t *testing.T, w *world) {
		w.accept("shop", storage.Delivered)
		w.accept("legacy", storage.Pending)
		w.restartAfter(day + time.Hour)
		w.accept("shop", storage.Dead)
		w.meter.Received("shop", true, 0)
		w.refuse("shop", provider.Stale, 2)
		w.refuse("", receiver.CauseUnknownSource, 1)
		last := time.Now()
		time.Sleep(moment)

		sources, err := w.Sources(t.Context())
		require.NoError(t, err)
		require.Len(t, sources, 3)
		assert.True(t, last.Equal(sources[2].LastEvent))
		sources[2].LastEvent = time.Time{}
		assert.Equal(t, []monitor.SourceStats{
			{Name: "code", Provider: "github", URL: "https://hooks.example.com/hooks/code", Events: map[storage.Status]int64{}},
			{Name: "legacy", Orphaned: true, Events: map[storage.Status]int64{storage.Pending: 1}},
			{
				Name: "shop", Provider: "stripe", URL: "https://hooks.example.com/hooks/shop",
				Events: map[storage.Status]int64{storage.Delivered: 1, storage.Dead: 1}, Received: 1, Repeated: 1, Refused: 2,
			},
		}, sources)
	})
}

func TestTargetsShowTheLastHourAndTheLastError(t *testing.T) {
	inWorld(t, settings, func(t *testing.T, w *world) {
		billing := func() monitor.TargetStats {
			targets, err := w.Targets(t.Context())
			require.NoError(t, err)
			require.Len(t, targets, 1)
			return targets[0]
		}
		event := w.accept("shop", storage.Pending)
		w.meter.Attempted(event, "billing", storage.Attempt{Error: "connection refused", Duration: time.Second}, relay.Failed)
		assert.Equal(t, "connection refused", billing().LastError)
		time.Sleep(moment)
		failedAt := time.Now()
		w.meter.Attempted(event, "billing", storage.Attempt{Status: 502, Duration: 2 * time.Second}, relay.Failed)
		w.meter.Attempted(event, "billing", storage.Attempt{Status: 200, Duration: 3 * time.Second}, relay.Delivered)

		stats := billing()
		assert.Equal(t, []int64{3, 1, 1}, []int64{stats.Attempts, stats.Succeeded, stats.Deliveries[storage.Pending]})
		assert.Equal(t, 2*time.Second, stats.Latency)
		assert.Equal(t, event.ID, stats.LastErrorEvent)
		assert.True(t, failedAt.Equal(stats.LastErrorAt))

		w.restartAfter(time.Hour)
		assert.Zero(t, billing().Attempts)
		assert.Equal(t, "HTTP 502 Bad Gateway", billing().LastError)

		w.restartAfter(day)
		time.Sleep(moment)
		assert.Empty(t, billing().LastError)
		notes, err := w.store.Notes(t.Context(), "activity.target")
		require.NoError(t, err)
		assert.Empty(t, notes)
	})
}

func BenchmarkMeter(b *testing.B) {
	meter, event := monitor.NewMeter(), &storage.Event{}
	b.ReportAllocs()
	for b.Loop() {
		meter.Received("shop", false, time.Millisecond)
		meter.Attempted(event, "billing", storage.Attempt{Status: 200}, relay.Delivered)
	}
}

func BenchmarkTargetsWith200BusyOnes(b *testing.B) {
	yaml := settings
	for i := range 200 {
		yaml += fmt.Sprintf("  t%d: {url: 'http://t.test', sources: shop}\n", i)
	}
	w := newWorld(b, yaml)
	for i := range 200 {
		var slots []string
		for at := time.Now().Truncate(5 * time.Minute); len(slots) < 12; at = at.Add(-5 * time.Minute) {
			slots = append(slots, fmt.Sprintf(`"%d":{"f":12,"d":34567,"t":123456789012}`, at.Unix()))
		}
		note := []byte(`{"slots":{` + strings.Join(slots, ",") + `}}`)
		require.NoError(b, w.store.UpdateNotes(b.Context(), storage.NoteChange{Kind: "activity.target", Key: fmt.Sprint("t", i), Apply: func([]byte) []byte { return note }}))
	}
	for b.Loop() {
		targets, err := w.Targets(b.Context())
		require.NoError(b, err)
		require.NotZero(b, targets[1].Attempts)
	}
}
