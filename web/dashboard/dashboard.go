// Package dashboard renders the operator's pages. It only reads: its buttons
// call the API, and signing in is left to whoever mounts it. A page stays live
// by asking for itself again and swapping the parts marked data-live.
package dashboard

import (
	"html/template"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/receiver"
	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/web/monitor"
)

// Options are a Dashboard's parts.
type Options struct {
	Store    storage.Store
	Control  *control.Control
	Receiver *receiver.Receiver
	Monitor  *monitor.Monitor
	// Config returns the settings in force.
	Config func() *configs.Config
}

// Dashboard serves the pages and their assets.
type Dashboard struct {
	options Options
	// base is admin.base_path, which no reload changes.
	base      string
	assets    map[string]asset
	templates map[string]*template.Template
}

// New parses the embedded templates.
func New(options Options) (*Dashboard, error) {
	d := &Dashboard{options: options, base: options.Config().Admin.BasePath}
	var err error
	if d.assets, err = loadAssets(); err != nil {
		return nil, err
	}
	if d.templates, err = d.parseTemplates(); err != nil {
		return nil, err
	}
	return d, nil
}

// Pages adds the pages, which must be behind sign-in.
func (d *Dashboard) Pages(g *echo.Group) {
	g.GET("/", d.events)
	g.GET("/events/:id", d.event)
	g.GET("/targets", d.targets)
	g.GET("/sources", d.sources)
}

type signInPage struct{ Message, Next string }

// SignIn renders the sign-in form, which leads on to next.
func (d *Dashboard) SignIn(c echo.Context, status int, message, next string) error {
	return d.render(c, status, "sign-in", frame{Title: "Sign in", Page: signInPage{message, next}})
}

type errorPage struct {
	Status  int
	Message string
}

// Error renders an error page. It shows nothing but its message, so it is fit
// for a visitor who has not signed in.
func (d *Dashboard) Error(c echo.Context, status int, message string) error {
	return d.render(c, status, "error", frame{Title: http.StatusText(status), Page: errorPage{status, message}})
}
