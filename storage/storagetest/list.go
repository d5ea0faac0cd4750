package storagetest

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/storage"
)

// addVaried stores events with every mix of source, type and statuses, and
// returns them oldest first.
func (f *fixture) addVaried() []*storage.Event {
	f.t.Helper()
	var arrivals []*storage.Arrival
	var events []*storage.Event
	statuses := storage.Statuses()
	for i := range 2 * 3 * 5 * 5 {
		arrival := NewArrival([]string{stripe, github}[i%2], fmt.Sprint("evt_", i), at(i))
		event := arrival.Event
		event.Type = []string{"invoice.paid", "invoice.sent", "charge.paid"}[i%3]
		for j, status := range []storage.Status{statuses[i%5], statuses[i/30]} {
			if status != storage.Unrouted {
				target := []string{billing, mail}[j]
				replayTo(target, i, "")(event)
				if status != storage.Pending {
					event.Delivery(target).Finish(status)
				}
			}
		}
		arrivals, events = append(arrivals, arrival), append(events, event)
	}
	f.addMany(len(arrivals), func(i int) *storage.Arrival { return arrivals[i] })
	return events
}

// selected answers a query from events that are sorted oldest first.
func selected(events []*storage.Event, query storage.Query) []*storage.Event {
	var page []*storage.Event
	for _, event := range events {
		if query.Matches(event) && query.Range().Contains(event.ID) {
			page = append(page, event)
		}
	}
	if !query.OldestFirst {
		slices.Reverse(page)
	}
	return page[:min(len(page), query.Limit)]
}

// pagesThrough requires that paging finds what the filter matches, both ways.
func (f *fixture) pagesThrough(events []*storage.Event, filter storage.Filter, size int) {
	f.t.Helper()
	for _, oldestFirst := range []bool{false, true} {
		query := storage.Query{Filter: filter, OldestFirst: oldestFirst, Limit: plenty}
		want := selected(events, query)
		var got []*storage.Event
		query.Limit = size
		for page, err := range storage.Pages(f.ctx, f, query) {
			require.NoError(f.t, err)
			got = append(got, page...)
			require.LessOrEqual(f.t, len(page), size)
			require.LessOrEqual(f.t, len(got), len(want), "%+v", query)
		}
		f.sameIDs(idsOf(want), idsOf(got), "%+v", query)
	}
}

func testList(s suite) {
	s.run("an empty store lists nothing", func(t *testing.T, f *fixture) {
		f.lists(storage.Query{Limit: plenty})
		_, err := f.Event(f.ctx, storage.NewID(at(1)))
		require.ErrorIs(t, err, storage.ErrNotFound)
	})

	s.run("every mix of filters pages in both directions", func(_ *testing.T, f *fixture) {
		events := f.addVaried()
		for _, source := range []string{"", github, "strip"} {
			for _, pattern := range []string{"", "invoice.sent", "invoice.*", "*.paid", "invoice"} {
				for _, target := range []string{"", billing, mail} {
					for _, status := range append(storage.Statuses(), "") {
						f.pagesThrough(events, storage.Filter{Source: source, Type: pattern, Target: target, Status: status}, 11)
					}
				}
			}
		}
	})

	s.run("status is the event's unless a target is named", func(_ *testing.T, f *fixture) {
		id := f.add(NewArrival(stripe, "", at(1), mail, billing))
		with := func(target string, status storage.Status) storage.Query {
			return storage.Query{Filter: storage.Filter{Target: target, Status: status}, Limit: plenty}
		}
		f.lists(with("", storage.Pending), id)
		f.edit(id, finish(storage.Dead))
		f.lists(with("", storage.Dead), id)
		f.lists(with("", storage.Pending))
		f.lists(with(mail, storage.Pending), id)
		f.lists(with(mail, storage.Dead))
		f.lists(with(billing, storage.Pending))
	})

	s.run("since is inclusive and until exclusive", func(_ *testing.T, f *fixture) {
		events := f.addVaried()
		f.lists(storage.Query{Filter: storage.Filter{Since: at(10), Until: at(12)}, Limit: plenty}, events[11].ID, events[10].ID)
		for _, filter := range []storage.Filter{{}, {Target: mail}, {Source: stripe, Status: storage.Dead}} {
			for _, span := range [][2]int{{20, 100}, {-5, 7}, {140, horizon}, {50, 50}, {60, 40}} {
				filter.Since, filter.Until = at(span[0]), at(span[1])
				f.pagesThrough(events, filter, 9)
			}
		}
	})

	s.run("a cursor outlives its event", func(_ *testing.T, f *fixture) {
		first, second, third := f.line()
		f.edit(second, erase)
		f.lists(storage.Query{After: second, Limit: plenty}, first)
		f.lists(storage.Query{After: second, OldestFirst: true, Limit: plenty}, third)
	})

	s.run("hundreds of types merge in order", func(_ *testing.T, f *fixture) {
		var events []*storage.Event
		f.addMany(1200, func(i int) *storage.Arrival {
			arrival := queued(i/3, "")
			arrival.Event.Type = fmt.Sprint("type.", i*7%600)
			events = append(events, arrival.Event)
			return arrival
		})
		slices.SortFunc(events, func(a, b *storage.Event) int { return a.ID.Compare(b.ID) })
		for _, filter := range []storage.Filter{{}, {Status: storage.Pending}, {Type: "*1*"}, {Type: "type.59"}, {Target: billing, Type: "*"}} {
			f.pagesThrough(events, filter, 170)
		}
	})
}
