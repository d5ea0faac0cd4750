package badger

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/dgraph-io/badger/v4"

	"github.com/hookonce/hookonce/storage"
)

// mostMergedFacets is where seeking each facet's index costs more than
// reading the events in turn.
const mostMergedFacets = 4096

type facetCount struct {
	facet storage.Facet
	count int64
	// known is all of the facet's IDs, if memory has them.
	known []storage.ID
}

// List implements storage.Store.
func (s *Store) List(_ context.Context, query storage.Query) (events []*storage.Event, err error) {
	var selected []facetCount
	var leftOut int64
	plan := func(l *ledger) {
		for facet, count := range l.counts {
			if facet.Lead {
				leftOut += count
			}
			if query.Selects(facet) {
				selected = append(selected, facetCount{facet, count, l.pending.of(facet)})
				leftOut -= count
			}
		}
	}
	err = s.readWith(plan, func(v *view) {
		w := v.newWalker(query.OldestFirst)
		defer w.close()
		candidates := w.ids([]byte{kindEvent}, query.Range())
		if leftOut > 0 && len(selected) <= mostMergedFacets || len(selected) == 0 {
			candidates = slices.Values(w.merge(selected, query))
		}
		for id := range candidates {
			if len(events) >= query.Limit {
				return
			}
			if event := v.event(id); event != nil && query.Matches(event) {
				events = append(events, event)
			}
		}
	})
	return events, err
}

// walker reads ranges of keys that end in an ID. It looks at tombstones
// itself, because Badger would skip them far past the end of a range.
type walker struct {
	iterator    *badger.Iterator
	oldestFirst bool
}

func (v *view) newWalker(oldestFirst bool) walker {
	return walker{v.txn.NewIterator(badger.IteratorOptions{AllVersions: true, Reverse: !oldestFirst}), oldestFirst}
}

func (w walker) close() { w.iterator.Close() }

// merge returns the first page of IDs across several facets. Once the page is
// full, each further facet is read only as far as the page reaches.
func (w walker) merge(facets []facetCount, query storage.Query) []storage.ID {
	slices.SortFunc(facets, func(a, b facetCount) int { return cmp.Compare(b.count, a.count) })
	bounds := query.Range()
	order, far := storage.ID.Compare, &bounds.High
	if !w.oldestFirst {
		order, far = func(a, b storage.ID) int { return b.Compare(a) }, &bounds.Low
	}
	var page []storage.ID
	for _, f := range facets {
		page = append(page, w.leading(f, bounds, query.Limit)...)
		if len(page) > 0 && len(page) >= query.Limit {
			slices.SortFunc(page, order)
			page = page[:max(query.Limit, 1)]
			*far = page[len(page)-1]
		}
	}
	slices.SortFunc(page, order)
	return page
}

// leading returns at least the first so many of a facet's IDs within bounds.
func (w walker) leading(f facetCount, bounds storage.Range, limit int) (ids []storage.ID) {
	if f.known != nil {
		return slices.DeleteFunc(f.known, func(id storage.ID) bool { return !bounds.Contains(id) })
	}
	for id := range w.ids(indexPrefix(f.facet), bounds) {
		if ids = append(ids, id); int64(len(ids)) >= min(f.count, int64(limit)) {
			break
		}
	}
	return ids
}

// ids yields the IDs of the live keys under a prefix and within bounds.
func (w walker) ids(prefix []byte, bounds storage.Range) iter.Seq[storage.ID] {
	start := bounds.High
	if w.oldestFirst {
		start = bounds.Low
	}
	return func(yield func(storage.ID) bool) {
		it := w.iterator
		for it.Seek(withID(prefix, start)); it.ValidForPrefix(prefix); {
			id := trailingID(it.Item().Key())
			if id != start && !bounds.Contains(id) {
				return
			}
			var newest uint64
			var live bool
			for ; it.ValidForPrefix(prefix) && trailingID(it.Item().Key()) == id; it.Next() {
				if item := it.Item(); item.Version() > newest {
					newest, live = item.Version(), !item.IsDeletedOrExpired()
				}
			}
			if live && id != start && !yield(id) {
				return
			}
		}
	}
}
