package storage

import (
	"slices"
	"strings"
	"time"
)

// Filter selects events. An empty field matches everything.
type Filter struct {
	Source string `json:"source,omitempty"`
	// Type is a pattern, as in MatchType.
	Type   string `json:"type,omitempty"`
	Target string `json:"target,omitempty"`
	// Status is that of the delivery to Target if one is named, and otherwise
	// that of the event.
	Status Status `json:"status,omitempty"`
	// Since is inclusive and Until exclusive.
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
}

// Selects reports whether the events with this facet pass the filter, time
// aside. It holds for at most one facet of any event.
func (f Filter) Selects(facet Facet) bool {
	return (facet.Target == f.Target && f.Target != "" || facet.Lead && f.Target == "") &&
		(f.Source == "" || facet.Source == f.Source) &&
		(f.Status == "" || facet.Status == f.Status) &&
		(f.Type == "" || MatchType(f.Type, facet.Type))
}

// Matches reports whether the event passes the filter.
func (f Filter) Matches(event *Event) bool {
	return Query{Filter: f}.Range().Contains(event.ID) &&
		slices.ContainsFunc(event.Standings(), func(s Standing) bool { return f.Selects(s.Facet) })
}

// MatchType reports whether an event type fits a pattern in which * stands
// for any run of characters, dots too.
func MatchType(pattern, eventType string) bool {
	first, pattern, wild := strings.Cut(pattern, "*")
	rest, ok := strings.CutPrefix(eventType, first)
	if !ok || !wild {
		return ok && rest == ""
	}
	for {
		part, more, wild := strings.Cut(pattern, "*")
		if !wild {
			return strings.HasSuffix(rest, part)
		}
		if _, rest, ok = strings.Cut(rest, part); !ok {
			return false
		}
		pattern = more
	}
}

// Query asks for one page of events, newest first unless it says otherwise.
type Query struct {
	Filter
	OldestFirst bool
	// After is the last ID of the page before.
	After ID
	Limit int
}

// Range is the IDs strictly between Low and High.
type Range struct{ Low, High ID }

// Contains reports whether the ID is in the range.
func (r Range) Contains(id ID) bool { return r.Low.Compare(id) < 0 && id.Compare(r.High) < 0 }

// Range turns the query's times and cursor into bounds on IDs.
func (q Query) Range() Range {
	r := Range{Low: FirstID(q.Since), High: ID{0xff}}
	if !q.Until.IsZero() {
		r.High = FirstID(q.Until)
	}
	switch {
	case q.After.IsZero():
	case q.OldestFirst && q.After.Compare(r.Low) > 0:
		r.Low = q.After
	case !q.OldestFirst && q.After.Compare(r.High) < 0:
		r.High = q.After
	}
	return r
}

// Counts is how many deliveries have each facet.
type Counts map[Facet]int64

// Events is how many events pass the filter, time aside.
func (c Counts) Events(filter Filter) int64 {
	var total int64
	for facet, count := range c {
		if filter.Selects(facet) {
			total += count
		}
	}
	return total
}
