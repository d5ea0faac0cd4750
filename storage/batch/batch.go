// Package batch folds concurrent writes into shared commits, so that one sync
// serves many of them.
package batch

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/hookonce/hookonce/storage"
)

const (
	// queueSize bounds the calls that wait for the writer.
	queueSize = 4096
	// maxGathered bounds a commit, and so the wait for the next.
	maxGathered = 1024
)

// Commit stores a leading run of the operations in one transaction, and
// returns its length, at least 1. An error applies to that whole run.
type Commit[Op any] func(ops []Op) (int, error)

// Writer runs commits one at a time. Each takes whatever arrived during the
// one before, so a lone write waits for no timer.
type Writer[Op any] struct {
	commit  Commit[Op]
	queue   chan *call[Op]
	stopped chan struct{}

	mu     sync.RWMutex
	closed bool
}

type call[Op any] struct {
	ops  []Op
	left int
	err  error
	done chan struct{}
}

// NewWriter starts a writer, which runs until Close.
func NewWriter[Op any](commit Commit[Op]) *Writer[Op] {
	w := &Writer[Op]{commit: commit, queue: make(chan *call[Op], queueSize), stopped: make(chan struct{})}
	go w.run()
	return w
}

// Write commits the operations in order, though perhaps not together. The
// context ends only the wait for room in the queue: once Write has returned,
// the writer is done with the operations.
func (w *Writer[Op]) Write(ctx context.Context, ops ...Op) error {
	return w.submit(ops, func(c *call[Op]) error {
		select {
		case w.queue <- c:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	})
}

// WriteOrShed is Write, but returns storage.ErrOverloaded if the queue is full.
func (w *Writer[Op]) WriteOrShed(ops ...Op) error {
	return w.submit(ops, func(c *call[Op]) error {
		select {
		case w.queue <- c:
			return nil
		default:
			return storage.ErrOverloaded
		}
	})
}

func (w *Writer[Op]) submit(ops []Op, enqueue func(*call[Op]) error) error {
	if len(ops) == 0 {
		return nil
	}
	c := &call[Op]{ops: ops, left: len(ops), done: make(chan struct{})}
	var err error
	w.mu.RLock()
	if w.closed {
		err = fmt.Errorf("%w: it is closed", storage.ErrUnavailable)
	} else {
		err = enqueue(c)
	}
	w.mu.RUnlock()
	if err != nil {
		return err
	}
	<-c.done
	return c.err
}

// Close commits what is queued and stops. It may be called twice.
func (w *Writer[Op]) Close() {
	w.mu.Lock()
	if !w.closed {
		w.closed = true
		close(w.queue)
	}
	w.mu.Unlock()
	<-w.stopped
}

func (w *Writer[Op]) run() {
	defer close(w.stopped)
	var ops []Op
	var callers []*call[Op] // one for each of ops
	for {
		for len(ops) == 0 || len(ops) < maxGathered && w.hasMore() {
			c, open := <-w.queue
			if !open {
				return
			}
			for _, op := range c.ops {
				ops, callers = append(ops, op), append(callers, c)
			}
		}
		n, err := w.commit(ops[:min(len(ops), maxGathered)])
		for _, c := range callers[:n] {
			c.finishOne(err)
		}
		ops, callers = slices.Delete(ops, 0, n), slices.Delete(callers, 0, n)
	}
}

// hasMore lets the goroutines that are ready to run go first, since some are
// about to write. With none, it takes no time.
func (w *Writer[Op]) hasMore() bool {
	if len(w.queue) == 0 {
		runtime.Gosched()
	}
	return len(w.queue) > 0
}

func (c *call[Op]) finishOne(err error) {
	if c.err == nil {
		c.err = err
	}
	if c.left--; c.left == 0 {
		close(c.done)
	}
}
