package control

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/hookonce/hookonce/storage"
)

// Find returns the event with an ID of either kind. The source may be empty
// unless several have a provider's ID in common.
func (c *Control) Find(ctx context.Context, id, source string) (*storage.Event, error) {
	id = strings.TrimSpace(id)
	events, gone, err := c.lookUp(ctx, id, storage.Filter{Source: source})
	switch {
	case err != nil:
		return nil, err
	case len(events) == 1:
		return events[0], nil
	case len(events) > 1:
		var choices []string
		for _, event := range events {
			choices = append(choices, event.Source+" ("+event.ID.String()+")")
		}
		return nil, mistake(Conflict, "%q is in several sources: %s; name the source, or use hookonce's ID", id, strings.Join(choices, ", "))
	case gone:
		return nil, mistake(NotFound, "the event %q was received, but has since expired or been erased", id)
	}
	return nil, mistake(NotFound, "no event has the ID %q", id)
}

// lookUp also reports whether only a dedupe record is left of some event.
func (c *Control) lookUp(ctx context.Context, id string, filter storage.Filter) (events []*storage.Event, gone bool, err error) {
	records, err := c.store.Find(ctx, storage.IdentityOfID(id))
	if err != nil {
		return nil, false, err
	}
	var ids []storage.ID
	for _, record := range records {
		ids = append(ids, record.Event)
	}
	own, notOurs := storage.ParseID(id)
	if notOurs == nil {
		ids = slices.Insert(ids, 0, own)
	}
	for _, candidate := range ids {
		event, err := c.store.Event(ctx, candidate)
		switch {
		case errors.Is(err, storage.ErrNotFound):
			gone = gone || candidate != own
		case err != nil:
			return nil, false, err
		case !filter.Matches(event):
		case candidate == own:
			return []*storage.Event{event}, false, nil
		default:
			events = append(events, event)
		}
	}
	return events, gone, nil
}

// Selection is a filter and, perhaps, text to look for.
type Selection struct {
	storage.Filter
	// Text is an ID of either kind. If no event has had that ID, it is looked
	// for in IDs and bodies, in any letter case.
	Text string `json:"q,omitempty"`
}

func (s Selection) check() error {
	if s.Status != "" && !slices.Contains(storage.Statuses(), s.Status) {
		return mistake(Invalid, "%q is not a status; use pending, delivered, dead, discarded or unrouted", s.Status)
	}
	return nil
}

// upTo leaves out the events that arrive after the given millisecond.
func (s Selection) upTo(last time.Time) Selection {
	if end := last.Add(time.Millisecond); s.Until.IsZero() || s.Until.After(end) {
		s.Until = end
	}
	return s
}

// Page is part of a list of events.
type Page struct {
	Events []*storage.Event
	// Next is where the next page starts, or zero if there is none. A text
	// search that runs out of time has a Next even with few events or none,
	// and its time says how far the search got.
	Next storage.ID
}

// List returns a page of events, newest first, from after a cursor that is
// zero or an earlier page's Next.
func (c *Control) List(ctx context.Context, selection Selection, after storage.ID, limit int) (Page, error) {
	if err := selection.check(); err != nil {
		return Page{}, err
	}
	if limit < 1 {
		return Page{}, mistake(Invalid, "the limit must be at least 1")
	}
	return c.page(ctx, storage.Query{Filter: selection.Filter, After: after, Limit: limit}, selection.Text)
}

func (c *Control) page(ctx context.Context, query storage.Query, text string) (Page, error) {
	if text = strings.TrimSpace(text); text != "" {
		return c.search(ctx, query, text)
	}
	limit := query.Limit
	query.Limit++
	events, err := c.store.List(ctx, query)
	if len(events) > limit {
		return Page{Events: events[:limit], Next: events[limit-1].ID}, err
	}
	return Page{Events: events}, err
}
