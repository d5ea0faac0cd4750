package postgres

import (
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/hookonce/hookonce/storage"
)

// edits is the net effect of many operations, which a few statements write.
type edits struct {
	// A nil event or payload is one to delete.
	events, payloads map[storage.ID][]byte
	seen             map[seenKey]storage.Seen
	departed         map[storage.ID]seenKey
	notes            map[noteKey][]byte
	facets           facetEdits
	queue            queueEdits
}

func newEdits() *edits {
	return &edits{
		events:   map[storage.ID][]byte{},
		payloads: map[storage.ID][]byte{},
		seen:     map[seenKey]storage.Seen{},
		departed: map[storage.ID]seenKey{},
		notes:    map[noteKey][]byte{},
		facets:   facetEdits{},
		queue:    newQueueEdits(),
	}
}

// putEvent takes the standings that the event had, and returns its record.
func (e *edits) putEvent(event *storage.Event, before []storage.Standing) []byte {
	record := encode(event)
	e.events[event.ID] = record
	e.move(event.ID, before, event.Standings())
	return record
}

func (e *edits) removeEvent(event *storage.Event, before []storage.Standing) {
	e.events[event.ID] = nil
	e.move(event.ID, before, nil)
	if !event.Identity.IsZero() {
		e.departed[event.ID] = seenKey{event.Identity, event.Source}
	}
}

func (e *edits) move(id storage.ID, before, after []storage.Standing) {
	for from, to := range storage.Moves(before, after) {
		e.facets.move(id, from.Facet, to.Facet)
		e.queue.move(id, from, to)
	}
}

func (e *edits) putPayload(id storage.ID, sealed storage.Sealed) {
	if sealed != nil {
		e.payloads[id] = sealed
	}
}

// write leaves the queue until last, to hold its latches as briefly as can be.
func (e *edits) write(b *pgx.Batch) {
	e.writeRecords(b)
	e.queue.write(b)
}

func (e *edits) writeRecords(b *pgx.Batch) {
	writeBlobs(b, "events", "record", e.events)
	writeBlobs(b, "payloads", "sealed", e.payloads)
	e.writeSeen(b)
	writeNotes(b, e.notes)
	e.facets.write(b)
}

// writeBlobs changes rows by upsert, which needs no plan that could go bad.
func writeBlobs(b *pgx.Batch, table, column string, blobs map[storage.ID][]byte) {
	var kept, deleted []uuid
	var values [][]byte
	for _, id := range slices.SortedFunc(maps.Keys(blobs), storage.ID.Compare) {
		if blobs[id] == nil {
			deleted = append(deleted, uuidOf(id))
		} else {
			kept, values = append(kept, uuidOf(id)), append(values, blobs[id])
		}
	}
	if len(kept) > 0 {
		b.Queue(`INSERT INTO `+table+` SELECT * FROM unnest($1::uuid[], $2::bytea[])
			ON CONFLICT (id) DO UPDATE SET `+column+` = excluded.`+column, kept, values)
	}
	if len(deleted) > 0 {
		b.Queue(`DELETE FROM `+table+` WHERE id = ANY($1)`, deleted)
	}
}

func (e *edits) writeSeen(b *pgx.Batch) {
	if len(e.seen) > 0 {
		seen := seenColumnsOf(e.seen)
		b.Queue(`
			INSERT INTO seen SELECT * FROM unnest($1::uuid[], $2::bytea[], $3::uuid[], $4::bytea[])
			ON CONFLICT (identity, source) DO UPDATE SET event = excluded.event, record = excluded.record`,
			seen.identities, seen.sources, seen.events, seen.records)
	}
	if len(e.departed) > 0 {
		var events, identities []uuid
		var sources [][]byte
		for id, key := range e.departed {
			events, identities = append(events, uuidOf(id)), append(identities, uuidOf(key.identity))
			sources = append(sources, []byte(key.source))
		}
		b.Queue(`INSERT INTO departed SELECT * FROM unnest($1::uuid[], $2::uuid[], $3::bytea[]) ON CONFLICT DO NOTHING`,
			events, identities, sources)
	}
}

// seenColumns is dedupe records as arrays for unnest, in the order of locking.
type seenColumns struct {
	identities, events []uuid
	sources, records   [][]byte
}

func seenColumnsOf(records map[seenKey]storage.Seen) (c seenColumns) {
	for _, key := range slices.SortedFunc(maps.Keys(records), seenKey.compare) {
		seen := records[key]
		c.identities, c.sources = append(c.identities, uuidOf(key.identity)), append(c.sources, []byte(key.source))
		c.events, c.records = append(c.events, uuidOf(seen.Event)), append(c.records, encode(&seen))
	}
	return c
}
