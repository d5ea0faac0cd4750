package dashboard

import (
	"bytes"
	"html/template"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/labstack/echo/v4"
)

// frame is what the layout needs, around a page's own data.
type frame struct {
	Title string
	// Section is the current entry of the menu. Without one there is no menu.
	Section string
	// Search is the text in the search box.
	Search string
	Page   any
}

// polled reports whether the script is asking, which has no use for the parts
// of a page that are not live.
func polled(c echo.Context) bool { return c.Request().Header.Get("Hookonce-Live") != "" }

func (d *Dashboard) parseTemplates() (map[string]*template.Template, error) {
	functions := template.FuncMap{
		"base":     func() string { return d.base },
		"asset":    func(name string) string { return d.base + d.assets[name].path },
		"join":     func(words []string) string { return strings.Join(words, ", ") },
		"utc":      func(at time.Time, layout string) string { return at.UTC().Format(layout) },
		"bytes":    func(size int) string { return humanize.IBytes(uint64(size)) },
		"comma":    humanize.Comma,
		"relative": humanize.Time,
		"plural":   plural,
		"brief":    brief,
		"clip":     clip,
		"outcome":  outcome,
	}
	templates := map[string]*template.Template{}
	for _, name := range []string{"events", "event", "targets", "sources", "sign-in", "error"} {
		page, err := template.New("layout.html").Funcs(functions).
			ParseFS(files, "templates/layout.html", "templates/parts/*.html", "templates/"+name+".html")
		if err != nil {
			return nil, err
		}
		templates[name] = page
	}
	return templates, nil
}

func (d *Dashboard) render(c echo.Context, status int, name string, data frame) error {
	var page bytes.Buffer
	if err := d.templates[name].Execute(&page, data); err != nil {
		return err
	}
	// Done to the whole page, so that no template can forget it.
	return c.HTMLBlob(status, spellOut(page.Bytes()))
}
