package storagetest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/storage"
)

const modelSeeds, modelSteps = 4, 600

func testModel(s suite) {
	for seed := range uint64(modelSeeds) {
		s.run(fmt.Sprint("random calls agree with the reference, seed ", seed), func(t *testing.T, f *fixture) {
			w := &walk{f: f, random: rand.New(rand.NewPCG(seed, 0)), dues: map[int]bool{}, reference: reference{
				events:   map[storage.ID]*storage.Event{},
				payloads: map[storage.ID]storage.Sealed{},
				seen:     map[seenKey]*storage.Seen{},
			}}
			step := 0
			defer func() {
				if t.Failed() {
					t.Logf("failed at step %d", step)
				}
			}()
			for ; step < modelSteps; step++ {
				w.step()
			}
			w.compareAll()
		})
	}
}

// walk makes the same random calls on a store and on the reference.
type walk struct {
	f         *fixture
	reference reference
	random    *rand.Rand
	now       int
	// ids has every ID that was offered, stored or not.
	ids  []storage.ID
	dues map[int]bool
}

func pick[T any](w *walk, choices ...T) T { return choices[w.random.IntN(len(choices))] }

func (w *walk) step() {
	w.now += 10
	switch roll := w.random.IntN(200); {
	case roll < 60 || len(w.ids) == 0:
		w.accept()
	case roll < 100:
		w.claim()
	case roll < 160:
		w.update()
	case roll < 165:
		w.forget()
	case roll < 185:
		w.compareList()
	case roll < 197:
		w.compareAll()
	case roll < 199:
		w.f.reopen()
		w.reference.leases = nil
	default:
		restored := w.f.restored()
		w.f.close()
		w.f, w.reference.leases = restored, nil
	}
}

// due returns a time near the present that no other delivery has had.
func (w *walk) due() int {
	due := w.now - 300 + w.random.IntN(600)
	for w.dues[due] {
		due++
	}
	w.dues[due] = true
	return due
}

func (w *walk) orderKey() string { return pick(w, "", "", "a", "a", "b", "c") }

func (w *walk) accept() {
	providerID := pick(w, "", fmt.Sprint("rare", w.random.IntN(100)), fmt.Sprint("common", w.random.IntN(4)))
	arrival := WithBody(NewArrival(pick(w, stripe, github), providerID, at(w.now)), pick(w, []byte("a"), []byte("b")))
	arrival.Event.Type = pick(w, "", "invoice.paid", "invoice.sent", "charge.paid")
	arrival.Window = pick(w, 0, time.Second, time.Second)
	arrival.Strict = w.random.IntN(5) == 0
	for _, target := range pick(w, nil, []string{billing}, []string{billing, mail}, []string{mail, billing}) {
		replayTo(target, w.due(), w.orderKey())(arrival.Event)
	}
	w.ids = append(w.ids, arrival.Event.ID)
	require.Equal(w.f.t, w.reference.accept(arrival), w.f.accept(arrival))
}

func (w *walk) claim() {
	claim := dueBy(pick(w, w.now, w.now, w.now-200, horizon))
	claim.Target, claim.Limit = pick(w, billing, mail), pick(w, 1, 2, 5, 20)
	claim.Sources = pick(w, claim.Sources, claim.Sources, []string{stripe})

	claimed := w.f.claim(claim)
	var want, got []*storage.Event
	for _, event := range w.reference.claimable(claim) {
		if len(want) == claim.Limit {
			break
		}
		if due := event.Delivery(claim.Target).Due; due.After(claim.DueBy) {
			w.f.comesBackBy(claimed, int(due.Sub(at(0)).Milliseconds()))
			break
		}
		want = append(want, event)
	}
	for _, lease := range claimed.Leases {
		got = append(got, lease.Event)
		require.Equal(w.f.t, w.reference.payloads[lease.Event.ID], lease.Payload)
	}
	w.f.sameIDs(idsOf(want), idsOf(got), "%+v", claim)
	require.Equal(w.f.t, want, got)
	w.reference.leases = append(w.reference.leases, claimed.Leases...)
}

