package storagetest

import (
	"context"
	"runtime"
	"sync/atomic"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/hookonce/hookonce/storage"
)

// work has several workers claim and settle billing's deliveries side by side,
// until they have settled the given number of leases.
func (f *fixture) work(leases int, attempt func(*storage.Lease) edit) {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(f.ctx, 3*patience)
	defer cancel()
	workers, ctx := errgroup.WithContext(ctx)
	var settled atomic.Int64
	for range 8 {
		workers.Go(func() error {
			for settled.Load() < int64(leases) && ctx.Err() == nil {
				claimed, err := f.Claim(ctx, upTo(5))
				if err != nil {
					return err
				}
				var results []storage.Change
				for _, lease := range claimed.Leases {
					results = append(results, storage.Change{Event: lease.Event.ID, Apply: attempt(lease), Lease: lease})
				}
				runtime.Gosched()
				if err := f.Update(ctx, results...); err != nil {
					return err
				}
				settled.Add(int64(len(results)))
			}
			return nil
		})
	}
	require.NoError(f.t, workers.Wait())
	require.EqualValues(f.t, leases, settled.Load())
}
