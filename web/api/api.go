// Package api is the admin API: its JSON types and handlers, which are thin over
// package control. Whoever mounts it checks the token.
package api

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/receiver"
	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/web/monitor"
)

//go:embed openapi.yaml
var openAPI []byte

// Options are the API's parts.
type Options struct {
	Store    storage.Store
	Control  *control.Control
	Receiver *receiver.Receiver
	Monitor  *monitor.Monitor
	// Config returns the settings in force.
	Config func() *configs.Config
	Log    *slog.Logger
}

type api struct{ Options }

// Mount adds the routes to the group at /api. Their errors are for Explain.
func Mount(g *echo.Group, options Options) {
	a, keys := &api{options}, newIdempotency(options.Store, options.Log)
	get := func(path string, handler echo.HandlerFunc, query ...string) {
		g.GET(path, handler, allowOnly(query))
	}
	post := func(path string, handler echo.HandlerFunc, query ...string) {
		g.POST(path, handler, allowOnly(query), keys.once)
	}

	get("/events", a.listEvents, "source", "type", "target", "status", "since", "until", "q", "limit", "cursor")
	get("/events/:id", a.showEvent, "source")
	get("/events/:id/body", a.downloadBody, "source")
	get("/events/:id/copies/:copy/body", a.downloadCopy, "source")
	post("/events/:id/replay", a.replay, "source")
	post("/events/:id/discard", a.discard, "source")
	post("/events/:id/erase", a.erase, "source")

	post("/replays", a.bulk(control.VerbReplay))
	post("/discards", a.bulk(control.VerbDiscard))
	post("/erasures", a.bulk(control.VerbErase))
	get("/jobs", a.listJobs)
	get("/jobs/:id", a.showJob)
	post("/jobs/:id/cancel", a.cancelJob)

	get("/sources", a.listSources)
	post("/sources/:name/reverify", a.reverify)
	get("/rejections", a.listRejections, "source", "limit", "cursor")
	get("/targets", a.listTargets)
	post("/targets/:name/pause", a.setPaused(true))
	post("/targets/:name/resume", a.setPaused(false))
	get("/activity", a.activity, "span")

	get("/backup", a.backup)
	get("/openapi.yaml", func(c echo.Context) error { return c.Blob(http.StatusOK, "application/yaml", openAPI) })
}

// Explain turns a handler's error into a status and words fit for the reply.
func Explain(err error) (status int, message string) {
	if mistake, ok := errors.AsType[*control.Error](err); ok {
		switch mistake.Fault {
		case control.NotFound:
			return http.StatusNotFound, mistake.Message
		case control.Conflict:
			return http.StatusConflict, mistake.Message
		}
		return http.StatusBadRequest, mistake.Message
	}
	if refusal, ok := errors.AsType[*echo.HTTPError](err); ok {
		return refusal.Code, fmt.Sprint(refusal.Message)
	}
	for _, passing := range []error{storage.ErrOverloaded, storage.ErrDiskLow, storage.ErrUnavailable, context.Canceled} {
		if errors.Is(err, passing) {
			return http.StatusServiceUnavailable, passing.Error()
		}
	}
	if errors.Is(err, storage.ErrDamaged) {
		return http.StatusInternalServerError, storage.ErrDamaged.Error()
	}
	return http.StatusInternalServerError, "something went wrong; the server's log says what"
}

func invalid(format string, args ...any) error {
	return &control.Error{Fault: control.Invalid, Message: fmt.Sprintf(format, args...)}
}

func notFound(format string, args ...any) error {
	return &control.Error{Fault: control.NotFound, Message: fmt.Sprintf(format, args...)}
}

// each converts a list, and never returns the nil that JSON shows as null.
func each[From, To any](list []From, convert func(From) To) []To {
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}
