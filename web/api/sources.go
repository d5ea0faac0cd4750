package api

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/hookonce/hookonce/receiver"
	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/web/monitor"
)

func (a *api) listSources(c echo.Context) error {
	sources, err := a.Monitor.Sources(c.Request().Context())
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, SourceList{each(sources, func(s monitor.SourceStats) Source {
		return Source{
			Name: s.Name, Provider: s.Provider, URL: s.URL, Orphaned: s.Orphaned, Events: countsOf(s.Events),
			Received: s.Received, Repeated: s.Repeated, Refused: s.Refused, LastEventAt: s.LastEvent.UTC(),
		}
	})})
}

func countsOf(sparse map[storage.Status]int64) Counts {
	counts := Counts{}
	for _, status := range storage.Statuses() {
		counts[status] = sparse[status]
	}
	return counts
}

func (a *api) listRejections(c echo.Context) error {
	ctx := c.Request().Context()
	selection, err := a.selection(ctx, c.QueryParams())
	if err != nil {
		return err
	}
	after, limit, err := paging(c)
	if err != nil {
		return err
	}
	refusals, err := a.Receiver.Refusals(ctx, selection.Source)
	if err != nil {
		return err
	}
	list := RejectionList{Total: len(refusals)}
	refusals = slices.DeleteFunc(refusals, func(r receiver.Refusal) bool { return !after.IsZero() && r.ID.Compare(after) >= 0 })
	if len(refusals) > limit {
		refusals, list.Next = refusals[:limit], refusals[limit-1].ID.String()
	}
	list.Rejections = each(refusals, func(r receiver.Refusal) Rejection {
		return Rejection{ID: r.ID, Source: r.Source, At: r.At.UTC(), Cause: r.Cause, Diagnosis: r.Diagnosis, Client: r.Client, Size: r.Size}
	})
	return c.JSON(http.StatusOK, list)
}

func (a *api) reverify(c echo.Context) error {
	if err := decodeNothing(c); err != nil {
		return err
	}
	name := c.Param("name")
	tally, err := a.Receiver.Reverify(c.Request().Context(), name)
	if errors.Is(err, receiver.ErrUnknownSource) {
		return notFound("no source is named %q; the sources are: %s", name, strings.Join(a.Config().SourceNames(), ", "))
	}
	if err != nil {
		return err
	}
	a.Log.Info("operator action", "action", "reverify", "source", name, "admitted", tally.Admitted, "by", a.by(c))
	return c.JSON(http.StatusOK, tally)
}

func (a *api) activity(c echo.Context) error {
	span, ok := map[string]time.Duration{"": time.Hour, "hour": time.Hour, "day": 24 * time.Hour}[c.QueryParam("span")]
	if !ok {
		return invalid("span must be hour or day")
	}
	buckets, err := a.Monitor.Activity(c.Request().Context(), span)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, Activity{each(buckets, func(b monitor.Bucket) Bucket {
		return Bucket{Start: b.Start.UTC(), Received: b.Received, Repeated: b.Repeated, Refused: b.Refused, Failed: b.Failed, Delivered: b.Delivered}
	})})
}
