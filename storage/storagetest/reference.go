package storagetest

import (
	"maps"
	"slices"
	"time"

	"github.com/hookonce/hookonce/storage"
)

// reference is the contract of a store, stated as plainly as it can be.
type reference struct {
	events   map[storage.ID]*storage.Event
	payloads map[storage.ID]storage.Sealed
	seen     map[seenKey]*storage.Seen
	// pending holds every pending delivery, in the order queued.
	pending []storage.Place
	leases  []*storage.Lease
}

type seenKey struct {
	source   string
	identity storage.Identity
}

func clone(event *storage.Event) *storage.Event {
	cloned := *event
	cloned.Copies = slices.Clone(event.Copies)
	cloned.Deliveries = slices.Clone(event.Deliveries)
	for i := range cloned.Deliveries {
		cloned.Deliveries[i].Attempts = slices.Clone(cloned.Deliveries[i].Attempts)
	}
	return &cloned
}

func (r *reference) accept(arrival *storage.Arrival) storage.Receipt {
	event := arrival.Event
	key := seenKey{event.Source, event.Identity}
	receipt := arrival.Judge(r.seen[key])
	r.payloads[event.ID] = arrival.Payload
	if receipt.Repeat {
		r.update(storage.Change{Event: receipt.Event, Apply: func(first *storage.Event) storage.Fate { return arrival.CountOn(first, receipt) }})
		return receipt
	}
	if !event.Identity.IsZero() {
		r.seen[key] = new(arrival.Seen())
	}
	r.events[event.ID] = clone(event)
	r.requeue(event.ID, &storage.Event{})
	return receipt
}

func (r *reference) update(change storage.Change) {
	r.leases = slices.DeleteFunc(r.leases, func(lease *storage.Lease) bool { return lease == change.Lease })
	event := r.events[change.Event]
	if event == nil || change.Apply == nil {
		return
	}
	before := clone(event)
	if fate := change.Apply(event); fate == storage.Expired || fate == storage.Erased {
		delete(r.events, change.Event)
	}
	r.requeue(change.Event, before)
}

// requeue drops an event's deliveries that ended or began a new round, and
// puts those that began one at the back.
func (r *reference) requeue(id storage.ID, before *storage.Event) {
	for _, target := range []string{billing, mail} {
		place := storage.Place{Event: id, Target: target}
		was, wasPending := before.Queued(target)
		is, isPending := r.events[id].Queued(target)
		if wasPending && isPending && was.Round == is.Round {
			continue
		}
		r.pending = slices.DeleteFunc(r.pending, func(other storage.Place) bool { return other == place })
		if isPending {
			r.pending = append(r.pending, place)
		}
	}
}

func (r *reference) forget(before time.Time) {
	maps.DeleteFunc(r.seen, func(_ seenKey, seen *storage.Seen) bool {
		return r.events[seen.Event] == nil && seen.Event.Time().Before(before)
	})
}

// heads are the events whose pending delivery to a target waits behind no other.
func (r *reference) heads(target string) []*storage.Event {
	var heads []*storage.Event
	taken := map[string]bool{}
	for _, place := range r.pending {
		if place.Target == target {
			event := r.events[place.Event]
			if key := event.Delivery(target).OrderKey; key == "" || !taken[key] {
				heads, taken[key] = append(heads, event), true
			}
		}
	}
	return heads
}

// held reports whether a lease is out on a delivery or on its order key.
func (r *reference) held(event *storage.Event, target string) bool {
	key := event.Delivery(target).OrderKey
	return slices.ContainsFunc(r.leases, func(lease *storage.Lease) bool {
		return lease.Target == target && (lease.Event.ID == event.ID || key != "" && lease.Delivery().OrderKey == key)
	})
}

// claimable are the events that a claim could lease if it had no limit and
// they were due, earliest first.
func (r *reference) claimable(claim storage.Claim) []*storage.Event {
	events := slices.DeleteFunc(r.heads(claim.Target), func(event *storage.Event) bool {
		return r.held(event, claim.Target) || !slices.Contains(claim.Sources, event.Source)
	})
	slices.SortFunc(events, func(a, b *storage.Event) int {
		return a.Delivery(claim.Target).Due.Compare(b.Delivery(claim.Target).Due)
	})
	return events
}

func (r *reference) oldestFirst() []*storage.Event {
	return slices.SortedFunc(maps.Values(r.events), func(a, b *storage.Event) int { return a.ID.Compare(b.ID) })
}

// items is what an export holds.
func (r *reference) items() []storage.Item {
	var items []storage.Item
	for _, event := range r.events {
		items = append(items, storage.Item{Event: event})
		for _, id := range event.PayloadIDs() {
			items = append(items, storage.Item{Payload: &storage.KeptPayload{ID: id, Sealed: r.payloads[id]}})
		}
	}
	for _, seen := range r.seen {
		items = append(items, storage.Item{Seen: seen})
	}
	for _, place := range r.pending {
		if r.events[place.Event].Delivery(place.Target).OrderKey != "" {
			items = append(items, storage.Item{Place: &place})
		}
	}
	return items
}
