// Package storage defines what hookonce keeps, how it may change, and the
// Store that an engine provides. Engines hold keys or SQL and no policy: each
// rule lives here or in the caller, once.
package storage

import (
	"context"
	"errors"
	"iter"
	"time"
)

// Errors that callers match with errors.Is.
var (
	ErrNotFound    = errors.New("not found")
	ErrDamaged     = errors.New("stored data is damaged")
	ErrNotEmpty    = errors.New("the store is not empty")
	ErrOverloaded  = errors.New("too many writes are waiting")
	ErrDiskLow     = errors.New("the disk is nearly full")
	ErrUnavailable = errors.New("the store is unavailable")
)

// Store keeps events, their queues and their dedupe records. A write that
// returns nil is on disk. One that fails may or may not be, and is safe to
// repeat. All methods are safe for concurrent use, and what they return
// belongs to the caller.
type Store interface {
	// Accept stores an event with its payload, dedupe record and deliveries in
	// one commit, or counts it as a repeat. It fails rather than waits when
	// too many writes are queued. Each call needs an event ID of its own.
	Accept(ctx context.Context, arrival *Arrival) (Receipt, error)

	// Update applies each change atomically, in order, and keeps queues and
	// counts in step. A change to an event that is gone is skipped.
	Update(ctx context.Context, changes ...Change) error

	// Claim leases a target's due deliveries, earliest first. No delivery is
	// leased twice at once. Of those that share an order key, only the one
	// queued first can be leased, and only while no other of them is.
	Claim(ctx context.Context, claim Claim) (Claimed, error)

	// Wakeups signals when a Claim for the target may find something new.
	// Each target has one listener.
	Wakeups(target string) <-chan struct{}

	// Deferred lists up to limit events whose delivery to the target is queued
	// for later than the given time. It leaves out those that wait behind
	// another with their order key.
	Deferred(ctx context.Context, target string, after time.Time, limit int) ([]ID, error)

	// Event returns ErrNotFound for an unknown ID.
	Event(ctx context.Context, id ID) (*Event, error)

	// Find returns the dedupe records with an identity, ordered by source.
	Find(ctx context.Context, identity Identity) ([]Seen, error)

	// List returns fewer events than the query's limit only when no more match.
	List(ctx context.Context, query Query) ([]*Event, error)

	// Counts reads counters, not events. It leaves out those at zero.
	Counts(ctx context.Context) (Counts, error)

	// Payloads returns one entry for each ID, nil where there is none.
	Payloads(ctx context.Context, ids ...ID) ([]Sealed, error)

	// Forget deletes up to limit dedupe records whose event is gone and has an
	// ID from before the given time. It returns less than limit when done.
	Forget(ctx context.Context, before time.Time, limit int) (int, error)

	// Note returns nil for a note that does not exist.
	Note(ctx context.Context, kind, key string) ([]byte, error)

	// Notes returns all notes of a kind, ordered by key.
	Notes(ctx context.Context, kind string) ([]Note, error)

	// UpdateNotes applies each change atomically, in order.
	UpdateNotes(ctx context.Context, changes ...NoteChange) error

	// Export yields everything in the store, from one snapshot.
	Export(ctx context.Context) iter.Seq2[Item, error]

	// Import fills a new store with all of an export or none of it. It returns
	// ErrNotEmpty if the store has events or dedupe records. Imported notes
	// replace those of the same kind and key.
	Import(ctx context.Context, items iter.Seq2[Item, error]) error

	// Ready says why Accept would fail now, if it would.
	Ready(ctx context.Context) error

	// Close finishes the writes under way. Later calls return ErrUnavailable.
	Close() error
}

// Change is one atomic edit of an event.
type Change struct {
	Event ID

	// Apply edits the event and says what becomes of it. It may add deliveries
	// but not remove or reorder them. It runs on the store's writer, perhaps
	// more than once, so it must be quick and must not call the store. It may
	// be nil when the change only ends a lease.
	Apply func(*Event) Fate

	// Lease, if set, ends with this change. If another node has taken the
	// delivery over meanwhile, the change is skipped.
	Lease *Lease
}

// Fate is what becomes of an event after a Change.
type Fate int

// Expired and Erased both remove the event and keep its dedupe record. Erased
// also asks the engine to get the payloads off the disk promptly.
const (
	Unchanged Fate = iota
	Changed
	Expired
	Erased
)

// Claim asks for work for one target.
type Claim struct {
	Target string
	// Sources limits the claim, so that orphaned deliveries stay queued.
	Sources []string
	// DueBy is the present, or later to reach deliveries that are not yet due.
	DueBy time.Time
	Limit int
	// Hold is how long the leases must last. An engine whose leases die with
	// the process ignores it.
	Hold time.Duration
}

// Claimed is the answer to a Claim.
type Claimed struct {
	Leases []*Lease
	// Next is when to claim again if no wakeup comes first, or zero for never.
	// It means something only when fewer leases came than were asked for.
	Next time.Time
}

// InlinePayload is the size up to which a Lease brings its payload along.
const InlinePayload = 64 << 10

// Lease is the right to attempt one delivery. It ends with a Change that
// names it.
type Lease struct {
	// Event is as it was when claimed. Holders must not edit it, but for Trim.
	Event  *Event
	Target string
	// Payload is nil if it is over InlinePayload bytes, or missing. Holders
	// must not edit its bytes.
	Payload Sealed
	// Token is the engine's own, for fencing.
	Token int64
}

// Delivery returns the leased delivery as it was when claimed.
func (l *Lease) Delivery() *Delivery { return l.Event.Delivery(l.Target) }

// Trim drops the event's other deliveries, so that the memory in leases grows
// with the number of targets and not with its square.
func (l *Lease) Trim() {
	if len(l.Event.Deliveries) > 1 {
		l.Event.Deliveries = []Delivery{*l.Delivery()}
	}
}
