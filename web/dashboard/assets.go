package dashboard

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"mime"
	"net/http"
	"path"

	"github.com/labstack/echo/v4"
)

//go:embed assets templates
var files embed.FS

// asset is a static file. Its path holds its checksum, so browsers can keep it
// for good and still never use an old one.
type asset struct {
	path    string
	content []byte
}

func loadAssets() (map[string]asset, error) {
	entries, err := files.ReadDir("assets")
	if err != nil {
		return nil, err
	}
	assets := map[string]asset{}
	for _, entry := range entries {
		content, err := files.ReadFile("assets/" + entry.Name())
		if err != nil {
			return nil, err
		}
		sum := sha256.Sum256(content)
		assets[entry.Name()] = asset{fmt.Sprintf("assets/%x/%s", sum[:6], entry.Name()), content}
	}
	return assets, nil
}

// Assets adds the stylesheet, script and icon, which need no sign-in.
func (d *Dashboard) Assets(g *echo.Group) {
	for name, asset := range d.assets {
		// Any checksum is served, since another node may have rendered the page.
		g.GET("/assets/:sum/"+name, func(c echo.Context) error {
			caching := "no-store"
			if c.Request().URL.Path == d.base+asset.path {
				caching = "public, max-age=31536000, immutable"
			}
			c.Response().Header().Set(echo.HeaderCacheControl, caching)
			return c.Blob(http.StatusOK, mime.TypeByExtension(path.Ext(name)), asset.content)
		})
	}
}
