package receiver

import (
	"context"
	"log/slog"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/receiver/provider"
	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/storage/badger"
)

func TestAFloodOfRefusalsIsKeptAtABoundedRateAndForABoundedTime(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		store, err := badger.Open(badger.Options{Dir: t.TempDir()})
		require.NoError(t, err)
		defer store.Close()
		config, err := configs.Quick("stripe", "whsec_one", "http://app.test")
		require.NoError(t, err)
		r := New(Options{Store: store, Log: slog.New(slog.DiscardHandler)})
		kept := func() int {
			all, err := r.Refusals(t.Context(), "")
			require.NoError(t, err)
			return len(all)
		}
		flood := func(arrived time.Time) {
			for range 2 * refusalBurst {
				request := &provider.Request{Method: "POST", Header: map[string][]string{}}
				r.keep(t.Context(), &webhook{Request: request, config: config, source: config.Sources["stripe"], arrived: arrived}, &provider.Refusal{Cause: provider.Missing})
			}
		}
		flood(time.Now().Add(-refusalAge))
		assert.Equal(t, refusalBurst, kept())
		time.Sleep(time.Second)
		flood(time.Now())
		assert.Equal(t, refusalBurst+refusalsPerSecond, kept())
		assert.True(t, r.refusals.allow("another", refusalBytesBurst, time.Now()))
		assert.False(t, r.refusals.allow("another", 1, time.Now()))

		ctx, cancel := context.WithTimeout(t.Context(), trimEvery+time.Second)
		defer cancel()
		r.trimRefusals(ctx)
		assert.Equal(t, refusalsPerSecond, kept())
	})
}

func TestTrimmingDropsTheUnsignedAndThenTheOldestOfEachSource(t *testing.T) {
	t.Parallel()
	now := time.Now()
	refusal := func(source string, cause provider.Cause, size int) Refusal {
		return Refusal{ID: storage.NewID(now), Source: source, At: now, Cause: cause, Size: size}
	}
	unsigned, oldest, overweight := refusal("a", provider.Missing, 1), refusal("a", provider.Mismatch, 1), refusal("b", provider.Mismatch, 1)
	all := slices.Concat(
		[]Refusal{unsigned},
		slices.Repeat([]Refusal{refusal("a", provider.Mismatch, 1)}, refusalsKept),
		[]Refusal{oldest, refusal("b", provider.Stale, refusalBytesKept), overweight, refusal("c", provider.Missing, 1)},
	)
	assert.ElementsMatch(t, []string{unsigned.ID.String(), oldest.ID.String(), overweight.ID.String()}, surplus(all, now))
}
