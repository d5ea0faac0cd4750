package dashboard

import (
	"fmt"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/web/monitor"
)

type targetCard struct{ monitor.TargetStats }

// Count is how many of the target's deliveries have a status.
func (t targetCard) Count(status storage.Status) int64 { return t.Deliveries[status] }

// SuccessRate rounds down, so that 100% means no failure at all.
func (t targetCard) SuccessRate() string {
	return fmt.Sprint(float64(t.Succeeded*1000/t.Attempts)/10, "%")
}

func (d *Dashboard) targets(c echo.Context) error {
	targets, err := d.options.Monitor.Targets(c.Request().Context())
	if err != nil {
		return err
	}
	var cards []targetCard
	for _, target := range targets {
		cards = append(cards, targetCard{target})
	}
	return d.render(c, http.StatusOK, "targets", frame{Title: "Targets", Section: "Targets", Page: cards})
}
