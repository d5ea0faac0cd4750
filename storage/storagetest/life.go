package storagetest

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/storage"
)

func errorOf[T any](_ T, err error) error { return err }

func testLife(s suite) {
	s.run("every call after Close is unavailable", func(t *testing.T, f *fixture) {
		id, store, ctx := f.queue(1, ""), f.Store, f.ctx
		require.NoError(t, store.Ready(ctx))
		f.close()

		var exported error
		for _, err := range store.Export(ctx) {
			exported = err
		}
		for name, err := range map[string]error{
			"Accept":      errorOf(store.Accept(ctx, queued(2, ""))),
			"Update":      store.Update(ctx, storage.Change{Event: id, Apply: erase}),
			"Claim":       errorOf(store.Claim(ctx, everything())),
			"Deferred":    errorOf(store.Deferred(ctx, billing, at(0), 1)),
			"Event":       errorOf(store.Event(ctx, id)),
			"Find":        errorOf(store.Find(ctx, storage.IdentityOfID("evt_1"))),
			"List":        errorOf(store.List(ctx, storage.Query{Limit: 1})),
			"Counts":      errorOf(store.Counts(ctx)),
			"Payloads":    errorOf(store.Payloads(ctx, id)),
			"Forget":      errorOf(store.Forget(ctx, at(horizon), 1)),
			"Note":        errorOf(store.Note(ctx, "pause", billing)),
			"Notes":       errorOf(store.Notes(ctx, "pause")),
			"UpdateNotes": store.UpdateNotes(ctx, storage.NoteChange{Kind: "pause", Apply: func(old []byte) []byte { return old }}),
			"Export":      exported,
			"Import":      store.Import(ctx, Stream(nil, nil)),
			"Ready":       store.Ready(ctx),
		} {
			assert.ErrorIs(t, err, storage.ErrUnavailable, name)
		}
	})

	s.run("Close under load keeps all that was acknowledged", func(t *testing.T, f *fixture) {
		store := f.Store
		acknowledged := make([][]storage.ID, 16)
		var busy, senders sync.WaitGroup
		for i := range acknowledged {
			busy.Add(1)
			senders.Go(func() {
				started := sync.OnceFunc(busy.Done)
				defer started()
				for {
					receipt, err := store.Accept(f.ctx, queued(i, ""))
					if err == nil {
						acknowledged[i] = append(acknowledged[i], receipt.Event)
						_, err = store.Event(f.ctx, receipt.Event)
					}
					if err != nil {
						assert.ErrorIs(t, err, storage.ErrUnavailable)
						return
					}
					started()
				}
			})
		}
		busy.Wait()
		f.reopen()
		senders.Wait()
		for _, ids := range acknowledged {
			for _, id := range ids {
				f.event(id)
			}
		}
	})

	s.run("Accept fails rather than waits when too many writes are queued", func(t *testing.T, f *fixture) {
		id := f.add(copyOf(1, "same"))
		stalled, resume, shed := make(chan struct{}), make(chan struct{}), make(chan struct{})
		stall, noteShed := sync.OnceFunc(func() { close(stalled); <-resume }), sync.OnceFunc(func() { close(shed) })
		var writers sync.WaitGroup
		writers.Go(func() {
			assert.NoError(t, f.Update(f.ctx, storage.Change{Event: id, Apply: onDelivery(billing, func(*storage.Delivery) { stall() })}))
		})
		<-stalled

		// Repeats of the stalled event must queue in any engine.
		var accepted atomic.Int64
		for range 7000 {
			writers.Go(func() {
				if _, err := f.Accept(f.ctx, copyOf(2, "same")); errors.Is(err, storage.ErrOverloaded) {
					noteShed()
				} else if assert.NoError(t, err) {
					accepted.Add(1)
				}
			})
		}
		select {
		case <-shed:
		case <-time.After(patience):
			t.Error("no write was refused")
		}
		close(resume)
		writers.Wait()
		require.EqualValues(t, accepted.Load(), f.event(id).Duplicates)
	})
}
