package storage

import (
	"crypto/sha256"
	"time"
)

// Identity is what makes two requests to one source the same event. It is a
// digest, so that an ID of any length makes a short key.
type Identity [16]byte

// IdentityOfID is the identity of an event that has a provider's ID.
func IdentityOfID(providerID string) Identity { return Identity(digest("id", providerID)) }

// IdentityOfDigest is the identity of an event known only by its content.
func IdentityOfDigest(content string) Identity { return Identity(digest("content", content)) }

// IsZero reports whether the identity is unset.
func (i Identity) IsZero() bool { return i == Identity{} }

func digest(kind, text string) [16]byte {
	sum := sha256.Sum256([]byte(kind + "\x00" + text))
	return [16]byte(sum[:])
}

// Seen is a dedupe record. It outlives its event.
type Seen struct {
	Source   string   `msg:"s"`
	Identity Identity `msg:"h"`
	Event    ID       `msg:"i"`
	// BodySum tells a repeat with another body from an exact one.
	BodySum uint64 `msg:"b"`
	// Until ends an identity that is not for good.
	Until time.Time `msg:"u,omitempty"`
}

// Arrival is a verified request, ready to be stored if it proves to be new.
type Arrival struct {
	// The store changes neither Event nor Payload, but may keep Payload.
	Event   *Event
	Payload Sealed
	BodySum uint64
	// Window is how long the event's identity lasts, or zero for good.
	Window time.Duration
	// Strict means that a repeat with another body is refused, not counted.
	Strict bool
}

// Receipt says what became of an Arrival.
type Receipt struct {
	// Event is the ID of the first copy.
	Event   ID
	Repeat  bool
	Differs bool
}

// Seen is the dedupe record to store with a new event that has an identity.
// It replaces one that has lapsed.
func (a *Arrival) Seen() Seen {
	seen := Seen{Source: a.Event.Source, Identity: a.Event.Identity, Event: a.Event.ID, BodySum: a.BodySum}
	if a.Window > 0 {
		seen.Until = a.Event.ReceivedAt.Add(a.Window)
	}
	return seen
}

// Judge compares the arrival with the record under its identity, if any.
func (a *Arrival) Judge(seen *Seen) Receipt {
	if seen == nil || !a.within(seen) {
		return Receipt{Event: a.Event.ID}
	}
	return Receipt{Event: seen.Event, Repeat: true, Differs: seen.BodySum != a.BodySum}
}

// within looks both ways, since a refused request may be admitted long after
// it arrived.
func (a *Arrival) within(seen *Seen) bool {
	at := a.Event.ReceivedAt
	return seen.Until.IsZero() || at.Before(seen.Until) && (a.Window == 0 || at.After(seen.Event.Time().Add(-a.Window)))
}

// CountOn notes a repeat on the first copy's event. If that adds the arrival's
// ID to the event's PayloadIDs, the engine stores the arrival's payload.
func (a *Arrival) CountOn(first *Event, receipt Receipt) Fate {
	if receipt.Differs && a.Strict {
		return Unchanged
	}
	first.Duplicates++
	if receipt.Differs {
		first.Differing++
		first.Copies = append(first.Copies, Copy{ID: a.Event.ID, Size: a.Event.Size})
		first.Copies = first.Copies[max(0, len(first.Copies)-keptCopies):]
	}
	return Changed
}
