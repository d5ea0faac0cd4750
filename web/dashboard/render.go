package dashboard

import (
	"bytes"
	"html/template"

	"github.com/labstack/echo/v4"
)

type frame struct {
	Title string
	Page any
}

func (d *Dashboard) parseTemplates() (map[string]*template.Template, error) {
	templates := map[string]*template.Template{}
	for _, name := range []string{"sign-in", "error"} {
		page, err := template.New("layout.html").Funcs(template.FuncMap{
			"base":  func() string { return d.base },
			"asset": func(name string) string { return d.base + d.assets[name].path },
		}).ParseFS(files, "templates/layout.html", "templates/"+name+".html")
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
	return c.HTMLBlob(status, page.Bytes())
}
