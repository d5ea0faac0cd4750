package relay

import (
	"slices"
	"time"

	"github.com/hookonce/hookonce/storage"
)

const (
	// tripAfter is how many different events must fail in a row.
	tripAfter     = 5
	firstProbeGap = time.Second
	lastProbeGap  = 10 * time.Second
	// probeOverdue is when a probe that hangs stops holding up the next. It is
	// left to run, since the target may only be slow.
	probeOverdue = 14 * time.Second
	// probeSlowing is how many times longer an outage is than the gap between its probes.
	probeSlowing = 5
	// probeChoices is how many deliveries a probe is chosen from.
	probeChoices = 32
)

// breaker holds a target's queue during an outage, and finds its end by
// probing with one delivery at a time.
//
// A run of failures trips it. It counts as open, which is saved and reported,
// only once a probe has failed too: an unlucky run ends with the next answer.
type breaker struct {
	// failing is the events that have failed since the last answer, and
	// failingSince when the first failure began.
	failing      []storage.ID
	failingSince time.Time
	lastAnswer   time.Time

	trippedAt time.Time
	open      bool
	// probing is the newest probe, while it is in flight.
	probing  *storage.Lease
	probedAt time.Time
	lookedAt time.Time
	// doubtful means that the last probe had failed before, so the fault may
	// lie with that event and not with the target.
	doubtful bool

	// endedAt is when the last outage ended.
	endedAt time.Time
	// ramp bounds the attempts in flight after an outage, unless it is zero.
	ramp int
}

// turn is what a result did to the breaker.
type turn int

const (
	unturned turn = iota
	opened
	closed
)

func (b *breaker) tripped() bool { return !b.trippedAt.IsZero() }

func (b *breaker) observe(r *result, now time.Time) turn {
	if r.lease == b.probing {
		b.probing = nil
	}
	switch {
	case r.attempt == nil:
		if r.probe { // nothing was sent, so the next need not wait
			b.probedAt = time.Time{}
		}
	case !r.down:
		return b.answered(r.probe, now)
	case r.overtaken:
	case !b.tripped():
		b.count(r, now)
	case r.probe && !b.open:
		b.open = true
		return opened
	}
	return unturned
}

func (b *breaker) answered(probe bool, now time.Time) turn {
	ended := b.open || probe && b.tripped()
	*b = breaker{failing: b.failing[:0], lastAnswer: now, probing: b.probing, endedAt: b.endedAt, ramp: b.ramp}
	if ended {
		b.endedAt, b.ramp = now, 2
		return closed
	}
	if b.ramp > 0 {
		b.ramp++ // one more for each answer doubles it every round trip
	}
	return unturned
}

func (b *breaker) count(r *result, now time.Time) {
	if b.failingSince.IsZero() {
		b.failingSince = r.attempt.At
	}
	lease := r.lease
	// An event that was failing while others got answers says nothing of the target.
	if since := lease.Delivery().Budget.Since; !since.IsZero() && !since.After(b.lastAnswer) || slices.Contains(b.failing, lease.Event.ID) {
		return
	}
	if b.failing = append(b.failing, lease.Event.ID); len(b.failing) >= tripAfter {
		b.trippedAt, b.probedAt = now, now
	}
}

// follow takes over what an earlier run or another node has saved.
func (b *breaker) follow(downSince, now time.Time) {
	switch {
	case !downSince.IsZero() && !b.open:
		b.open, b.trippedAt, b.failingSince = true, downSince, downSince
	case downSince.IsZero() && b.open:
		b.answered(false, now)
	}
}

// nextLook is when it is next worth looking for a probe. After a doubtful one
// that is soon, so that events that always fail cannot keep new ones waiting.
func (b *breaker) nextLook() time.Time {
	switch {
	case b.probing != nil:
		return b.probedAt.Add(probeOverdue)
	case b.doubtful:
		return b.lookedAt.Add(firstProbeGap)
	}
	return b.nextProbe()
}

func (b *breaker) nextProbe() time.Time {
	return b.probedAt.Add(min(max(b.probedAt.Sub(b.trippedAt)/probeSlowing, firstProbeGap), lastProbeGap))
}

// choose returns the position of the lease to probe with: the first that has
// not failed yet, or else the first. It returns false if that must wait.
func (b *breaker) choose(leases []*storage.Lease, now time.Time) (int, bool) {
	b.lookedAt = now
	untried := slices.IndexFunc(leases, isUntried)
	if untried < 0 && now.Before(b.nextProbe()) {
		return 0, false
	}
	chosen := max(untried, 0)
	b.probing, b.probedAt, b.doubtful = leases[chosen], now, untried < 0
	return chosen, true
}

func isUntried(lease *storage.Lease) bool { return lease.Delivery().Budget.Since.IsZero() }
