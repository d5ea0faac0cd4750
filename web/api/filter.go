package api

import (
	"context"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/storage"
)

// Filter is the list's filters as a person writes them.
type Filter struct {
	Source string `json:"source,omitempty"`
	Type   string `json:"type,omitempty"`
	Target string `json:"target,omitempty"`
	Status string `json:"status,omitempty"`
	// Since and Until are each an RFC 3339 time, a date, or an age such as 2h or 3d.
	Since string `json:"since,omitempty"`
	Until string `json:"until,omitempty"`
	Q     string `json:"q,omitempty"`
}

func (f *Filter) fields() map[string]*string {
	return map[string]*string{
		"source": &f.Source, "type": &f.Type, "target": &f.Target, "status": &f.Status,
		"since": &f.Since, "until": &f.Until, "q": &f.Q,
	}
}

// Values is the filter as a query.
func (f Filter) Values() url.Values {
	values := url.Values{}
	for name, field := range f.fields() {
		if *field != "" {
			values.Set(name, *field)
		}
	}
	return values
}

// ParseSelection reads the list's filters from a query, and passes over any
// other parameter. Its errors are *control.Error.
func ParseSelection(values url.Values, now time.Time) (selection control.Selection, err error) {
	var f Filter
	for name, field := range f.fields() {
		*field = strings.TrimSpace(values.Get(name))
	}
	selection.Filter = storage.Filter{Source: f.Source, Type: f.Type, Target: f.Target, Status: storage.Status(strings.ToLower(f.Status))}
	selection.Text = f.Q
	if selection.Since, err = parseTime("since", f.Since, now); err != nil {
		return control.Selection{}, err
	}
	if selection.Until, err = parseTime("until", f.Until, now); err != nil {
		return control.Selection{}, err
	}
	if f.Until != "" && selection.Since.After(selection.Until) {
		return control.Selection{}, invalid("since is later than until, so nothing can match")
	}
	return selection, nil
}

func parseTime(name, text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if age, ok := parseAge(strings.ToLower(text)); ok {
		return now.Add(-age).UTC(), nil
	}
	// The plus of a time zone becomes a space in a query that was not escaped.
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		// The zero time would mean no bound at all.
		if at, err := time.Parse(layout, strings.ReplaceAll(text, " ", "+")); err == nil && !at.IsZero() {
			return at.UTC(), nil
		}
	}
	return time.Time{}, invalid("%s: %q is not a time; write an age such as 2h or 3d, a date such as 2026-01-31, or 2026-01-31T09:30:00Z", name, text)
}

func parseAge(text string) (age time.Duration, ok bool) {
	parts := regexp.MustCompile(`^(\d{1,5}(?:\.\d+)?d)?(\d[\d.hms]*)?$`).FindStringSubmatch(text)
	if parts == nil {
		return 0, false
	}
	daysAsHours, _ := time.ParseDuration(strings.Replace(parts[1], "d", "h", 1)) // zero if there are none
	rest, err := time.ParseDuration("0s" + parts[2])
	age = 24*daysAsHours + rest
	return age, err == nil && age >= 0
}

// selection is ParseSelection that also refuses a name that nothing has.
func (a *api) selection(ctx context.Context, values url.Values) (control.Selection, error) {
	selection, err := ParseSelection(values, time.Now())
	if err != nil {
		return selection, err
	}
	config := a.Config()
	if err := a.checkName(ctx, "source", selection.Source, config.SourceNames(), func(f storage.Facet) string { return f.Source }); err != nil {
		return selection, err
	}
	return selection, a.checkName(ctx, "target", selection.Target, config.TargetNames(), func(f storage.Facet) string { return f.Target })
}

// checkName accepts a name in the settings, or one that stored events still have.
func (a *api) checkName(ctx context.Context, kind, name string, known []string, nameOf func(storage.Facet) string) error {
	if name == "" || slices.Contains(known, name) {
		return nil
	}
	counts, err := a.Store.Counts(ctx)
	if err != nil {
		return err
	}
	for facet := range counts {
		if nameOf(facet) == name {
			return nil
		}
	}
	return invalid("no %s is named %q; the %[1]ss are: %[3]s", kind, name, strings.Join(known, ", "))
}
