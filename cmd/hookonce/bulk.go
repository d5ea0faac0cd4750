package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/hookonce/hookonce/cmd/hookonce/internal/terminal"
	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/web/api"
)

func (a *action) byFilter(ctx context.Context, c console) (*api.Job, error) {
	request := a.request
	if request.DryRun || !a.yes {
		request.DryRun = true
		count, err := c.Bulk(ctx, a.verb, request)
		switch {
		case err != nil:
			return nil, err
		case a.request.DryRun || count.Events == 0 && count.Rejections == 0:
			if !c.json {
				c.say("Would %s %s. Nothing was changed.", a.verb, describeJob(count))
			}
			return &count, nil
		}
		if !terminal.Confirm(ctx, c.in, c.aside, fmt.Sprintf("This will %s %s.%s", a.verb, describeJob(count), caution(count))) {
			return nil, errors.New("nothing was changed; answer y, or add --yes")
		}
		// What was agreed to must not grow while the question stands.
		request.DryRun, request.Until = false, cmp.Or(count.Filter.Until, count.StartedAt).Format(time.RFC3339Nano)
		if since := count.Filter.Since; !since.IsZero() {
			request.Since = since.Format(time.RFC3339Nano)
		}
	}

	// An interrupt must not lose the ID of a job that it then has to cancel.
	job, err := c.Bulk(context.WithoutCancel(ctx), a.verb, request)
	if err != nil {
		return nil, err
	}
	if err := c.followJob(ctx, &job); err != nil {
		return &job, fmt.Errorf("the job %s may still be running, as `hookonce jobs` will show: %w", job.ID, err)
	}
	if job.State == control.Cancelled {
		return &job, fmt.Errorf("cancelled after about %s; what was done stays done", describeJob(job))
	}
	if !c.json {
		c.say("%s %s.", a.done, describeJob(job))
	}
	return &job, nil
}

func describeJob(job api.Job) string {
	var targets []string
	for target, count := range job.Targets {
		targets = append(targets, target+": "+humanize.Comma(count))
	}
	text := terminal.Count(job.Events, "event") + describeReach(targets, job.Rejections)
	if job.Skipped > 0 {
		text += fmt.Sprintf(", skipping %s with no delivery to %s", humanize.Comma(job.Skipped), job.Action)
	}
	return text
}

func caution(job api.Job) string {
	switch {
	case job.NewKey:
		return " Under new keys, targets will act on them again."
	case job.Action == control.VerbErase:
		return " It cannot be undone."
	}
	return ""
}

// followJob keeps the job up to date until it ends, and cancels it if ctx does.
func (c console) followJob(ctx context.Context, job *api.Job) error {
	if job.State != control.Running {
		return nil
	}
	c.remark("Job %s is running. Press Ctrl-C to cancel it.", job.ID)
	bar := terminal.Progress(c.aside, "Events", cmp.Or(job.Total, -1), false)
	defer bar.Close()
	for job.State == control.Running {
		ask := c.Job
		if sleepUnlessDone(ctx, 250*time.Millisecond) != nil {
			ask = c.Cancel
		}
		later, err := ask(context.WithoutCancel(ctx), job.ID.String())
		if err != nil {
			return err
		}
		if later.Total != job.Total && later.Total > 0 {
			bar.ChangeMax64(later.Total)
		}
		later.Rejections = job.Rejections // which only the first reply tells
		*job = later
		_ = bar.Set64(job.Events + job.Skipped)
	}
	return nil
}
