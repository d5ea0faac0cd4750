package control

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hookonce/hookonce/storage"
)

// JobState is how far a job has come.
type JobState string

// A job that meets a failing store or a restart stays Running, and goes on.
const (
	Running   JobState = "running"
	Done      JobState = "done"
	Cancelled JobState = "cancelled"
)

// Job is an Order being carried out. It is kept in the store, so any node can
// show it, cancel it or take it over.
type Job struct {
	ID    storage.ID `json:"id"`
	Order Order      `json:"order"`
	By    string     `json:"by"`
	State JobState   `json:"state"`
	// Total is how many events are selected, or 0 until they are counted.
	// Tally's Events and Skipped add up to it, give or take live changes.
	Total int64 `json:"total"`
	Tally Tally `json:"tally"`
	// Cursor is the last event dealt with.
	Cursor storage.ID `json:"cursor,omitzero"`
	// Runner is the run that holds the job, and Touched when it last said so.
	Runner  storage.ID `json:"runner,omitzero"`
	Touched time.Time  `json:"touched"`
}

// end must be the only way out of Running: it is what drops an erasure's text.
func (j *Job) end(state JobState) { j.State, j.Order = state, j.Order.Redacted() }

// Start begins a job. It leaves alone the events that arrive from now on.
func (c *Control) Start(ctx context.Context, order Order, by string) (Job, error) {
	if err := order.check(c.config()); err != nil {
		return Job{}, err
	}
	now := time.Now()
	job := Job{ID: storage.NewID(now), Order: order, By: by, State: Running, Tally: Tally{Targets: map[string]int64{}}, Touched: now}
	if err := c.jobs.Put(ctx, job.ID.String(), job, nil); err != nil {
		return Job{}, err
	}
	c.log.Info("operator action", "action", "bulk "+order.Verb, "job", job.ID, "by", by)
	select {
	case c.newJobs <- struct{}{}:
	default:
	}
	return job, nil
}

// Job returns a job that is running or ended within the last day.
func (c *Control) Job(ctx context.Context, id string) (Job, error) {
	if _, err := storage.ParseID(id); err == nil {
		if job, found, err := c.jobs.Get(ctx, strings.ToUpper(id)); err != nil || found {
			return job, err
		}
	}
	return Job{}, mistake(NotFound, "no job has the ID %q", id)
}

// Jobs returns them newest first.
func (c *Control) Jobs(ctx context.Context) ([]Job, error) {
	jobs, err := c.jobs.All(ctx)
	return slices.SortedFunc(maps.Values(jobs), func(a, b Job) int { return b.ID.Compare(a.ID) }), err
}

// Cancel stops a job after the batch in hand. What it has done stays done.
func (c *Control) Cancel(ctx context.Context, id, by string) (Job, error) {
	job, err := c.Job(ctx, id)
	if err != nil || job.State != Running {
		return job, err
	}
	c.log.Info("operator action", "action", "cancel", "job", job.ID, "by", by)
	return c.jobs.Update(ctx, job.ID.String(), func(job *Job) {
		if job.State == Running {
			job.end(Cancelled)
			job.Touched = time.Now()
		}
	})
}
