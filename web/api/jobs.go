package api

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/hookonce/hookonce/receiver"
	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/storage"
)

// jobWait is how long a bulk request waits, so that a small job comes back done.
const jobWait = time.Second

func (a *api) bulk(verb control.Verb) echo.HandlerFunc {
	return func(c echo.Context) error {
		var request BulkRequest
		if err := decode(c, &request); err != nil {
			return err
		}
		ctx, filter := c.Request().Context(), request.Values()
		for name := range filter {
			if strings.TrimSpace(filter.Get(name)) == "" {
				return invalid("the filter %s is blank; give it a value, or leave it out", name)
			}
		}
		selection, err := a.selection(ctx, filter)
		if err != nil {
			return err
		}
		// This is settled first, while the event that the text may name is still there.
		refusals, err := a.selectRefusals(ctx, selection)
		if err != nil {
			return err
		}
		run := a.start
		if request.DryRun {
			run = a.dryRun
		}
		job, err := run(ctx, control.Order{Verb: verb, Selection: selection, NewKey: request.NewKey, To: request.To}, a.by(c))
		if err != nil {
			return err
		}
		if verb == control.VerbErase {
			if job.Rejections, err = a.Receiver.EraseRefusals(ctx, selection.Source, refusals, request.DryRun); err != nil {
				return err
			}
		}
		if job.State == control.Running {
			return c.JSON(http.StatusAccepted, job)
		}
		return c.JSON(http.StatusOK, job)
	}
}

func (a *api) dryRun(ctx context.Context, order control.Order, by string) (Job, error) {
	began := time.Now()
	tally, err := a.Control.DryRun(ctx, order)
	job := jobOf(control.Job{Order: order, By: by, State: control.Done, Total: tally.Events + tally.Skipped, Tally: tally})
	job.DryRun, job.StartedAt = true, began.UTC()
	return job, err
}

func (a *api) start(ctx context.Context, order control.Order, by string) (Job, error) {
	job, err := a.Control.Start(ctx, order, by)
	if err != nil {
		return Job{}, err
	}
	for pause, until := time.Millisecond, time.Now().Add(jobWait); job.State == control.Running && time.Now().Before(until); {
		time.Sleep(pause)
		pause = min(2*pause, jobWait/20)
		// The job has begun, and an error would invite the caller to begin another.
		if later, err := a.Control.Job(ctx, job.ID.String()); err == nil {
			job = later
		}
	}
	return jobOf(job), nil
}

// selectRefusals holds a selection against refused requests, which have neither
// target nor status. As for events, text that is an event's ID means only that.
func (a *api) selectRefusals(ctx context.Context, s control.Selection) (func(receiver.Refused) bool, error) {
	text := strings.ToLower(s.Text)
	mentions := func(r receiver.Refused) bool {
		return strings.Contains(strings.ToLower(r.ProviderID), text) || bytes.Contains(bytes.ToLower(r.Text), []byte(text))
	}
	_, err := a.Control.Find(ctx, s.Text, "")
	switch mistake, ok := errors.AsType[*control.Error](err); {
	case err != nil && !ok:
		return nil, err
	case err == nil || mistake.Fault == control.Conflict:
		mentions = func(r receiver.Refused) bool { return r.ProviderID == s.Text }
	}
	times := storage.Query{Filter: s.Filter}.Range()
	return func(r receiver.Refused) bool {
		return s.Target == "" && s.Status == "" && times.Contains(r.ID) && (s.Type == "" || storage.MatchType(s.Type, r.Type)) && mentions(r)
	}, nil
}

func (a *api) listJobs(c echo.Context) error {
	jobs, err := a.Control.Jobs(c.Request().Context())
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, JobList{each(jobs, jobOf)})
}

func (a *api) showJob(c echo.Context) error {
	job, err := a.Control.Job(c.Request().Context(), c.Param("id"))
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, jobOf(job))
}

func (a *api) cancelJob(c echo.Context) error {
	if err := decodeNothing(c); err != nil {
		return err
	}
	job, err := a.Control.Cancel(c.Request().Context(), c.Param("id"), a.by(c))
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, jobOf(job))
}

func jobOf(job control.Job) Job {
	return Job{
		ID: job.ID, Action: job.Order.Verb, Filter: job.Order.Redacted().Selection, NewKey: job.Order.NewKey, To: job.Order.To,
		By: job.By, StartedAt: job.ID.Time().UTC(), State: job.State, Total: job.Total, Tally: job.Tally,
	}
}
