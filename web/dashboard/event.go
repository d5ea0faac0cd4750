package dashboard

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/storage"
)

type eventPage struct {
	*storage.Event
	Journeys []journey
	// Passed is the targets that have no delivery of the event.
	Passed []*configs.Target

	// Shown is the ID of the payload on show: the event's own or a copy's.
	Shown   storage.ID
	Raw     bool
	Payload *payloadView
	Damaged bool
}

func (d *Dashboard) event(c echo.Context) error {
	ctx, name := c.Request().Context(), c.Param("id")
	if c.Request().URL.RawPath != "" { // echo then routes on the path as it came
		name, _ = url.PathUnescape(name)
	}
	event, err := d.options.Control.Find(ctx, name, c.QueryParam("source"))
	if mistake, ok := errors.AsType[*control.Error](err); ok && mistake.Fault == control.Conflict {
		return c.Redirect(http.StatusSeeOther, d.base+"?q="+url.QueryEscape(name)) // to choose a source
	} else if err != nil {
		return err
	}

	page := eventPage{Event: event, Shown: event.ID, Raw: c.QueryParam("view") == "raw"}
	if page.Journeys, err = d.journeys(ctx, event); err != nil {
		return err
	}
	config := d.options.Config()
	for _, name := range config.TargetNames() {
		if event.Delivery(name) == nil {
			page.Passed = append(page.Passed, config.Targets[name])
		}
	}
	if id, err := storage.ParseID(c.QueryParam("copy")); err == nil && slices.Contains(event.PayloadIDs(), id) {
		page.Shown = id
	}
	if !polled(c) {
		payload, err := storage.LoadPayload(ctx, d.options.Store, page.Shown)
		switch {
		case errors.Is(err, storage.ErrDamaged):
			page.Damaged = true
		case err != nil:
			return err
		default:
			page.Payload = viewPayload(payload, page.Raw)
		}
	}
	title := clip(80, cmp.Or(event.ProviderID, event.ID.String()))
	return d.render(c, http.StatusOK, "event", frame{Title: title, Section: "Events", Page: page})
}
