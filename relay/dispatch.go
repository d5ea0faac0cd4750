package relay

import (
	"math"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/hookonce/hookonce/storage"
)

// dispatch starts every attempt that may start now. It returns when to look
// again, or zero if only a result or a wakeup can change anything.
func (l *lane) dispatch(now time.Time) time.Time {
	for ; l.working.Err() == nil; now = time.Now() {
		if now.Before(l.restUntil) {
			return l.restUntil
		}
		if l.idle && (l.idleUntil.IsZero() || now.Before(l.idleUntil)) {
			return l.idleUntil
		}
		if !l.gateKnown || l.gate.Paused {
			if err := l.readGate(); err != nil {
				l.rest(err)
				continue
			}
		}
		if l.gate.Paused {
			l.idle, l.idleUntil = true, now.Add(recheck)
			continue
		}
		room, notBefore := l.room(now)
		if room <= 0 {
			return notBefore
		}
		if err := l.claimAndStart(room, now); err != nil {
			l.rest(err)
		}
	}
	return time.Time{}
}

func (l *lane) rest(cause error) {
	if l.working.Err() == nil {
		l.log.Warn("cannot read the queue", "error", cause)
	}
	l.restUntil = time.Now().Add(storeRetry)
}

// room is how many attempts may start now. If none, it also says until when,
// unless a result must come first.
func (l *lane) room(now time.Time) (int, time.Time) {
	room := l.plan.slots
	if l.breaker.ramp > 0 {
		room = min(room, l.breaker.ramp)
	}
	if room -= l.inFlight; room <= 0 || l.gate.Paused {
		return 0, time.Time{}
	}

	notBefore := l.gate.RetryAfter
	if l.limiter != nil {
		tokens := l.limiter.TokensAt(now)
		room = min(room, max(1, int(tokens)))
		notBefore = latest(notBefore, now.Add(l.interval(1-tokens)))
		if l.gate.NextSlot.Sub(now) <= l.interval(1) { // else it is from a slower rate
			notBefore = latest(notBefore, l.gate.NextSlot)
		}
	}
	if l.breaker.tripped() {
		room, notBefore = 1, latest(notBefore, l.breaker.nextLook())
	}
	if notBefore.After(now) {
		return 0, notBefore
	}
	return room, time.Time{}
}

func (l *lane) claimAndStart(room int, now time.Time) error {
	probe := l.breaker.tripped()
	claim := storage.Claim{Target: l.name, Sources: l.plan.sources, DueBy: now, Limit: room, Hold: l.plan.target.Timeout + leaseMargin}
	if probe { // probes ignore the retry schedule
		claim.DueBy, claim.Limit = now.AddDate(100, 0, 0), probeChoices
	}
	claimed, err := l.store.Claim(l.working, claim)
	if err != nil {
		return err
	}
	leases := claimed.Leases
	l.idle, l.idleUntil = len(leases) < claim.Limit, claimed.Next
	if len(leases) == 0 {
		return nil
	}

	// Reading the gate after the claim is what makes a pause exact: no event
	// accepted after it can slip through.
	err = l.readGate()
	if room, _ = l.room(now); err != nil || room == 0 || probe != l.breaker.tripped() {
		l.giveBack(leases, false)
	} else if probe {
		l.startProbe(leases, now)
	} else {
		l.start(leases, false, now)
	}
	return err
}

func (l *lane) startProbe(choices []*storage.Lease, now time.Time) {
	// A crowd of deliveries that always fail must not hide a new one behind it.
	crowd := len(choices) == probeChoices && !slices.ContainsFunc(choices, isUntried)
	if chosen, ok := l.breaker.choose(choices, now); ok {
		l.start(choices[chosen:chosen+1], true, now)
		choices = slices.Delete(choices, chosen, chosen+1)
	}
	l.giveBack(choices, crowd)
}

func (l *lane) giveBack(leases []*storage.Lease, toTheBack bool) {
	l.idle = false
	for _, lease := range leases {
		l.recorder.record(&result{lease: lease, toTheBack: toTheBack})
	}
}

func (l *lane) start(leases []*storage.Lease, probe bool, claimedAt time.Time) {
	if l.limiter != nil {
		l.limiter.ReserveN(claimedAt, len(leases))
		if interval := l.interval(1); interval > time.Second {
			l.editGate(func(gate *Gate) { gate.NextSlot = claimedAt.Add(interval) })
		}
	}
	for _, lease := range leases {
		lease.Trim()
		l.inFlight++
		r := &result{lease: lease, plan: l.plan, probe: probe, claimedAt: claimedAt}
		select {
		case l.idleWorkers <- r:
		default:
			l.workers.Go(func() { l.work(r) })
		}
	}
}

// newLimiter allows a burst of a fiftieth of a second, which is what it takes
// to reach a high rate with timers that fire late.
func newLimiter(perSecond float64) *rate.Limiter {
	if perSecond == 0 {
		return nil
	}
	return rate.NewLimiter(rate.Limit(perSecond), max(1, int(perSecond/50)))
}

// interval is how long the rate takes to allow so many attempts.
func (l *lane) interval(attempts float64) time.Duration {
	return time.Duration(math.Ceil(attempts / l.plan.target.Rate * float64(time.Second)))
}