// update sends a few changes in one call: results of attempts, and operators'
// edits, which favour events that are leased.
func (w *walk) update() {
	var batch []storage.Change
	for range 1 + w.random.IntN(5) {
		change, target := storage.Change{Event: pick(w, w.ids...)}, pick(w, billing, mail)
		if roll := w.random.IntN(10); roll < 7 && len(w.reference.leases) > 0 {
			lease := pick(w, w.reference.leases...)
			change.Event, target = lease.Event.ID, lease.Target
			if roll < 5 {
				change.Lease = lease
			}
		}
		if change.Lease == nil || w.random.IntN(5) > 0 {
			change.Apply = w.edit(change.Event, target)
		}
		w.reference.update(change)
		batch = append(batch, change)
	}
	w.f.update(batch...)
}

func (w *walk) edit(id storage.ID, target string) edit {
	due, key, status := w.due(), w.orderKey(), pick(w, storage.Delivered, storage.Dead, storage.Discarded)
	// The contract does not say which line a lease holds once its delivery has
	// moved to another key.
	for _, lease := range w.reference.leases {
		if lease.Event.ID == id && lease.Target == target {
			key = lease.Delivery().OrderKey
		}
	}
	ifPending := func(change func(*storage.Delivery)) edit {
		return func(event *storage.Event) storage.Fate {
			if _, pending := event.Queued(target); !pending {
				return storage.Unchanged
			}
			return onDelivery(target, change)(event)
		}
	}
	end := ifPending(func(d *storage.Delivery) { d.Finish(status) })
	postpone := ifPending(func(d *storage.Delivery) {
		d.Record(storage.Attempt{At: d.Due, Status: 503})
		d.Due = at(due)
	})
	again := replayTo(target, due, key)
	return pick(w, end, end, end, end, postpone, postpone, again, again, pick(w, expire, erase))
}

func (w *walk) forget() {
	before := w.random.IntN(w.now)
	w.reference.forget(at(before))
	for done := false; !done; {
		done = w.f.forget(before, 2) < 2
	}
	w.compareAll()
}

func (w *walk) compareList() {
	query := storage.Query{
		Filter: storage.Filter{
			Source: pick(w, "", "", stripe),
			Type:   pick(w, "", "", "invoice.*", "charge.paid"),
			Target: pick(w, "", "", billing, mail),
			Status: pick(w, "", pick(w, storage.Statuses()...)),
			Since:  pick(w, time.Time{}, at(w.random.IntN(w.now)/2)),
			Until:  pick(w, time.Time{}, at(w.now-w.random.IntN(w.now)/2)),
		},
		OldestFirst: pick(w, false, true),
		After:       pick(w, storage.ID{}, pick(w, w.ids...)),
		Limit:       pick(w, 1, 5, plenty),
	}
	require.Equal(w.f.t, selected(w.reference.oldestFirst(), query), w.f.list(query), "%+v", query)
}

func (w *walk) compareAll() {
	t, events := w.f.t, w.reference.oldestFirst()
	require.Equal(t, events, w.f.list(storage.Query{OldestFirst: true, Limit: plenty}))
	require.Equal(t, countsOf(events), w.f.counts())
	require.Equal(t, fingerprints(w.reference.items()), fingerprints(Items(t, w.f)))

	for _, target := range []string{billing, mail} {
		// An engine may or may not list a head that a lease holds.
		var want []storage.ID
		got := w.f.deferred(target, at(w.now), plenty)
		for _, head := range w.reference.heads(target) {
			if head.Delivery(target).Due.After(at(w.now)) && (!w.reference.held(head, target) || slices.Contains(got, head.ID)) {
				want = append(want, head.ID)
			}
		}
		w.f.sameIDs(sorted(want), got, "deferred for %s", target)
	}
}
