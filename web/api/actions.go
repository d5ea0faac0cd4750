package api

import (
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/hookonce/hookonce/receiver"
	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/storage"
)

// act reads the body into request, finds the event, and answers with what do
// has filled in.
func (a *api) act(c echo.Context, request any, do func(*storage.Event, *Result) error) error {
	if err := decode(c, request); err != nil {
		return err
	}
	event, err := a.find(c)
	if err != nil {
		return err
	}
	result := Result{ID: event.ID, At: time.Now().UTC()}
	if err := do(event, &result); err != nil {
		return err
	}
	return c.JSON(http.StatusOK, result)
}

func (a *api) replay(c echo.Context) error {
	var request ReplayRequest
	return a.act(c, &request, func(event *storage.Event, result *Result) (err error) {
		result.Targets, err = a.Control.Replay(c.Request().Context(), event, control.Replay{Target: request.Target, NewKey: request.NewKey, By: a.by(c)})
		return err
	})
}

func (a *api) discard(c echo.Context) error {
	var request DiscardRequest
	return a.act(c, &request, func(event *storage.Event, result *Result) (err error) {
		result.Targets, err = a.Control.Discard(c.Request().Context(), event, request.Target, a.by(c))
		return err
	})
}

func (a *api) erase(c echo.Context) error {
	ctx := c.Request().Context()
	return a.act(c, &struct{}{}, func(event *storage.Event, result *Result) (err error) {
		// The event goes last, so that a failure can be tried again by its ID.
		if event.ProviderID != "" {
			same := func(refused receiver.Refused) bool { return refused.ProviderID == event.ProviderID }
			if result.Rejections, err = a.Receiver.EraseRefusals(ctx, event.Source, same, false); err != nil {
				return err
			}
		}
		result.Targets = each(event.Deliveries, func(d storage.Delivery) string { return d.Target })
		return a.Control.Erase(ctx, event, a.by(c))
	})
}
