package web

import (
	"context"
	"net/netip"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// flood keeps guesses coming from an address until ctx ends. Each gives up
// after the given time, and looked counts those that were checked.
func flood(ctx context.Context, gate *turnstile, from netip.Addr, parallel int, giveUp time.Duration, looked *atomic.Int64) {
	for range parallel {
		go func() {
			for ctx.Err() == nil {
				guess, cancel := context.WithTimeout(ctx, giveUp)
				_, _ = gate.try(guess, from, func() bool { looked.Add(1); return false })
				cancel()
			}
		}()
	}
}

func timeToPass(t *testing.T, gate *turnstile, from string) time.Duration {
	t.Helper()
	began := time.Now()
	passed, err := gate.try(t.Context(), netip.MustParseAddr(from), func() bool { return true })
	require.NoError(t, err)
	require.True(t, passed)
	return time.Since(began)
}

func TestNeitherManyConnectionsNorHangingUpSpeedsUpGuessing(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		gate, looked := newTurnstile(), new(atomic.Int64)
		flood(t.Context(), gate, netip.MustParseAddr("2001:db8::1"), 20, time.Hour, looked)
		flood(t.Context(), gate, netip.MustParseAddr("2001:db8::2"), 20, 50*time.Millisecond, looked)
		time.Sleep(10 * time.Second)
		assert.InDelta(t, freeGuesses+10*guessesPerSecond, looked.Load(), 2)
	})
}

func TestTheRightTokenGetsThroughAFloodInItsTurn(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		gate := newTurnstile()
		for range 100 {
			assert.Zero(t, timeToPass(t, gate, "192.0.2.1"), "right tokens delay nothing")
		}
		flood(t.Context(), gate, netip.MustParseAddr("192.0.2.1"), 50, time.Hour, new(atomic.Int64))
		time.Sleep(time.Minute)
		assert.InDelta(t, 50/guessesPerSecond, timeToPass(t, gate, "192.0.2.1").Seconds(), 1)
		assert.Zero(t, timeToPass(t, gate, "127.0.0.1"))
	})
}
