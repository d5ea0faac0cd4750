package control

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/hookonce/hookonce/storage"
)

const (
	touchEvery = time.Second
	// abandonedAfter is when a silent job is taken over.
	abandonedAfter = 5 * time.Second
	keepJobs       = 24 * time.Hour
)

var errJobOver = errors.New("the job is done, cancelled or taken over")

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
	if err != nil && !errors.Is(err, errJobOver) && ctx.Err() == nil {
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
	if r.job = job; !held || job.State != Running {
		return errJobOver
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
	if r.job.Cursor.IsZero() {
		if err := r.count(ctx); err != nil {
			return err
		}
	}
	var earlier []*edit
	began := time.Now()
	for page, err := range r.walk(ctx, r.selection(), r.job.Cursor) {
		if err != nil {
			return err
		}
		for more := true; more; more = len(page.Events) > 0 {
			edits, err := r.applyBatch(ctx, page)
			if err != nil {
				return err
			}
			// Rest as long as the batch took, to leave the store to live traffic.
			time.Sleep(min(time.Since(began), touchEvery))
			if r.job.Order.Verb == VerbReplay {
				if err := r.awaitAttempts(ctx, earlier); err != nil {
					return err
				}
			}
			page.Events, earlier, began = page.Events[len(edits):], edits, time.Now()
		}
	}
	return nil
}

func (r *runner) selection() Selection { return r.job.Order.upTo(r.job.ID.Time()) }

func (r *runner) count(ctx context.Context) error {
	var total int64
	if selection := r.job.Order.Selection; selection.Text == "" && selection.Since.IsZero() && selection.Until.IsZero() {
		counts, err := r.store.Counts(ctx)
		if err != nil {
			return err
		}
		total = counts.Events(selection.Filter)
	} else {
		for page, err := range r.walk(ctx, r.selection(), storage.ID{}) {
			if err = errors.Join(err, r.touch(ctx)); err != nil {
				return err
			}
			total += int64(len(page.Events))
		}
	}
	return r.save(ctx, func(job *Job) { job.Total = total })
}

// applyBatch deals with as many of the page's events as make a batch, and
// returns their edits.
func (r *runner) applyBatch(ctx context.Context, page Page) ([]*edit, error) {
	var edits []*edit
	var changes []storage.Change
	for _, event := range page.Events {
		e, err := r.plan(ctx, r.job.Order, event, storage.Action{By: r.job.By, Job: r.job.ID.String()})
		if err = errors.Join(err, r.touch(ctx)); err != nil {
			return nil, err
		}
		edits, changes = append(edits, e), append(changes, e.change())
		if r.fills(e, len(edits)) {
			break
		}
	}
	cursor := page.Next
	if len(edits) < len(page.Events) {
		cursor = edits[len(edits)-1].event
	}
	if err := r.stillOurs(ctx); err != nil {
		return nil, err
	}
	if err := r.store.Update(ctx, changes...); err != nil {
		return nil, err
	}
	return edits, r.save(ctx, func(job *Job) {
		job.Tally.add(edits...)
		if job.Cursor = cursor; cursor.IsZero() && job.State == Running {
			job.end(Done)
			job.Total = job.Tally.Events + job.Tally.Skipped
		}
	})
}

// stillOurs keeps a job that was cancelled while it rested from doing one more batch.
func (r *runner) stillOurs(ctx context.Context) error {
	job, _, err := r.jobs.Get(ctx, r.job.ID.String())
	if err == nil && (job.Runner != r.job.Runner || job.State != Running) {
		return errJobOver
	}
	return err
}
