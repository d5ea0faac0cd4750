// Package web is the admin server: it decides who may come in, and mounts the
// API, the dashboard and the metrics behind that door.
package web

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/receiver"
	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/web/api"
	"github.com/hookonce/hookonce/web/dashboard"
	"github.com/hookonce/hookonce/web/monitor"
	"github.com/hookonce/hookonce/web/problem"
)

const (
	largestBody   = 64 << 10
	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

// Options are the admin server's parts.
type Options struct {
	Store    storage.Store
	Control  *control.Control
	Receiver *receiver.Receiver
	Monitor  *monitor.Monitor
	// Config returns the settings in force, and Token the admin token.
	Config func() *configs.Config
	Token  func() string
	Log    *slog.Logger
}

type server struct {
	Options
	// base is admin.base_path, which no reload changes.
	base      string
	dashboard *dashboard.Dashboard
	sessions  sessions
	guesses   *turnstile
	origins   http.CrossOriginProtection
}

// New returns the handler of the admin listener.
func New(o Options) (http.Handler, error) {
	pages, err := dashboard.New(dashboard.Options{Store: o.Store, Control: o.Control, Receiver: o.Receiver, Monitor: o.Monitor, Config: o.Config})
	if err != nil {
		return nil, err
	}
	s := &server{Options: o, base: o.Config().Admin.BasePath, dashboard: pages, sessions: newSessions(o.Store, o.Token), guesses: newTurnstile()}

	e := echo.New()
	e.HTTPErrorHandler = s.fail
	e.Pre(s.restoreBase)
	e.Use(s.protect, readBody, s.authenticate)

	root := e.Group(strings.TrimSuffix(s.base, "/"))
	root.GET("/sign-in", s.showSignIn)
	root.POST("/sign-in", s.signIn)
	root.POST("/sign-out", s.signOut)
	root.GET("/metrics", echo.WrapHandler(o.Monitor.Metrics()))
	pages.Assets(root)
	pages.Pages(root)
	api.Mount(root.Group("/api"), api.Options{Store: o.Store, Control: o.Control, Receiver: o.Receiver, Monitor: o.Monitor, Config: o.Config, Log: o.Log})
	return e, nil
}

// restoreBase puts back the base path where a proxy has stripped it.
func (s *server) restoreBase(next echo.HandlerFunc) echo.HandlerFunc {
	prefix := strings.TrimSuffix(s.base, "/")
	return func(c echo.Context) error {
		switch address := c.Request().URL; {
		case address.Path == prefix:
			address.Path, address.RawPath = s.base, ""
		case !strings.HasPrefix(address.Path, s.base):
			address.Path = prefix + address.Path
			if address.RawPath != "" {
				address.RawPath = prefix + address.RawPath
			}
		}
		return next(c)
	}
}

// protect keeps other sites from using, framing or scripting ours.
func (s *server) protect(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		header := c.Response().Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("X-Frame-Options", "DENY")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		if s.origins.Check(c.Request()) != nil {
			return echo.NewHTTPError(http.StatusForbidden, "this request came from another site; a proxy in front must pass on the Host header")
		}
		return next(c)
	}
}

// readBody takes the whole body in at once. Only then does net/http notice a
// client that hangs up, which must free its place at the turnstile.
func readBody(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		body, err := io.ReadAll(http.MaxBytesReader(c.Response().Writer, c.Request().Body, largestBody))
		if _, large := errors.AsType[*http.MaxBytesError](err); large {
			return echo.NewHTTPError(http.StatusRequestEntityTooLarge, "the body is over 64 KiB")
		}
		if err != nil {
			return echo.NewHTTPError(http.StatusBadRequest, "the body did not arrive whole")
		}
		c.Request().Body = io.NopCloser(bytes.NewReader(body))
		return next(c)
	}
}

// isPage tells a request that a person reads from one that a program does.
func (s *server) isPage(c echo.Context) bool {
	path := strings.TrimPrefix(c.Request().URL.Path, s.base)
	return path != "metrics" && !strings.HasPrefix(path+"/", "api/")
}

func (s *server) fail(err error, c echo.Context) {
	status, message := api.Explain(err)
	if status >= http.StatusInternalServerError && !errors.Is(err, context.Canceled) {
		s.Log.Error("an admin request failed", "route", c.Path(), "error", err)
	}
	// If the error cannot be written, nobody is left to tell.
	switch {
	case c.Response().Committed:
	case s.isPage(c):
		_ = s.dashboard.Error(c, status, message)
	default:
		_ = problem.Write(c.Response(), status, message)
	}
}
