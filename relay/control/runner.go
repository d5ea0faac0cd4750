package control

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/hookonce/hookonce/relay"
	"github.com/hookonce/hookonce/storage"
)

const (
	touchEvery = time.Second
	// abandonedAfter is when a silent job is taken over.
	abandonedAfter = 5 * time.Second
	keepJobs       = 24 * time.Hour
	// orderedWait is how long a job waits for a delivery that may be stuck
	// behind its order key.
	orderedWait = 2 * time.Second
)

var errJobLost = errors.New("the job was cancelled or taken over")

// RunJobs carries out new and abandoned jobs until ctx ends.
func (c *Control) RunJobs(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	for ticks := time.Tick(abandonedAfter); ; {
		jobs, err := c.Jobs(ctx)
		for _, job := range jobs {
			switch idle := time.Since(job.Touched).Abs(); {
			case job.State != Running && idle > keepJobs:
				err = errors.Join(err, c.jobs.Delete(ctx, job.ID.String()))
			case job.State == Running && (job.Runner.IsZero() || idle > abandonedAfter):
				running.Go(func() { c.runJob(ctx, job) })
			}
		}
		if err != nil && ctx.Err() == nil {
			c.log.Warn("cannot look for bulk jobs", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		case <-c.newJobs:
		}
	}
}

// runner is one run's hold on a job.
type runner struct {
	*Control
	job Job
}

func (c *Control) runJob(ctx context.Context, job Job) {
	r, mine := &runner{c, job}, storage.NewID(time.Now())
	err := r.save(ctx, func(job *Job) { job.Runner = mine })
	if err == nil {
		err = r.run(ctx)
	}
	if err != nil && !errors.Is(err, errJobLost) && ctx.Err() == nil {
		c.log.Warn("a bulk job was interrupted, and will go on", "job", job.ID, "error", err)
	}
}

// save edits the job, unless another run has it by now. A cancelled job still
// takes the edit, so that its tally is whole.
func (r *runner) save(ctx context.Context, edit func(*Job)) error {
	var held bool
	job, err := r.jobs.Update(ctx, r.job.ID.String(), func(job *Job) {
		if held = job.Runner == r.job.Runner; held {
			edit(job)
			job.Touched = time.Now()
		}
	})
	if err != nil {
		return err
	}
	if r.job = job; !held || job.State == Cancelled {
		return errJobLost
	}
	return nil
}

func (r *runner) touch(ctx context.Context) error {
	if time.Since(r.job.Touched) < touchEvery {
		return nil
	}
	return r.save(ctx, func(*Job) {})
}

func (r *runner) run(ctx context.Context) error {
	selection := r.job.Order.Selection
	if r.job.Cursor.IsZero() {
		if err := r.count(ctx); err != nil {
			return err
		}
	}
	var earlier []*edit
	began := time.Now()
	for page, err := range r.walk(ctx, r.bounded(selection), r.job.Cursor) {
		if err != nil {
			return err
		}
		edits, err := r.applyPage(ctx, page)
		if err != nil || page.Next.IsZero() {
			return err
		}
		// Rest as long as the page took, to leave the store to live traffic.
		time.Sleep(min(time.Since(began), touchEvery))
		if r.job.Order.Verb == VerbReplay {
			if err := r.awaitAttempts(ctx, earlier); err != nil {
				return err
			}
		}
		earlier, began = edits, time.Now()
	}
	return nil
}

func (r *runner) bounded(selection Selection) Selection {
	if end := r.job.ID.Time().Add(time.Millisecond); selection.Until.IsZero() || selection.Until.After(end) {
		selection.Until = end
	}
	return selection
}

func (r *runner) count(ctx context.Context) error {
	var total int64
	if selection := r.job.Order.Selection; selection.Text == "" && selection.Since.IsZero() && selection.Until.IsZero() {
		counts, err := r.store.Counts(ctx)
		if err != nil {
			return err
		}
		total = counts.Events(selection.Filter)
	} else {
		for page, err := range r.walk(ctx, r.bounded(selection), storage.ID{}) {
			if err = errors.Join(err, r.touch(ctx)); err != nil {
				return err
			}
			total += int64(len(page.Events))
		}
	}
	return r.save(ctx, func(job *Job) { job.Total = total })
}

func (r *runner) applyPage(ctx context.Context, page Page) ([]*edit, error) {
	edits, err := r.plan(ctx, r.job.Order, page.Events, storage.Action{By: r.job.By, Job: r.job.ID.String()})
	if err != nil {
		return nil, err
	}
	changes := make([]storage.Change, len(edits))
	for i, e := range edits {
		changes[i] = e.change()
	}
	if err := r.store.Update(ctx, changes...); err != nil {
		return nil, err
	}
	return edits, r.save(ctx, func(job *Job) {
		job.Tally.add(edits)
		if job.Cursor = page.Next; page.Next.IsZero() && job.State == Running {
			job.State, job.Total = Done, job.Tally.Events+job.Tally.Skipped
		}
	})
}

// awaitAttempts keeps a replay no more than two pages ahead of its targets.
// So live events never queue behind a million replays, and cancelling stops
// the sending too.
func (r *runner) awaitAttempts(ctx context.Context, edits []*edit) error {
	last := map[string]storage.ID{}
	for _, e := range edits {
		for _, target := range e.touched {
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
		delivery.OrderKey != "" && waited > orderedWait ||
		config.Targets[target] == nil || config.Sources[event.Source] == nil {
		return false, nil
	}
	gate, _, err := relay.Gates(r.store).Get(ctx, target)
	return !gate.Holding(time.Now()), err
}
