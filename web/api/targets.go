package api

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/web/monitor"
)

func (a *api) listTargets(c echo.Context) error {
	targets, err := a.Monitor.Targets(c.Request().Context())
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, TargetList{each(targets, targetOf)})
}

func (a *api) setPaused(paused bool) echo.HandlerFunc {
	return func(c echo.Context) error {
		if err := decodeNothing(c); err != nil {
			return err
		}
		ctx, name := c.Request().Context(), c.Param("name")
		if err := a.Control.SetPaused(ctx, name, paused, a.by(c)); err != nil {
			return err
		}
		targets, err := a.Monitor.Targets(ctx)
		if err != nil {
			return err
		}
		for _, target := range targets {
			if target.Name == name {
				return c.JSON(http.StatusOK, targetOf(target))
			}
		}
		return notFound("the target %q has just left the configuration", name)
	}
}

func targetOf(t monitor.TargetStats) Target {
	deliveries := countsOf(t.Deliveries)
	delete(deliveries, storage.Unrouted)
	return Target{
		Name: t.Name, Host: t.Host, State: t.State, Paused: t.Gate.Paused, DownSince: t.Gate.DownSince.UTC(),
		Deliveries: deliveries, Orphans: t.Orphans, OldestPendingAt: t.Oldest.UTC(),
		Attempts: t.Attempts, Succeeded: t.Succeeded, LatencyMS: milliseconds(t.Latency),
		LastError: t.LastError, LastErrorAt: t.LastErrorAt.UTC(), LastErrorEvent: t.LastErrorEvent,
	}
}
