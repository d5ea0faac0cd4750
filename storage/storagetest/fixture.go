package storagetest

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/hookonce/hookonce/storage"
)

const (
	stripe, github = "stripe", "github"
	billing, mail  = "billing", "mail"

	// horizon is later than any time that a test uses, and plenty is more
	// events than any test stores.
	horizon = 1_000_000_000
	plenty  = 10_000

	// patience bounds a wait that ends at once unless the engine is wrong.
	patience = time.Minute
)

// at is the suite's clock, in milliseconds.
func at(ms int) time.Time {
	return time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(ms) * time.Millisecond)
}

// fixture is an open store, with shorthands that fail the test on an error.
type fixture struct {
	storage.Store
	t      *testing.T
	ctx    context.Context
	engine Engine
	open   func() storage.Store
}

func newFixture(t *testing.T, engine Engine) *fixture {
	open := engine(t)
	f := &fixture{Store: open(), t: t, ctx: t.Context(), engine: engine, open: open}
	t.Cleanup(f.close)
	return f
}

func (f *fixture) close() {
	if store := f.Store; store != nil {
		f.Store = nil
		require.NoError(f.t, store.Close())
	}
}

func (f *fixture) reopen() {
	f.close()
	f.Store = f.open()
}

// restored returns a new store, filled with this one's export.
func (f *fixture) restored() *fixture {
	f.t.Helper()
	restored := newFixture(f.t, f.engine)
	require.NoError(f.t, restored.Import(f.ctx, f.Export(f.ctx)))
	return restored
}

func (f *fixture) accept(arrival *storage.Arrival) storage.Receipt {
	f.t.Helper()
	receipt, err := f.Accept(f.ctx, arrival)
	require.NoError(f.t, err)
	return receipt
}

// add accepts an arrival that must be new.
func (f *fixture) add(arrival *storage.Arrival) storage.ID {
	f.t.Helper()
	require.Equal(f.t, storage.Receipt{Event: arrival.Event.ID}, f.accept(arrival))
	return arrival.Event.ID
}

// addMany accepts arrivals side by side, so that they can share commits.
func (f *fixture) addMany(count int, build func(i int) *storage.Arrival) []storage.ID {
	f.t.Helper()
	ids := make([]storage.ID, count)
	var group errgroup.Group
	group.SetLimit(256)
	for i := range count {
		arrival := build(i)
		ids[i] = arrival.Event.ID
		group.Go(func() error {
			_, err := f.Accept(f.ctx, arrival)
			return err
		})
	}
	require.NoError(f.t, group.Wait())
	return ids
}

// queue adds an event whose delivery to billing is due at the given time.
func (f *fixture) queue(ms int, orderKey string) storage.ID {
	f.t.Helper()
	return f.add(queued(ms, orderKey))
}

func queued(ms int, orderKey string) *storage.Arrival {
	arrival := NewArrival(stripe, "", at(ms), billing)
	arrival.Event.Deliveries[0].OrderKey = orderKey
	return arrival
}

func (f *fixture) update(changes ...storage.Change) {
	f.t.Helper()
	require.NoError(f.t, f.Update(f.ctx, changes...))
}

// edit changes an event as an operator does, with no lease.
func (f *fixture) edit(id storage.ID, apply edit) {
	f.t.Helper()
	f.update(storage.Change{Event: id, Apply: apply})
}

// settle ends leases with an edit, which may be nil.
func (f *fixture) settle(apply edit, leases ...*storage.Lease) {
	f.t.Helper()
	var changes []storage.Change
	for _, lease := range leases {
		changes = append(changes, storage.Change{Event: lease.Event.ID, Apply: apply, Lease: lease})
	}
	f.update(changes...)
}

// everything claims all that billing could ever be sent.
func everything() storage.Claim {
	return storage.Claim{Target: billing, Sources: []string{stripe, github}, DueBy: at(horizon), Limit: plenty, Hold: time.Hour}
}

func dueBy(ms int) storage.Claim {
	claim := everything()
	claim.DueBy = at(ms)
	return claim
}

func upTo(limit int) storage.Claim {
	claim := everything()
	claim.Limit = limit
	return claim
}

func forTarget(target string) storage.Claim {
	claim := everything()
	claim.Target = target
	return claim
}

func fromSources(sources ...string) storage.Claim {
	claim := everything()
	claim.Sources = sources
	return claim
}

func (f *fixture) claim(claim storage.Claim) storage.Claimed {
	f.t.Helper()
	claimed, err := f.Claim(f.ctx, claim)
	require.NoError(f.t, err)
	return claimed
}

// leases requires that a claim leases exactly the given events, in order.
func (f *fixture) leases(claim storage.Claim, want ...storage.ID) []*storage.Lease {
	f.t.Helper()
	leases := f.claim(claim).Leases
	var got []storage.ID
	for _, lease := range leases {
		got = append(got, lease.Event.ID)
	}
	f.sameIDs(want, got)
	return leases
}

// inTurn requires that the events can be claimed only one by one, in order,
// and nothing after them. It delivers them.
func (f *fixture) inTurn(want ...storage.ID) {
	f.t.Helper()
	for _, id := range want {
		f.settle(finish(storage.Delivered), f.leases(everything(), id)...)
	}
	f.leases(everything())
}

// sameIDs compares IDs as text, which reads better in a failure.
func (f *fixture) sameIDs(want, got []storage.ID, context ...any) {
	f.t.Helper()
	texts := func(ids []storage.ID) (texts []string) {
		for _, id := range ids {
			texts = append(texts, id.String())
		}
		return texts
	}
	require.Equal(f.t, texts(want), texts(got), context...)
}

func sorted(ids []storage.ID) []storage.ID {
	return slices.SortedFunc(slices.Values(ids), storage.ID.Compare)
}
