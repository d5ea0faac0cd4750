// Package receiver is the inbound endpoint. It reads a webhook, verifies it,
// identifies it, stores it and answers, in that order.
package receiver

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"net/http"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/labstack/echo/v4"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/receiver/provider"
	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/web/problem"
)

// Observer hears of every webhook. It must not block.
type Observer interface {
	// Received follows the commit of a new event or a repeat.
	Received(source string, repeat bool, took time.Duration)
	// Refused has an empty source for a request to an unknown one.
	Refused(source string, cause provider.Cause)
}

// Causes of a refusal, beside those of a provider's signature.
const (
	CauseUnknownSource provider.Cause = "unknown_source"
	CauseAddress       provider.Cause = "address"
	CauseTooLarge      provider.Cause = "too_large"
	CauseIncomplete    provider.Cause = "incomplete"
	CauseKey           provider.Cause = "idempotency_key"
	CauseUnavailable   provider.Cause = "unavailable"
)

// Options are a Receiver's parts.
type Options struct {
	Store storage.Store
	// Config returns the settings in force.
	Config func() *configs.Config
	// Route gives a new event its deliveries.
	Route    func(*configs.Config, *storage.Event, *provider.Request)
	Log      *slog.Logger
	Observer Observer
}

// Receiver takes webhooks.
type Receiver struct {
	options  Options
	memory   budget
	refusals refusals
	stopping atomic.Bool
	// storing holds authentic webhooks, and keeping refused requests.
	storing, keeping room
	// inFlight has a unit taken for each webhook, so taking all waits for them.
	inFlight *semaphore.Weighted
	// reverifying makes runs of Reverify take turns, so that their counts are true.
	reverifying *semaphore.Weighted
	// failures keeps a failing store from flooding the log.
	failures rate.Sometimes
}

// New returns a Receiver that does nothing until Serve.
func New(options Options) *Receiver {
	return &Receiver{
		options:     options,
		memory:      budget{limit: bodyBytesInFlight},
		refusals:    refusals{Table: storage.Table[Refusal]{Store: options.Store, Kind: "refusal"}},
		inFlight:    semaphore.NewWeighted(math.MaxInt64),
		reverifying: semaphore.NewWeighted(1),
		failures:    rate.Sometimes{Interval: time.Second},
	}
}

func (r *Receiver) routes() http.Handler {
	e := echo.New()
	e.HTTPErrorHandler = func(err error, c echo.Context) {
		if known, ok := errors.AsType[*echo.HTTPError](err); ok && !c.Response().Committed {
			_ = problem.Write(c.Response(), known.Code, "") // any other error is a sender that has gone
		}
	}
	e.Any("/hooks/*", r.receive, r.survive)
	probes := []string{http.MethodGet, http.MethodHead}
	e.Match(probes, "/healthz", func(c echo.Context) error { return c.String(http.StatusOK, "ok\n") })
	e.Match(probes, "/readyz", func(c echo.Context) error {
		if err := r.Ready(c.Request().Context()); err != nil {
			return unavailable(c, err)
		}
		return c.String(http.StatusOK, "ready\n")
	})
	return e
}

// survive turns a panic into a 503 and an error in the log. Left to net/http,
// it would be a dropped connection and a line among strangers' noise.
func (r *Receiver) survive(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				r.options.Log.Error("panic while receiving", "error", cause, "stack", string(debug.Stack()))
				err = unavailable(c, storage.ErrUnavailable)
			}
		}()
		return next(c)
	}
}

var errStopping = errors.New("shutting down")

// Ready says why a webhook would get a 503 now, if it would.
func (r *Receiver) Ready(ctx context.Context) error {
	if r.stopping.Load() {
		return errStopping
	}
	if r.storing.full() {
		return storage.ErrOverloaded
	}
	return r.options.Store.Ready(ctx)
}

// unavailable names only the kind of trouble, since anybody may ask.
func unavailable(c echo.Context, err error) error {
	kind := storage.ErrUnavailable
	for _, known := range []error{errStopping, errNoMemory, errIncomplete, storage.ErrDiskLow, storage.ErrOverloaded} {
		if errors.Is(err, known) {
			kind = known
		}
	}
	return problem.Write(c.Response(), http.StatusServiceUnavailable, kind.Error()+"; it is safe to try again")
}
