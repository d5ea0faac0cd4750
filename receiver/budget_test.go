package receiver

import (
	"bytes"
	"compress/gzip"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/receiver/provider"
)

const mebibyte = 1 << 20

func withBudget(t *testing.T, mebibytes int64, test func(*testing.T, *budget)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) { test(t, &budget{limit: mebibytes * mebibyte}) })
}

func hold(t *testing.T, b *budget, mebibytes int64) *reservation {
	r := b.open(httptest.NewRecorder())
	require.NoError(t, r.reserve(mebibytes*mebibyte))
	return r
}

func TestSlowUploadsAreCutOffBeforeALargeOneThatKeepsUp(t *testing.T) {
	withBudget(t, 40, func(t *testing.T, b *budget) {
		large := hold(t, b, 20)
		large.received.Store(19 * mebibyte)
		for range 20 {
			hold(t, b, 1)
		}
		for range 40 {
			hold(t, b, 1)
		}
		assert.False(t, large.cutOff)
		assert.Equal(t, b.limit, b.used)
	})
}

func TestABodyThatHasArrivedKeepsItsShare(t *testing.T) {
	withBudget(t, 4, func(t *testing.T, b *budget) {
		whole, start := hold(t, b, 4), time.Now()
		whole.arrived()
		assert.ErrorIs(t, b.open(nil).reserve(mebibyte), errNoMemory)
		assert.Equal(t, longestWait, time.Since(start))
		whole.shrink(0)
		hold(t, b, 9).shrink(0) // alone, anything fits
		assert.Zero(t, b.used)
		assert.Empty(t, b.holders)
	})
}

func TestBodiesThatWaitToInflateGiveWay(t *testing.T) {
	withBudget(t, 8, func(t *testing.T, b *budget) {
		var waiting sync.WaitGroup
		for _, r := range []*reservation{hold(t, b, 4), hold(t, b, 4)} {
			r.received.Store(4 * mebibyte)
			r.arrived()
			waiting.Go(func() { _ = r.reserve(4 * mebibyte); r.shrink(0) })
		}
		start := time.Now()
		hold(t, b, 1).shrink(0)
		assert.Equal(t, patience, time.Since(start))
		waiting.Wait()
		assert.Zero(t, b.used)
	})
}

func TestBombsDoNotKeepTheBudgetFromOneAnother(t *testing.T) {
	withBudget(t, 4, func(t *testing.T, b *budget) {
		var bomb bytes.Buffer
		packer := gzip.NewWriter(&bomb)
		_, err := packer.Write(make([]byte, 5*mebibyte))
		require.NoError(t, err)
		require.NoError(t, packer.Close())

		other := hold(t, b, 1) // keeps them all from their last step for now
		other.arrived()
		var bombs sync.WaitGroup
		for range 6 {
			bombs.Go(func() {
				request := httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(bomb.Bytes()))
				w := &webhook{Request: &provider.Request{Header: http.Header{"Content-Encoding": {"gzip"}}}, source: &configs.Source{MaxBody: 4 * mebibyte}}
				memory := b.open(httptest.NewRecorder())
				defer memory.shrink(0)
				assert.ErrorContains(t, read(request, w, memory), "max_body")
			})
		}
		time.Sleep(patience / 2)
		synctest.Wait()
		assert.EqualValues(t, mebibyte, b.used)
		other.shrink(0)
		bombs.Wait()
	})
}
