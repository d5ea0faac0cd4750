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
	// probeChoices is how many deliveries a probe is chosen from.
	probeChoices = 32
)

// breaker holds a target's queue during an outage, and finds its end by
// probing with one delivery at a time.
//
// A run of failures trips it. It counts as open, which is saved and reported,
// only once a probe has failed too: an unlucky run ends with the next answer.
type breaker struct {
	// failing is the events that have failed since the last answer.
	failing    []storage.ID
	lastAnswer time.Time

	trippedAt time.Time
	open      bool
	probing   bool
	probedAt  time.Time
	lookedAt  time.Time
	gap       time.Duration
	// doubtful means that the last probe had failed before, so the fault may
	// lie with that event and not with the target.
	doubtful bool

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
	if r.probe {
		b.probing = false
	}
	switch {
	case r.attempt == nil:
	case !r.down:
		return b.answered(r.probe, now)
	case !b.tripped():
		b.count(r.lease, now)
	case r.probe && !b.open:
		b.open = true
		return opened
	}
	return unturned
}

func (b *breaker) answered(probe bool, now time.Time) turn {
	ended := b.open || probe && b.tripped()
	*b = breaker{failing: b.failing[:0], lastAnswer: now, probing: b.probing, ramp: b.ramp}
	if ended {
		b.ramp = 2
		return closed
	}
	if b.ramp > 0 {
		b.ramp++ // one more for each answer doubles it every round trip
	}
	return unturned
}

func (b *breaker) count(lease *storage.Lease, now time.Time) {
	// An event that was failing while others got answers says nothing of the target.
	if since := lease.Delivery().Budget.Since; !since.IsZero() && !since.After(b.lastAnswer) || slices.Contains(b.failing, lease.Event.ID) {
		return
	}
	if b.failing = append(b.failing, lease.Event.ID); len(b.failing) >= tripAfter {
		b.trippedAt, b.probedAt, b.gap, b.doubtful = now, now, firstProbeGap, false
	}
}

// follow takes over what an earlier run or another node has saved.
func (b *breaker) follow(downSince time.Time) {
	switch {
	case !downSince.IsZero() && !b.open:
		b.open, b.trippedAt, b.gap = true, downSince, firstProbeGap
	case downSince.IsZero() && b.open:
		*b = breaker{probing: b.probing}
	}
}

// nextLook is when it is next worth looking for a probe. After a doubtful one
// that is soon, so that events that always fail cannot keep new ones waiting.
func (b *breaker) nextLook() time.Time {
	if b.doubtful {
		return b.lookedAt.Add(firstProbeGap)
	}
	return b.probedAt.Add(b.gap)
}

// choose returns the position of the lease to probe with: the first that has
// not failed yet, or else the first. It returns false if that must wait.
func (b *breaker) choose(leases []*storage.Lease, now time.Time) (int, bool) {
	b.lookedAt = now
	untried := slices.IndexFunc(leases, func(l *storage.Lease) bool { return l.Delivery().Budget.Since.IsZero() })
	if untried < 0 && now.Before(b.probedAt.Add(b.gap)) {
		return 0, false
	}
	b.probing, b.probedAt, b.gap, b.doubtful = true, now, min(2*b.gap, lastProbeGap), untried < 0
	return max(untried, 0), true
}
