package rig

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/relay"
	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/storage"
)

// Webhook is an event to accept. Its source is "stripe" unless it says otherwise.
type Webhook struct {
	ID, Source, Type, Query, Body string
	Header                        http.Header
	// Damaged stores the body with a bit flipped.
	Damaged bool
}

// Accept routes and stores an event, as the receiver does.
func (r *Rig) Accept(w Webhook) storage.ID {
	now := time.Now()
	event := &storage.Event{ID: storage.NewID(now), Source: "stripe", ProviderID: w.ID, Type: w.Type, ReceivedAt: now, Size: len(w.Body)}
	if w.Source != "" {
		event.Source = w.Source
	}
	if w.ID != "" {
		event.Identity = storage.IdentityOfID(w.ID)
	}
	payload := &storage.Payload{Header: http.Header{idHeader: {w.ID}}, Query: w.Query, Body: []byte(w.Body)}
	maps.Copy(payload.Header, w.Header)
	relay.Route(r.config.Load(), event, relay.Stored(payload))
	sealed := payload.Seal()
	if w.Damaged {
		sealed[len(sealed)-1] ^= 1
	}
	receipt, err := r.Store.Accept(context.Background(), &storage.Arrival{Event: event, Payload: sealed})
	require.NoError(r.t, err)
	return receipt.Event
}

// Send accepts an event with an ID and an empty JSON object.
func (r *Rig) Send(id string) storage.ID { return r.Accept(Webhook{ID: id, Body: "{}"}) }

// SendMany sends events named prefix0, prefix1 and so on, a microsecond apart.
func (r *Rig) SendMany(prefix string, count int) (ids []storage.ID) {
	for i := range count {
		ids = append(ids, r.Send(fmt.Sprint(prefix, i)))
		time.Sleep(time.Microsecond)
	}
	return ids
}

// Fill accepts many events at once, in no particular order.
func (r *Rig) Fill(count int, webhook func(i int) Webhook) {
	var next atomic.Int64
	var senders sync.WaitGroup
	for range 256 {
		senders.Go(func() {
			for i := int(next.Add(1)); i <= count; i = int(next.Add(1)) {
				r.Accept(webhook(i - 1))
			}
		})
	}
	senders.Wait()
}

// Event reads an event.
func (r *Rig) Event(id storage.ID) *storage.Event {
	event, err := r.Store.Event(context.Background(), id)
	require.NoError(r.t, err)
	return event
}

// Delivery reads an event's delivery to "shop".
func (r *Rig) Delivery(id storage.ID) *storage.Delivery { return r.Event(id).Delivery("shop") }

// Replay replays an event, and returns where it goes.
func (r *Rig) Replay(id storage.ID, replay control.Replay) []string {
	targets, err := r.Control.Replay(r.t.Context(), r.Event(id), replay)
	require.NoError(r.t, err)
	return targets
}

// Count is how many deliveries to a target have a status.
func (r *Rig) Count(target string, status storage.Status) int {
	counts, err := r.Store.Counts(context.Background())
	require.NoError(r.t, err)
	return int(counts.Events(storage.Filter{Target: target, Status: status}))
}
