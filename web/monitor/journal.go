package monitor

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/storage"
)

// journal keeps the records in the store, where every node adds to them.
type journal struct {
	meter  *Meter
	store  storage.Store
	config func() *configs.Config

	// lock guards the rest, and is held across a flush, so that a read finds
	// each count either stored or unflushed, and never both.
	lock      *semaphore.Weighted
	unflushed records
	// noted is the settings whose expected sources have been noted.
	noted *configs.Config
}

func newJournal(options Options) *journal {
	return &journal{meter: options.Meter, store: options.Store, config: options.Config, lock: semaphore.NewWeighted(1), unflushed: records{}}
}

func (j *journal) table(of scope) storage.Table[record] {
	return storage.Table[record]{Store: j.store, Kind: string(of)}
}

// catchUp needs the lock.
func (j *journal) catchUp(now time.Time) {
	for about, fresh := range j.meter.take() {
		if about.name != "" { // an unknown source shows only in the totals
			j.unflushed.of(about).merge(fresh, about.scope, now)
		}
		for _, total := range []scope{ofHour, ofDay} {
			j.unflushed.of(subject{total, everything}).merge(&record{Slots: fresh.Slots}, total, now)
		}
	}
	if config := j.config(); config != j.noted {
		j.noted = config
		for name, source := range config.Sources {
			if source.ExpectEvery > 0 {
				j.unflushed.of(subject{ofSource, name}).merge(&record{Expected: now}, ofSource, now)
			}
		}
	}
}

// read returns a scope's records by name, with what this node has yet to store.
func (j *journal) read(ctx context.Context, of scope, now time.Time) (map[string]record, error) {
	if err := j.lock.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer j.lock.Release(1)
	j.catchUp(now)
	stored, err := j.table(of).All(ctx)
	if err != nil {
		return nil, err
	}
	for about, unflushed := range j.unflushed {
		if about.scope == of {
			r := stored[about.name]
			r.merge(unflushed, of, now)
			stored[about.name] = r
		}
	}
	return stored, nil
}

// flush keeps for the next time whatever it cannot store.
func (j *journal) flush(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	if err := j.lock.Acquire(ctx, 1); err != nil {
		return err
	}
	defer j.lock.Release(1)
	now := time.Now()
	j.catchUp(now)

	subjects := slices.Collect(maps.Keys(j.unflushed))
	errs := make([]error, len(subjects))
	var writes errgroup.Group // made together, they share a commit
	for i, about := range subjects {
		writes.Go(func() error {
			_, errs[i] = j.table(about.scope).Update(ctx, about.name, func(r *record) { r.merge(j.unflushed[about], about.scope, now) })
			return errs[i]
		})
	}
	err := writes.Wait()
	for i, about := range subjects {
		if errs[i] == nil {
			delete(j.unflushed, about)
		}
	}
	return err
}

// prune deletes the records of the sources and targets that have been idle for
// a day. A source in the settings keeps its own, for the time of its last event.
func (j *journal) prune(ctx context.Context) error {
	idle := func(_ string, r record) bool { return r.sum(time.Now().Add(-day)) == tally{} }
	gone := func(name string, r record) bool { return j.config().Sources[name] == nil && idle(name, r) }
	return errors.Join(j.table(ofTarget).Prune(ctx, idle), j.table(ofSource).Prune(ctx, gone))
}
