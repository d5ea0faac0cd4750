// Package retention removes finished events, and later their dedupe records.
package retention

import (
	"context"
	"log/slog"
	"time"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/storage"
)

const (
	longestPeriod  = 10 * time.Second
	shortestPeriod = 100 * time.Millisecond
	// page is small so that intake never waits long behind one.
	page = 256
	// afterglow keeps an old event that has only just finished, so that whoever
	// replayed it can see how that went.
	afterglow = 10 * time.Minute
)

// Run sweeps until ctx ends. Nodes that share a store take turns.
func Run(ctx context.Context, store storage.Store, config func() *configs.Config, log *slog.Logger) {
	for {
		keep := config().Retention
		period := min(max(keep.Events/4, shortestPeriod), longestPeriod)
		select {
		case <-ctx.Done():
			return
		case <-time.After(period):
		}
		mine, err := storage.TakeTurn(ctx, store, "retention", period)
		if mine {
			err = Sweep(ctx, store, config().Retention, time.Now())
		}
		if err != nil && ctx.Err() == nil {
			log.Warn("cannot expire old events", "error", err)
		}
	}
}

// Sweep removes all that has outlived its retention. Pending and dead events
// stay, and so do their dedupe records.
func Sweep(ctx context.Context, store storage.Store, keep configs.Retention, now time.Time) error {
	quietSince := now.Add(-min(keep.Events, afterglow))
	expire := func(event *storage.Event) storage.Fate {
		if event.Status().Finished() && !lastActivity(event).After(quietSince) {
			return storage.Expired
		}
		return storage.Unchanged
	}
	for _, status := range storage.Statuses() {
		if !status.Finished() {
			continue
		}
		old := storage.Query{Filter: storage.Filter{Status: status, Until: now.Add(-keep.Events)}, OldestFirst: true, Limit: page}
		for events, err := range storage.Pages(ctx, store, old) {
			if err != nil {
				return err
			}
			var changes []storage.Change
			for _, event := range events {
				if expire(event) == storage.Expired { // and again on the writer, in case of a replay meanwhile
					changes = append(changes, storage.Change{Event: event.ID, Apply: expire})
				}
			}
			if err := store.Update(ctx, changes...); err != nil {
				return err
			}
		}
	}
	for {
		if forgotten, err := store.Forget(ctx, now.Add(-keep.IDs), page); err != nil || forgotten < page || ctx.Err() != nil {
			return err
		}
	}
}

func lastActivity(event *storage.Event) (last time.Time) {
	if n := len(event.Actions); n > 0 {
		last = event.Actions[n-1].At
	}
	for _, delivery := range event.Deliveries {
		if n := len(delivery.Attempts); n > 0 && delivery.Attempts[n-1].At.After(last) {
			last = delivery.Attempts[n-1].At
		}
	}
	return last
}
