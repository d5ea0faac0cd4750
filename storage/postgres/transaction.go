package postgres

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/hookonce/hookonce/storage"
)

// transaction applies operations to the rows that it has locked, and gathers
// the edits that result.
type transaction struct {
	// seen lacks the identities that are new. Their first arrival's record is
	// in the table already, since inserting it is how they are locked.
	seen     map[seenKey]*storage.Seen
	inserted map[seenKey]bool
	// events stay encoded, so that an edit that is not kept leaves no trace.
	events map[storage.ID][]byte
	// leases are the tokens that nobody has taken over.
	leases map[int64]bool

	edits  *edits
	erased bool
}

type seenKey struct {
	identity storage.Identity
	source   string
}

// compare is the order in which dedupe records are locked.
func (k seenKey) compare(other seenKey) int {
	return cmp.Or(bytes.Compare(k.identity[:], other.identity[:]), cmp.Compare(k.source, other.source))
}

func newTransaction() *transaction {
	return &transaction{
		seen:     map[seenKey]*storage.Seen{},
		inserted: map[seenKey]bool{},
		events:   map[storage.ID][]byte{},
		leases:   map[int64]bool{},
		edits:    newEdits(),
	}
}

// lock queues the statements that lock and read what the operations need.
func (t *transaction) lock(b *pgx.Batch, ops []*operation) {
	firsts := map[seenKey]storage.Seen{}
	leases := map[string][]*storage.Lease{}
	events := []uuid{}
	for _, op := range ops {
		switch {
		case op.arrival == nil:
			events = append(events, uuidOf(op.change.Event))
			if lease := op.change.Lease; lease != nil {
				leases[lease.Target] = append(leases[lease.Target], lease)
			}
		case op.arrival.Event.Identity.IsZero():
			events = append(events, uuidOf(op.arrival.Event.ID))
		default:
			key := seenKey{op.arrival.Event.Identity, op.arrival.Event.Source}
			if _, found := firsts[key]; !found {
				firsts[key] = op.arrival.Seen()
			}
		}
	}
	t.lockRecords(b, seenColumnsOf(firsts), events)
	for _, target := range slices.Sorted(maps.Keys(leases)) {
		t.endLeases(b, target, leases[target])
	}
}

// lockRecords locks the identities, and then the events along with the first
// copies of those identities.
func (t *transaction) lockRecords(b *pgx.Batch, firsts seenColumns, events []uuid) {
	var id uuid
	var source, record []byte
	if len(firsts.identities) > 0 {
		// A row's xmax is zero only if this statement inserted it.
		eachRow(b.Queue(`
			INSERT INTO seen SELECT * FROM unnest($1::uuid[], $2::bytea[], $3::uuid[], $4::bytea[])
			ON CONFLICT (identity, source) DO UPDATE SET event = seen.event
			RETURNING identity, source, CASE WHEN xmax <> 0 THEN record END`,
			firsts.identities, firsts.sources, firsts.events, firsts.records,
		), []any{&id, &source, &record}, func() error {
			key := seenKey{id.Bytes, string(source)}
			if record == nil {
				t.inserted[key] = true
			} else {
				// In doubt deliver twice: a damaged record counts as none.
				t.seen[key], _ = decode[storage.Seen](record)
			}
			return nil
		})
	}
	eachRow(b.Queue(`
		SELECT id, record FROM events
		WHERE id = ANY($1::uuid[] || ARRAY(
			SELECT (SELECT event FROM seen WHERE identity = copy.identity AND source = copy.source)
			FROM unnest($2::uuid[], $3::bytea[]) copy (identity, source)))
		ORDER BY id FOR UPDATE`,
		events, firsts.identities, firsts.sources,
	), []any{&id, &record}, func() error {
		t.events[id.Bytes] = record
		return nil
	})
}

// endLeases is the fence: a lease that was taken over has another token.
func (t *transaction) endLeases(b *pgx.Batch, target string, leases []*storage.Lease) {
	events, tokens := make([]uuid, len(leases)), make([]int64, len(leases))
	for i, lease := range leases {
		events[i], tokens[i] = uuidOf(lease.Event.ID), lease.Token
	}
	var token int64
	eachRow(b.Queue(`DELETE FROM leases WHERE target = $1 AND event = ANY($2) AND token = ANY($3) RETURNING token`,
		[]byte(target), events, tokens,
	), []any{&token}, func() error {
		t.leases[token] = true
		t.edits.queue.stir(target)
		return nil
	})
}

func (t *transaction) accept(arrival *storage.Arrival) (storage.Receipt, error) {
	event := arrival.Event
	key := seenKey{event.Identity, event.Source}
	receipt := arrival.Judge(t.seen[key])
	if receipt.Repeat {
		return receipt, t.edit(receipt.Event, func(first *storage.Event) storage.Fate {
			fate := arrival.CountOn(first, receipt)
			if fate == storage.Changed && receipt.Differs && slices.Contains(first.PayloadIDs(), event.ID) {
				t.edits.putPayload(event.ID, arrival.Payload)
			}
			return fate
		})
	}

	if !event.Identity.IsZero() {
		seen := arrival.Seen()
		t.seen[key] = &seen
		if !t.inserted[key] {
			t.edits.seen[key] = seen
		}
		delete(t.inserted, key)
	}
	if t.events[event.ID] == nil { // else this call is a repeat of one that seemed to fail
		t.events[event.ID] = t.edits.putEvent(event, nil)
		t.edits.putPayload(event.ID, arrival.Payload)
	}
	return receipt, nil
}

func (t *transaction) change(change storage.Change) error {
	if lease := change.Lease; lease != nil {
		if !t.leases[lease.Token] {
			return nil
		}
		delete(t.leases, lease.Token)
	}
	if change.Apply == nil {
		return nil
	}
	return t.edit(change.Event, change.Apply)
}

func (t *transaction) edit(id storage.ID, apply func(*storage.Event) storage.Fate) error {
	if t.events[id] == nil {
		return nil
	}
	event, err := decode[storage.Event](t.events[id])
	if err != nil {
		return err
	}
	standings, payloads := event.Standings(), event.PayloadIDs()
	var kept []storage.ID
	switch fate := apply(event); fate {
	case storage.Unchanged:
		return nil
	case storage.Changed:
		t.events[id], kept = t.edits.putEvent(event, standings), event.PayloadIDs()
	case storage.Expired, storage.Erased:
		delete(t.events, id)
		t.edits.removeEvent(event, standings)
		t.erased = t.erased || fate == storage.Erased
	}
	for _, payload := range payloads {
		if !slices.Contains(kept, payload) {
			t.edits.payloads[payload] = nil
		}
	}
	return nil
}
