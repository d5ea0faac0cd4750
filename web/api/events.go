package api

import (
	"errors"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/hookonce/hookonce/storage"
)

func (a *api) listEvents(c echo.Context) error {
	ctx := c.Request().Context()
	selection, err := a.selection(ctx, c.QueryParams())
	if err != nil {
		return err
	}
	after, limit, err := paging(c)
	if err != nil {
		return err
	}
	page, err := a.Control.List(ctx, selection, after, limit)
	if err != nil {
		return err
	}
	list := EventList{Events: each(page.Events, a.event)}
	if !page.Next.IsZero() {
		list.Next = page.Next.String()
		if selection.Text != "" {
			list.SearchedTo = page.Next.Time().UTC()
		}
	}
	return c.JSON(http.StatusOK, list)
}

func (a *api) find(c echo.Context) (*storage.Event, error) {
	return a.Control.Find(c.Request().Context(), pathValue(c, "id"), c.QueryParam("source"))
}

func (a *api) showEvent(c echo.Context) error {
	event, err := a.find(c)
	if err != nil {
		return err
	}
	detail := EventDetail{
		Event:   a.event(event),
		Headers: http.Header{},
		Copies:  each(event.Copies, func(c storage.Copy) Copy { return Copy{c.ID, c.ID.Time().UTC(), c.Size} }),
		Actions: each(event.Actions, func(a storage.Action) Action { return Action{a.At.UTC(), a.What, a.Targets, a.By, a.Job} }),
	}
	payload, err := storage.LoadPayload(c.Request().Context(), a.Store, event.ID)
	switch {
	case errors.Is(err, storage.ErrDamaged):
		detail.Damaged = true
	case err != nil:
		return err
	default:
		maps.Copy(detail.Headers, payload.Header)
		detail.Query = payload.Query
	}
	return c.JSON(http.StatusOK, detail)
}

func (a *api) downloadBody(c echo.Context) error {
	event, err := a.find(c)
	if err != nil {
		return err
	}
	return a.download(c, event.ID)
}

func (a *api) downloadCopy(c echo.Context) error {
	event, err := a.find(c)
	if err != nil {
		return err
	}
	for _, kept := range event.Copies {
		if strings.EqualFold(kept.ID.String(), c.Param("copy")) {
			return a.download(c, kept.ID)
		}
	}
	return notFound("the event keeps no copy with the ID %q", c.Param("copy"))
}

func (a *api) download(c echo.Context, id storage.ID) error {
	payload, err := storage.LoadPayload(c.Request().Context(), a.Store, id)
	if err != nil {
		return err
	}
	attach(c, id.String()+".bin")
	_, err = c.Response().Write(payload.Body)
	return err
}

// attach makes a browser save the reply, whatever a sender has put in it.
func attach(c echo.Context, name string) {
	c.Response().Header().Set("Content-Type", echo.MIMEOctetStream)
	c.Response().Header().Set("Content-Disposition", `attachment; filename="`+name+`"`)
}

func (a *api) event(e *storage.Event) Event {
	return Event{
		ID: e.ID, ProviderID: e.ProviderID, Source: e.Source, Type: e.Type, Status: e.Status(),
		ReceivedAt: e.ReceivedAt.UTC(), Size: e.Size, Duplicates: e.Duplicates, Differing: e.Differing,
		Deliveries: each(e.Deliveries, func(d storage.Delivery) Delivery { return a.delivery(e.Source, d) }),
	}
}

func (a *api) delivery(source string, d storage.Delivery) Delivery {
	delivery := Delivery{
		Target: d.Target, Status: d.Status, IdempotencyKey: d.Key, OrderKey: d.OrderKey, Error: d.Error, Tries: d.Tries,
		Attempts: each(d.Attempts, func(a storage.Attempt) Attempt {
			return Attempt{a.Number, a.At.UTC(), milliseconds(a.Duration), a.Status, a.Error, a.Reply}
		}),
	}
	if d.Status == storage.Pending {
		if delivery.Orphaned = a.Control.IsOrphan(source, d.Target); !delivery.Orphaned {
			delivery.NextAttemptAt = d.Due.UTC()
		}
	}
	return delivery
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
