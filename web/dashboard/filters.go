package dashboard

import (
	"net/url"
	"slices"
	"strings"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/storage"
)

// suggestedTypes bounds a list that senders fill.
const suggestedTypes = 200

// filters is the list's URL, and the choices that lead on from it.
type filters struct {
	url.Values
	base string

	Sources, Targets, Types []string
	Tabs                    []tab
	// Counted is false where counters cannot tell how many events match.
	Counted bool
}

type tab struct {
	// Status is empty for all.
	Status  storage.Status
	Count   int64
	Current bool
}

func newFilters(base string, query url.Values) filters {
	f := filters{Values: url.Values{}, base: base}
	for _, name := range []string{"q", "source", "type", "target", "status", "since", "until", "cursor", "chart"} {
		if value := strings.TrimSpace(query.Get(name)); value != "" {
			f.Set(name, value)
		}
	}
	return f
}

// With links to the start of the list, with one parameter changed or removed.
func (f filters) With(name, value string) string {
	query := url.Values{}
	for other, values := range f.Values {
		if other != name && other != "cursor" {
			query[other] = values
		}
	}
	if value != "" {
		query.Set(name, value)
	}
	return strings.TrimSuffix(f.base+"?"+query.Encode(), "?")
}

// offer lists what is in the settings, the store or the URL.
func (f *filters) offer(config *configs.Config, counts storage.Counts, selection control.Selection) {
	f.Sources = append(config.SourceNames(), selection.Source)
	f.Targets = append(config.TargetNames(), selection.Target)
	for facet := range counts {
		f.Sources, f.Targets = append(f.Sources, facet.Source), append(f.Targets, facet.Target)
		f.Types = append(f.Types, facet.Type)
	}
	f.Sources, f.Targets, f.Types = distinct(f.Sources), distinct(f.Targets), distinct(f.Types)
	f.Types = f.Types[:min(len(f.Types), suggestedTypes)]

	f.Counted = selection.Text == "" && selection.Since.IsZero() && selection.Until.IsZero()
	for _, status := range []storage.Status{"", storage.Dead, storage.Pending, storage.Delivered, storage.Discarded, storage.Unrouted} {
		filter := selection.Filter
		filter.Status = status
		f.Tabs = append(f.Tabs, tab{status, counts.Events(filter), status == selection.Status})
	}
}

func distinct(names []string) []string {
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}
