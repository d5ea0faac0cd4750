package relay

import (
	"context"
	"log/slog"
	"time"

	"github.com/hookonce/hookonce/storage"
)

const (
	// unrecorded bounds the results that wait to be written, and so the
	// attempts that a crash can cause to be made again.
	unrecorded   = 256
	releaseBatch = 512
	// lastWrites is how long the recorder goes on once attempts are cut off.
	lastWrites = 2 * time.Second
)

// recorder writes a lane's results to the store, in order and in batches.
type recorder struct {
	lane *lane
	// queue carries results, and nil to release what is deferred.
	queue chan *result
}

func newRecorder(l *lane) *recorder { return &recorder{lane: l, queue: make(chan *result, unrecorded)} }

func (rec *recorder) record(r *result) { rec.queue <- r }

// releaseDeferred makes every delivery that waits for a retry due now, after
// the results before it are written.
func (rec *recorder) releaseDeferred() { rec.queue <- nil }

func (rec *recorder) close() { close(rec.queue) }

func (rec *recorder) run() {
	ctx, cancel := context.WithCancel(context.WithoutCancel(rec.lane.attempts))
	defer cancel()
	defer context.AfterFunc(rec.lane.attempts, func() { sleep(ctx, lastWrites); cancel() })()

	var results []*result
	for r := range rec.queue {
		if r != nil {
			results = append(results, r)
		}
		if r == nil || len(rec.queue) == 0 || len(results) == unrecorded {
			rec.persist(ctx, func() error { return rec.write(ctx, results) })
			results = nil
		}
		if r == nil {
			rec.persist(ctx, func() error { return rec.release(ctx) })
		}
	}
}

// persist repeats a write until it works. If we stop first, the deliveries
// are still queued, and are tried again.
func (rec *recorder) persist(ctx context.Context, write func() error) {
	for first := true; ; first = false {
		err := write()
		if err == nil {
			return
		}
		if first {
			rec.lane.log.Warn("cannot record attempts; trying on", "error", err)
		}
		if !sleep(ctx, storeRetry) {
			return
		}
	}
}

func (rec *recorder) write(ctx context.Context, results []*result) error {
	changes := make([]storage.Change, len(results))
	settled := make([]storage.Delivery, len(results))
	for i, r := range results {
		changes[i] = storage.Change{Event: r.lease.Event.ID, Lease: r.lease}
		if r.outcome != "" {
			changes[i].Apply = func(event *storage.Event) storage.Fate {
				fate := r.settle(event)
				settled[i] = *event.Delivery(r.lease.Target)
				return fate
			}
		}
	}
	if err := rec.lane.store.Update(ctx, changes...); err != nil {
		return err
	}
	for i, r := range results {
		rec.report(r, &settled[i])
	}
	return nil
}

func (rec *recorder) report(r *result, delivery *storage.Delivery) {
	log, event := rec.lane.log, r.lease.Event.ID
	switch {
	case delivery.Status == storage.Dead:
		log.Error("delivery is dead", "event", event, "reason", delivery.Error)
	case r.outcome == Failed:
		log.Warn("attempt failed", "event", event, "attempt", delivery.Tries,
			"status", r.attempt.Status, "error", r.attempt.Error, "next", delivery.Due)
	case r.outcome == Delivered && log.Enabled(rec.lane.attempts, slog.LevelDebug):
		log.Debug("delivered", "event", event, "attempt", delivery.Tries, "status", r.attempt.Status, "took", r.attempt.Duration)
	}
}

func (rec *recorder) release(ctx context.Context) error {
	store, target := rec.lane.store, rec.lane.name
	for {
		now := time.Now()
		ids, err := store.Deferred(ctx, target, now, releaseBatch)
		if err != nil {
			return err
		}
		hasten := func(event *storage.Event) storage.Fate {
			delivery := event.Delivery(target)
			if delivery.Status != storage.Pending {
				return storage.Unchanged
			}
			// It arrived before the backlog, so it goes before the backlog.
			delivery.Due, delivery.Budget.Wait = event.ReceivedAt, 0
			if delivery.Due.After(now) { // by another clock
				delivery.Due = now
			}
			return storage.Changed
		}
		changes := make([]storage.Change, len(ids))
		for i, id := range ids {
			changes[i] = storage.Change{Event: id, Apply: hasten}
		}
		if err := store.Update(ctx, changes...); err != nil || len(ids) < releaseBatch {
			return err
		}
	}
}
