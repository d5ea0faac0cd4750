package control

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/hookonce/hookonce/relay"
	"github.com/hookonce/hookonce/storage"
)

const (
	// searchTime is how long one page of a text search may take.
	searchTime  = 600 * time.Millisecond
	searchBatch = 256
	// searchBytes bounds the bodies that a search holds at once.
	searchBytes = 8 << 20
	// While events arrive at busyRate a second or more, a search rests for
	// searchRest times as long as it works.
	busyRate   = 1000
	searchRest = 7
)

func (c *Control) search(ctx context.Context, query storage.Query, text string) (Page, error) {
	// An ID whose event is gone still names it: erasing "evt_1" twice must spare "evt_10".
	if named, gone, err := c.lookUp(ctx, text, storage.Filter{}); err != nil || gone || len(named) > 0 {
		named = slices.DeleteFunc(named, func(e *storage.Event) bool { return !query.Matches(e) || !query.Range().Contains(e.ID) })
		slices.SortFunc(named, func(a, b *storage.Event) int { return b.ID.Compare(a.ID) })
		return Page{Events: named}, err
	}

	var page Page
	limit, needle, start := query.Limit, bytes.ToLower([]byte(text)), time.Now()
	busy, err := c.intakeIsBusy(ctx)
	if err != nil {
		return Page{}, err
	}
	query.Limit = searchBatch
	resumed := time.Now()
	for events, err := range storage.Pages(ctx, c.store, query) {
		if err != nil {
			return Page{}, err
		}
		for len(events) > 0 {
			run := leadingRun(events)
			payloads, err := c.store.Payloads(ctx, run...)
			if err != nil {
				return Page{}, err
			}
			for i, event := range events[:len(run)] {
				if mentions(event, payloads[i], needle) {
					page.Events = append(page.Events, event)
				}
				if len(page.Events) == limit || time.Since(start) > searchTime {
					page.Next = event.ID
					return page, nil
				}
			}
			events = events[len(run):]
			if busy {
				time.Sleep(min(searchRest*time.Since(resumed), searchTime-time.Since(start)))
				resumed = time.Now()
			}
		}
	}
	return page, nil
}

func (c *Control) intakeIsBusy(ctx context.Context) (bool, error) {
	const sample = 100
	since := time.Now().Add(-sample * time.Second / busyRate)
	newest, err := c.store.List(ctx, storage.Query{Filter: storage.Filter{Since: since}, Limit: sample})
	return len(newest) == sample, err
}

// leadingRun names as many of the events as fit in memory together.
func leadingRun(events []*storage.Event) (ids []storage.ID) {
	size := 0
	for _, event := range events {
		ids = append(ids, event.ID)
		if size += event.Size; size >= searchBytes {
			break
		}
	}
	return ids
}

func mentions(event *storage.Event, sealed storage.Sealed, needle []byte) bool {
	if bytes.Contains(bytes.ToLower([]byte(event.ID.String()+" "+event.ProviderID)), needle) {
		return true
	}
	payload, err := sealed.Open()
	return err == nil && bytes.Contains(bytes.ToLower(relay.Stored(payload).Text()), needle)
}
