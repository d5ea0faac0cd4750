package dashboard

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/web/api"
	"github.com/hookonce/hookonce/web/monitor"
)

const (
	pageSize = 50
	// jobShown is how long a bulk job stays on the page once it has ended.
	jobShown = 30 * time.Second
)

type eventsPage struct {
	filters
	Concerns []monitor.Concern
	Chart    chart
	Jobs     []control.Job
	// Hooks is set while the store is empty, to get a newcomer started.
	Hooks []field

	// Mistake is what is wrong with the filters, if anything.
	Mistake string
	// Unlisted leaves the list out of a poll, for which a text search is too much work.
	Unlisted bool
	Rows     []row
	Next     storage.ID
	// Partial says that a text search ran out of time at Next.
	Partial bool
	// NoSuchID says why the text that was searched for is no event's ID.
	NoSuchID string
	// Bulk is the selection as the API takes it, or empty if there is none.
	Bulk string
}

type row struct {
	*storage.Event
	Chips []chip
}

// chip is a delivery at a glance. Failure is its last attempt, if that still matters.
type chip struct {
	Target  string
	Status  storage.Status
	Orphan  bool
	Failure *storage.Attempt
}

func (d *Dashboard) events(c echo.Context) error {
	ctx, now := c.Request().Context(), time.Now()
	page := eventsPage{filters: newFilters(d.base, c.QueryParams())}
	selection, after, err := page.parse(now)
	if err != nil {
		page.Mistake = err.Error()
	}

	if selection.Text != "" && !polled(c) {
		// An exact ID is the answer, whatever the other filters say.
		event, err := d.options.Control.Find(ctx, selection.Text, "")
		if err == nil {
			return c.Redirect(http.StatusSeeOther, d.base+"events/"+event.ID.String())
		}
		if mistake, ok := errors.AsType[*control.Error](err); ok && mistake.Fault == control.NotFound {
			page.NoSuchID = mistake.Message
		}
	}
	page.Unlisted = selection.Text != "" && polled(c)
	if page.Mistake == "" && !page.Unlisted {
		if err := d.list(ctx, &page, selection, after, now); err != nil {
			return err
		}
	}
	if err := d.overview(ctx, &page, selection); err != nil {
		return err
	}

	status := http.StatusOK
	if page.Mistake != "" {
		status = http.StatusBadRequest
	}
	return d.render(c, status, "events", frame{Title: "Events", Section: "Events", Search: page.Get("q"), Page: page})
}

func (f filters) parse(now time.Time) (selection control.Selection, after storage.ID, err error) {
	if selection, err = api.ParseSelection(f.Values, now); err != nil || !f.Has("cursor") {
		return selection, after, err
	}
	if after, err = storage.ParseID(f.Get("cursor")); err != nil {
		err = errors.New("the link's cursor is damaged")
	}
	return selection, after, err
}

func (d *Dashboard) list(ctx context.Context, page *eventsPage, selection control.Selection, after storage.ID, now time.Time) error {
	found, err := d.options.Control.List(ctx, selection, after, pageSize)
	if mistake, ok := errors.AsType[*control.Error](err); ok {
		page.Mistake = mistake.Message
		return nil
	} else if err != nil {
		return err
	}
	page.Next, page.Partial = found.Next, !found.Next.IsZero() && len(found.Events) < pageSize
	for _, event := range found.Events {
		page.Rows = append(page.Rows, d.row(event))
	}
	if selection == (control.Selection{}) {
		return nil
	}
	// With both ends fixed, the job takes no event that the dry run did not count.
	if selection.Until.IsZero() {
		selection.Until = now
	}
	bulk, err := json.Marshal(selection)
	page.Bulk = string(bulk)
	return err
}

func (d *Dashboard) row(event *storage.Event) row {
	r := row{Event: event}
	for _, delivery := range event.Deliveries {
		c := chip{Target: delivery.Target, Status: delivery.Status}
		if !delivery.Status.Finished() {
			c.Orphan = d.options.Control.IsOrphan(event.Source, delivery.Target)
			if steps := timeline(delivery, nil); len(steps) > 0 && !steps[0].Succeeded() {
				c.Failure = steps[0].Attempt
			}
		}
		r.Chips = append(r.Chips, c)
	}
	return r
}

// overview fills in all that stands above the list.
func (d *Dashboard) overview(ctx context.Context, page *eventsPage, selection control.Selection) error {
	counts, err := d.options.Store.Counts(ctx)
	if err != nil {
		return err
	}
	config := d.options.Config()
	page.offer(config, counts, selection)
	if len(counts) == 0 {
		for _, source := range config.SourceNames() {
			page.Hooks = append(page.Hooks, field{source, config.HookURL(source)})
		}
	}
	if page.Concerns, err = d.options.Monitor.Concerns(ctx); err != nil {
		return err
	}
	if page.Chart, err = d.chart(ctx, page.Get("chart") == "day"); err != nil {
		return err
	}
	jobs, err := d.options.Control.Jobs(ctx)
	page.Jobs = slices.DeleteFunc(jobs, func(job control.Job) bool {
		return job.State != control.Running && time.Since(job.Touched) > jobShown
	})
	return err
}
