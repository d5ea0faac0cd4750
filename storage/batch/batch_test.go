package batch_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/storage/batch"
)

type outcome struct {
	stored int
	err    error
}

// rig is a writer whose commits wait until the test decides their outcome.
type rig struct {
	*batch.Writer[int]
	t        *testing.T
	offered  []int
	outcomes chan outcome
}

func withRig(t *testing.T, test func(t *testing.T, r *rig)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, outcomes: make(chan outcome)}
		r.Writer = batch.NewWriter(func(ops []int) (int, error) {
			r.offered = slices.Clone(ops)
			if decided, open := <-r.outcomes; open {
				return decided.stored, decided.err
			}
			return len(ops), nil
		})
		defer r.Close()
		defer close(r.outcomes)
		test(t, r)
	})
}

// start runs a call until it blocks, and returns where its result will come.
func start(call func() error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- call() }()
	synctest.Wait()
	return result
}

func (r *rig) write(ops ...int) <-chan error {
	return start(func() error { return r.Write(context.Background(), ops...) })
}

// commit requires that the given operations are on offer, and ends the commit.
func (r *rig) commit(offered []int, stored int, err error) {
	r.t.Helper()
	require.Equal(r.t, offered, r.offered)
	r.outcomes <- outcome{stored, err}
	synctest.Wait()
}

// fill queues writes until one is shed, and returns how many were queued.
func (r *rig) fill() (queued int) {
	for ; queued < 100_000; queued++ {
		if result := start(func() error { return r.WriteOrShed(queued) }); len(result) > 0 {
			require.ErrorIs(r.t, <-result, storage.ErrOverloaded)
			return queued
		}
	}
	require.Fail(r.t, "the queue has no bound")
	return queued
}

func TestALoneWriteWaitsForItsCommitAndNoTimer(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		began := time.Now()
		result := r.write(1)
		require.Empty(t, result)
		r.commit([]int{1}, 1, nil)
		require.NoError(t, <-result)
		require.Zero(t, time.Since(began))
	})
}

func TestWritesThatArriveDuringACommitShareTheNext(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		first, second, third := r.write(1), r.write(2, 3), r.write(4)
		r.commit([]int{1}, 1, nil)
		require.NoError(t, <-first)
		require.Empty(t, second)
		r.commit([]int{2, 3, 4}, 3, nil)
		require.NoError(t, errors.Join(<-second, <-third))
	})
}

func TestWhatACommitLeavesGoesFirstInTheNext(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		first, second := r.write(1, 2, 3), r.write(4)
		r.commit([]int{1, 2, 3}, 2, nil)
		require.Empty(t, first)
		r.commit([]int{3, 4}, 1, nil)
		require.NoError(t, <-first)
		require.Empty(t, second)
		r.commit([]int{4}, 1, nil)
		require.NoError(t, <-second)
	})
}

func TestAnErrorReachesExactlyTheCallsInItsRun(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		failure := errors.New("the disk failed")
		before, within, across, after := r.write(1), r.write(2), r.write(3, 4), r.write(5)
		r.commit([]int{1}, 1, nil)
		r.commit([]int{2, 3, 4, 5}, 2, failure)
		r.commit([]int{4, 5}, 2, nil)
		require.ErrorIs(t, <-within, failure)
		require.ErrorIs(t, <-across, failure)
		require.NoError(t, errors.Join(<-before, <-after))
	})
}

func TestALongWriteIsSplitInOrder(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		ops := make([]int, 2500)
		for i := range ops {
			ops[i] = i
		}
		result := r.write(ops...)
		for part := range slices.Chunk(ops, 1024) {
			require.Empty(t, result)
			r.commit(part, len(part), nil)
		}
		require.NoError(t, <-result)
	})
}

func TestAnEmptyWriteCommitsNothing(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		require.NoError(t, <-r.write())
		require.Nil(t, r.offered)
	})
}

func TestAFullQueueShedsSomeAndMakesOthersWait(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		queued := r.fill()
		ctx, cancel := context.WithCancel(t.Context())
		impatient, patient := start(func() error { return r.Write(ctx, -1) }), r.write(-2)
		require.Empty(t, impatient)
		cancel()
		require.ErrorIs(t, <-impatient, context.Canceled)

		var committed []int
		for len(patient) == 0 {
			committed = append(committed, r.offered...)
			r.commit(r.offered, len(r.offered), nil)
		}
		require.NoError(t, <-patient)
		require.Equal(t, []int{queued - 1, -2}, committed[queued-1:])
	})
}

func TestAQueuedWriteOutlastsItsContext(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		ctx, cancel := context.WithCancel(t.Context())
		result := start(func() error { return r.Write(ctx, 1) })
		cancel()
		synctest.Wait()
		require.Empty(t, result)
		r.commit([]int{1}, 1, nil)
		require.NoError(t, <-result)
	})
}

func TestCloseCommitsWhatIsQueuedAndRefusesMore(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		first, second := r.write(1), r.write(2, 3)
		closed := start(func() error { r.Close(); return nil })
		require.ErrorIs(t, <-r.write(4), storage.ErrUnavailable)
		require.ErrorIs(t, r.WriteOrShed(5), storage.ErrUnavailable)

		r.commit([]int{1}, 1, nil)
		r.commit([]int{2, 3}, 1, nil)
		require.Empty(t, closed)
		r.commit([]int{3}, 1, nil)
		require.NoError(t, errors.Join(<-first, <-second, <-closed))
	})
}
