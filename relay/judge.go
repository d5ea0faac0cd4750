package relay

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/storage"
)

// Outcome is what an attempt's reply means for its delivery.
type Outcome string

// A Failed delivery is tried again while its budget lasts. A Refused one is dead.
const (
	Delivered Outcome = "delivered"
	Failed    Outcome = "failed"
	Refused   Outcome = "refused"
)

type verdict struct {
	outcome Outcome
	// reason says why a refusal is final.
	reason string
	// down is a failure that an outage would explain.
	down bool
	// leaveAlone is how long the target asked to be left alone.
	leaveAlone time.Duration
}

func judge(target *configs.Target, reply Reply, now time.Time) verdict {
	status := reply.Status
	switch {
	case status >= 200 && status < 300:
		return verdict{outcome: Delivered}
	case slices.Contains(target.GiveUpOn, status):
		return verdict{outcome: Refused, reason: fmt.Sprintf("the target answered %d, which is in give_up_on", status)}
	case status >= 500 && strings.EqualFold(reply.Header.Get("Idempotent-Replayed"), "true"):
		return verdict{outcome: Refused, reason: fmt.Sprintf("the target has stored a %d under this key, so only a new key can help", status)}
	}
	failed := verdict{outcome: Failed, down: looksDown(status)}
	if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
		failed.leaveAlone = retryAfter(reply.Header.Get("Retry-After"), now, target.Retry.Max)
	}
	return failed
}

// looksDown is true of the failures that an outage would explain.
func looksDown(status int) bool { return status == 0 || status >= 500 }

// retryAfter reads seconds or a date. What it cannot read is zero.
func retryAfter(value string, now time.Time, limit time.Duration) time.Duration {
	if seconds, err := strconv.ParseFloat(value, 64); (err == nil || errors.Is(err, strconv.ErrRange)) && seconds > 0 {
		return min(time.Duration(min(seconds, limit.Seconds()+1)*float64(time.Second)), limit)
	}
	if date, err := http.ParseTime(value); err == nil {
		return min(max(date.Sub(now), 0), limit)
	}
	return 0
}

// backoff doubles with each failure, give or take a fifth, within the limits.
func backoff(retry configs.Retry, failures int) time.Duration {
	wait := retry.Min
	for ; failures > 1 && wait < retry.Max; failures-- {
		wait *= 2
	}
	wait = min(wait, retry.Max)
	low, high := max(wait-wait/5, retry.Min), min(wait+wait/5, retry.Max)
	return low + rand.N(high-low+1)
}

// result is what came of a lease.
type result struct {
	lease     *storage.Lease
	plan      *plan
	probe     bool
	claimedAt time.Time
	// attempt is nil if nothing was sent. A verdict without one is a refusal by
	// us, and neither means that the lease goes back unused.
	attempt *storage.Attempt
	verdict
	// toTheBack sends an unused lease behind all that is due.
	toTheBack bool
	// overtaken marks a failure that belongs to an outage which has since ended.
	overtaken bool
	// endsOutage is when the outage began that this result ends, if any.
	endsOutage time.Time
}

// settle is the change that a result makes to its event.
func (r *result) settle(event *storage.Event) storage.Fate {
	leased, delivery := r.lease.Delivery(), event.Delivery(r.lease.Target)
	if r.attempt != nil {
		if n := len(delivery.Attempts); n > 0 && delivery.Tries > leased.Tries && delivery.Attempts[n-1].At.Equal(r.attempt.At) {
			return storage.Unchanged // an earlier write of this result got through after all
		}
		delivery.Record(*r.attempt)
	}
	switch {
	case delivery.Round != leased.Round:
		// It was replayed meanwhile, and the new round stands.
	case r.outcome == Delivered:
		delivery.Finish(storage.Delivered) // even if it was discarded meanwhile: the target has it
	case delivery.Status != storage.Pending:
	case r.toTheBack:
		delivery.Due = latest(delivery.Due, time.Now())
	case r.outcome == Refused:
		delivery.GiveUp(r.reason)
	default:
		r.reschedule(delivery)
	}
	return storage.Changed
}

func (r *result) reschedule(delivery *storage.Delivery) {
	retry, budget := r.plan.target.Retry, &delivery.Budget
	end := r.attempt.At.Add(r.attempt.Duration)
	if budget.Since.IsZero() {
		budget.Since = end
	}
	if r.overtaken {
		delivery.Due, budget.Wait = end.Add(r.leaveAlone), 0
		return
	}
	if r.probe && r.down { // the queue is held, so this costs the delivery nothing
		delivery.Due, budget.Wait = end.Add(max(retry.Min, r.leaveAlone)), 0
		return
	}
	budget.Failures++
	if budget.Spent += budget.Wait + r.attempt.Duration; budget.Spent >= retry.For {
		delivery.GiveUp(fmt.Sprintf("still failing after %d attempts, when retry.for ran out", delivery.Tries))
		return
	}
	budget.Wait = min(backoff(retry, budget.Failures), retry.For-budget.Spent)
	delivery.Due = end.Add(max(budget.Wait, r.leaveAlone))
}
