package badger

import (
	"maps"
	"slices"

	"github.com/hookonce/hookonce/storage"
)

const mostPendingKnown = 16 << 10

// pendingIndex mirrors the index of pending deliveries while they are few. On
// disk, those few lie among the tombstones of all that were recently delivered.
// Once a backlog outgrows it, it knows nothing until the backlog is gone.
type pendingIndex struct {
	total int64
	// ids is nil while it knows nothing.
	ids map[storage.Facet]map[storage.ID]struct{}
}

// pendingMove is a delivery joining (+1) or leaving (-1) a pending facet.
type pendingMove struct {
	facet storage.Facet
	id    storage.ID
	by    int64
}

func loadPendingIndex(v *view, counts storage.Counts) (index pendingIndex) {
	var total int64
	pending := maps.Clone(counts)
	maps.DeleteFunc(pending, func(facet storage.Facet, _ int64) bool { return facet.Status != storage.Pending })
	for _, count := range pending {
		total += count
	}
	if total > mostPendingKnown {
		return pendingIndex{total: total}
	}
	for facet := range pending {
		for key := range v.scan(indexPrefix(facet)...) {
			index.apply(pendingMove{facet, trailingID(key), +1})
		}
	}
	return index
}

func (p *pendingIndex) apply(move pendingMove) {
	if p.total == 0 && p.ids == nil {
		p.ids = map[storage.Facet]map[storage.ID]struct{}{}
	}
	switch p.total += move.by; {
	case p.ids == nil || p.total > mostPendingKnown:
		p.ids = nil
	case move.by > 0 && p.ids[move.facet] == nil:
		p.ids[move.facet] = map[storage.ID]struct{}{move.id: {}}
	case move.by > 0:
		p.ids[move.facet][move.id] = struct{}{}
	case len(p.ids[move.facet]) == 1:
		delete(p.ids, move.facet)
	default:
		delete(p.ids[move.facet], move.id)
	}
}

// of returns a facet's IDs in no order, or nil if it does not know them.
func (p *pendingIndex) of(facet storage.Facet) []storage.ID {
	return slices.Collect(maps.Keys(p.ids[facet]))
}
