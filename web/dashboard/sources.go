package dashboard

import (
	"net/http"
	"slices"

	"github.com/labstack/echo/v4"

	"github.com/hookonce/hookonce/receiver"
	"github.com/hookonce/hookonce/web/monitor"
)

// shownDiagnoses bounds a list that strangers can fill.
const shownDiagnoses = 10

type sourceCard struct {
	monitor.SourceStats
	Stored int64
	// Kept counts the refused requests on record, and Others those whose
	// diagnosis is not among the ones shown.
	Kept, Others int
	Diagnoses    []diagnosis
}

// diagnosis is the newest of the refusals that have one explanation.
type diagnosis struct {
	receiver.Refusal
	Count int64
}

func (d *Dashboard) sources(c echo.Context) error {
	ctx := c.Request().Context()
	sources, err := d.options.Monitor.Sources(ctx)
	if err != nil {
		return err
	}
	refusals, err := d.options.Receiver.Refusals(ctx, "")
	if err != nil {
		return err
	}
	var cards []sourceCard
	for _, source := range sources {
		card := sourceCard{SourceStats: source}
		for _, count := range source.Events {
			card.Stored += count
		}
		for _, refusal := range refusals {
			if refusal.Source == source.Name {
				card.add(refusal)
			}
		}
		cards = append(cards, card)
	}
	return d.render(c, http.StatusOK, "sources", frame{Title: "Sources", Section: "Sources", Page: cards})
}

func (s *sourceCard) add(refusal receiver.Refusal) {
	s.Kept++
	switch i := slices.IndexFunc(s.Diagnoses, func(d diagnosis) bool { return d.Diagnosis == refusal.Diagnosis }); {
	case i >= 0:
		s.Diagnoses[i].Count++
	case len(s.Diagnoses) < shownDiagnoses:
		s.Diagnoses = append(s.Diagnoses, diagnosis{refusal, 1})
	default:
		s.Others++
	}
}
