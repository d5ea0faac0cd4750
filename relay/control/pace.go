package control

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/relay"
	"github.com/hookonce/hookonce/storage"
)

const (
	// orderedWait is how long a job waits for a delivery that may be stuck
	// behind its order key.
	orderedWait = 2 * time.Second
	// roundTrips is how many of a target's round trips one batch may take.
	roundTrips = 8
)

// batchSize is how many replays a target works off in a short while.
func batchSize(target *configs.Target) int {
	size := roundTrips * target.Concurrency
	if target.Rate > 0 {
		size = int(min(float64(size), math.Ceil(target.Rate)))
	}
	return size
}

// fills reports whether a batch with so many edits, this one last, is as much
// as one of its targets should be given at once.
func (r *runner) fills(e *edit, edits int) bool {
	if r.job.Order.Verb != VerbReplay {
		return false
	}
	for _, s := range e.steps {
		if target := r.config().Targets[s.target]; target != nil && edits >= batchSize(target) {
			return true
		}
	}
	return false
}

// awaitAttempts keeps a replay no more than two batches ahead of its targets.
// So live events never queue behind a million replays, and cancelling stops
// the sending too.
func (r *runner) awaitAttempts(ctx context.Context, edits []*edit) error {
	last := map[string]storage.ID{}
	for _, e := range edits {
		for _, target := range e.touched() {
			last[target] = e.event
		}
	}
	start := time.Now()
	for target, id := range last {
		for pause := time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
			waiting, err := r.awaitsAttempt(ctx, id, target, time.Since(start))
			if err = errors.Join(err, r.touch(ctx), ctx.Err()); err != nil {
				return err
			}
			if !waiting {
				break
			}
			time.Sleep(pause)
		}
	}
	return nil
}

// awaitsAttempt is false also where waiting would spare live traffic nothing.
func (r *runner) awaitsAttempt(ctx context.Context, id storage.ID, target string, waited time.Duration) (bool, error) {
	event, err := r.store.Event(ctx, id)
	if errors.Is(err, storage.ErrNotFound) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	config, delivery := r.config(), event.Delivery(target)
	if delivery.Status != storage.Pending || !delivery.Budget.Since.IsZero() ||
		config.Targets[target] == nil || config.Sources[event.Source] == nil {
		return false, nil
	}
	gate, _, err := relay.Gates(r.store).Get(ctx, target)
	switch stateOf(gate) {
	case Throttled:
		return true, err
	case Active:
		return delivery.OrderKey == "" || waited <= orderedWait, err
	default: // a pause or an outage may never end, and the job must
		return false, err
	}
}
