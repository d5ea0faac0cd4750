package api

import (
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/hookonce/hookonce/storage/backup"
)

// longestStall is how long a client that stops reading may hold a snapshot open.
const longestStall = 2 * time.Minute

func (a *api) backup(c echo.Context) error {
	attach(c, "hookonce-"+time.Now().UTC().Format("20060102-150405")+".backup")
	summary, err := backup.Write(c.Request().Context(), impatientWriter{c.Response()}, a.Store)
	switch {
	case err == nil:
		a.Log.Info("operator action", "action", "backup", "events", summary.Events, "damaged", summary.DamagedCount, "by", a.by(c))
	case c.Response().Committed:
		// Only a broken connection tells the client that the 200 no longer holds.
		a.Log.Error("a backup was cut short", "error", err)
		panic(http.ErrAbortHandler)
	default:
		c.Response().Header().Del("Content-Disposition")
	}
	return err
}

type impatientWriter struct{ http.ResponseWriter }

func (w impatientWriter) Write(data []byte) (int, error) {
	if err := http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(longestStall)); err != nil {
		return 0, err
	}
	return w.ResponseWriter.Write(data)
}
