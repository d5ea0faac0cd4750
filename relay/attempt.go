package relay

import (
	"errors"
	"strings"
	"time"

	"github.com/hookonce/hookonce/receiver/provider"
	"github.com/hookonce/hookonce/storage"
)

const (
	// leaseMargin is how much longer than the target's time-out a lease lasts,
	// and startWithin how much of that may pass before the attempt starts.
	leaseMargin = 10 * time.Second
	startWithin = 8 * time.Second
	// largeBodies bounds the bytes that one lane holds in large bodies.
	largeBodies = 64 << 20
	// inflatedBodies bounds the bytes that it holds in what compressed ones become.
	inflatedBodies = 2 * largestContent
	longestExcerpt = 1024
)

// work makes one attempt after another. A goroutine for each would spend more
// on growing its stack than on signing.
func (l *lane) work(first *result) {
	for r, more := first, true; more; r, more = <-l.idleWorkers {
		l.try(r)
		l.results <- r
	}
}

// try makes the attempt for a lease, unless it cannot or it is too late.
func (l *lane) try(r *result) {
	event, target := r.lease.Event, r.plan.target
	if size := int64(min(event.Size, largeBodies)); size > storage.InlinePayload {
		if l.memory.Acquire(l.working, size) != nil {
			return
		}
		defer l.memory.Release(size)
	}
	payload, err := l.payload(r.lease)
	if errors.Is(err, storage.ErrDamaged) {
		r.verdict = verdict{outcome: Refused, reason: describe(err)}
		return
	}
	if err != nil {
		l.log.Warn("cannot read an event's body", "event", event.ID, "error", err)
		sleep(l.working, storeRetry)
		return
	}

	// How far a body inflates is not known ahead, so it is given the most.
	var share int64
	if (&provider.Request{Header: payload.Header}).Compressed() {
		if share = largestContent; l.inflated.Acquire(l.working, share) != nil {
			return
		}
	}
	out, err := r.compose(payload)
	if err != nil {
		l.inflated.Release(share)
		r.verdict = verdict{outcome: Refused, reason: describe(err)}
		return
	}
	if share > 0 {
		kept := min(max(int64(len(out.Body)-event.Size), 0), share) // what a transform added
		l.inflated.Release(share - kept)
		defer l.inflated.Release(kept)
	}

	start := time.Now()
	if start.Sub(r.claimedAt) > startWithin {
		return // the attempt could outlast the lease, and run beside another node's
	}
	reply := r.plan.sender.Send(l.attempts, out)
	if reply.Status == 0 && l.attempts.Err() != nil {
		return // we cut it off, which says nothing of the target
	}
	end := time.Now()
	r.verdict = judge(target, reply, end)
	r.attempt = &storage.Attempt{
		At:       start,
		Duration: end.Sub(start),
		Status:   reply.Status,
		Error:    reply.Error,
		Reply:    strings.Clone(clip(reply.Body, longestExcerpt)),
	}
	l.observer.Attempted(event, l.name, *r.attempt, r.outcome)
}

// compose builds the attempt's request. The inflated body serves only for
// signing and transforming, and is not held while the target answers.
func (r *result) compose(payload *storage.Payload) (*provider.Request, error) {
	event, delivery := r.lease.Event, r.lease.Delivery()
	out, err := Compose(r.plan.target, Message{
		Event:    event,
		Request:  Stored(payload),
		Provider: r.plan.config.Sources[event.Source].Provider,
		Key:      delivery.Key,
		Attempt:  delivery.Tries + 1,
	}, time.Now())
	if err == nil {
		out.Content = nil
	}
	return out, err
}

func (l *lane) payload(lease *storage.Lease) (*storage.Payload, error) {
	if sealed := lease.Payload; sealed != nil {
		lease.Payload = nil // results may queue up, and bodies must not
		return sealed.Open()
	}
	return storage.LoadPayload(l.attempts, l.store, lease.Event.ID)
}
