package relay

import (
	"context"
	"log/slog"
	"math"
	"slices"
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
	lane  *lane
	queue chan *result
}

func newRecorder(l *lane) *recorder { return &recorder{lane: l, queue: make(chan *result, unrecorded)} }

func (rec *recorder) record(r *result) { rec.queue <- r }

func (rec *recorder) close() { close(rec.queue) }

func (rec *recorder) run() {
	ctx, cancel := context.WithCancel(context.WithoutCancel(rec.lane.attempts))
	defer cancel()
	defer context.AfterFunc(rec.lane.attempts, func() { sleep(ctx, lastWrites); cancel() })()

	var results []*result
	for r := range rec.queue {
		results = append(results, r)
		recovered := !r.endsOutage.IsZero()
		if recovered || len(rec.queue) == 0 || len(results) == unrecorded {
			rec.persist(ctx, func() error { return rec.write(ctx, results) })
			results = nil
		}
		if recovered {
			rec.persist(ctx, func() error { return rec.release(ctx, r.endsOutage) })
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
		if r.outcome != "" || r.toTheBack {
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
	case delivery.Status == storage.Dead && r.outcome != "":
		log.Error("delivery is dead", "event", event, "reason", delivery.Error)
	case r.outcome == Failed:
		log.Warn("attempt failed", "event", event, "attempt", delivery.Tries,
			"status", r.attempt.Status, "error", r.attempt.Error, "next", delivery.Due)
	case r.outcome == Delivered && log.Enabled(rec.lane.attempts, slog.LevelDebug):
		log.Debug("delivered", "event", event, "attempt", delivery.Tries, "status", r.attempt.Status, "took", r.attempt.Duration)
	}
}

// release makes due what failed in an outage. What failed before it keeps its
// schedule, or a target that fails now and then would never be given any rest.
func (rec *recorder) release(ctx context.Context, outage time.Time) error {
	store, target, now := rec.lane.store, rec.lane.name, time.Now()
	ids, err := store.Deferred(ctx, target, now, math.MaxInt32)
	if err != nil {
		return err
	}
	hasten := func(event *storage.Event) storage.Fate {
		delivery := event.Delivery(target)
		if delivery.Status != storage.Pending || !failedIn(outage, delivery) {
			return storage.Unchanged
		}
		// It arrived before the backlog, so it goes before the backlog.
		delivery.Due, delivery.Budget.Wait = event.ReceivedAt, 0
		if delivery.Due.After(now) { // by another clock
			delivery.Due = now
		}
		return storage.Changed
	}
	for batch := range slices.Chunk(ids, releaseBatch) {
		changes := make([]storage.Change, len(batch))
		for i, id := range batch {
			changes[i] = storage.Change{Event: id, Apply: hasten}
		}
		if err := store.Update(ctx, changes...); err != nil {
			return err
		}
	}
	return nil
}

func failedIn(outage time.Time, delivery *storage.Delivery) bool {
	if len(delivery.Attempts) == 0 {
		return false
	}
	last := delivery.Attempts[len(delivery.Attempts)-1]
	return looksDown(last.Status) && !last.At.Add(last.Duration).Before(outage)
}
