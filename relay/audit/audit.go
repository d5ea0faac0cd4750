// Package audit tests whether a target keeps its side of the idempotency
// contract. It sends what the relay would send, so it causes real effects.
package audit

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/relay"
)

// Options say what to audit, and with what.
type Options struct {
	Target *configs.Target
	// Source is the one that the events seem to come from.
	Source *configs.Source
	// Body is an event that the target acts on. Each step sends it with a fresh
	// ID: in place of every {{id}}, or else of the event's own.
	Body []byte
	// Probe is nil if effects cannot be seen.
	Probe Probe
	// Settle is how long an effect may take to show after the reply.
	Settle time.Duration
}

// errNotTaken ends a clause whose event the target would not take at all.
var errNotTaken = errors.New("the target did not take a new event")

type auditor struct {
	Options
	sender *relay.Sender
	meter  meter
	// latency is how long the target takes over a new event.
	latency time.Duration
}

// Run tests each clause that applies, and tells found of it as it goes. An
// error means that the audit could not be made, not that the target failed it.
func Run(ctx context.Context, options Options, found func(Finding)) (Report, error) {
	a := &auditor{
		Options: options,
		sender:  relay.NewSender(options.Target, copies, nil),
		meter:   meter{probe: options.Probe, settle: options.Settle},
	}
	defer a.sender.Close()
	report := Report{Target: options.Target.Host(), Verdict: Passed}
	if err := a.meter.start(ctx); err != nil {
		return report, err
	}
	for i, clause := range a.clauses() {
		finding, err := clause.test(ctx)
		switch {
		case ctx.Err() != nil:
			return report, fmt.Errorf("the audit was interrupted: %w", context.Cause(ctx))
		case errors.Is(err, errInapplicable):
			continue
		case errors.Is(err, errNotTaken) && i > 0:
			finding = findingOf(Unproven, "%v", err)
			_, err = a.meter.effects(ctx) // whatever it did is not the next clause's doing
		}
		if err != nil {
			return report, err
		}
		finding.Clause, finding.Claim = clause.name, clause.claim
		report.add(finding)
		found(finding)
	}
	return report, nil
}

// deliver sends an event, and again while the answer is one that asks for that.
func (a *auditor) deliver(ctx context.Context, e *event) (relay.Reply, error) {
	const tries, firstWait = 6, 100 * time.Millisecond
	for try := 0; ; try++ {
		out, err := e.compose(time.Now())
		if err != nil {
			return relay.Reply{}, err
		}
		reply := a.sender.Send(ctx, out)
		if !busy(reply) || try == tries-1 {
			return reply, nil
		}
		if err := sleep(ctx, firstWait<<try); err != nil {
			return reply, err
		}
	}
}

// deliverNew delivers a fresh event, which the target must take.
func (a *auditor) deliverNew(ctx context.Context) (*event, relay.Reply, error) {
	e, err := a.newEvent()
	if err != nil {
		return nil, relay.Reply{}, err
	}
	start := time.Now()
	reply, err := a.deliver(ctx, e)
	if err == nil && !taken(reply) {
		err = notTaken(reply)
	}
	a.latency = time.Since(start)
	return e, reply, err
}

func notTaken(reply relay.Reply) error {
	if reply.Body == "" {
		return fmt.Errorf("%w: %s", errNotTaken, answer(reply))
	}
	return fmt.Errorf("%w: %s %.200q", errNotTaken, answer(reply), reply.Body)
}

func taken(reply relay.Reply) bool { return reply.Status/100 == 2 }

func refused(reply relay.Reply) bool {
	return reply.Status/100 == 4 && reply.Status != http.StatusTooManyRequests
}

func busy(reply relay.Reply) bool {
	return slices.Contains([]int{http.StatusConflict, http.StatusTooEarly, http.StatusTooManyRequests, http.StatusServiceUnavailable}, reply.Status)
}

func answer(reply relay.Reply) string {
	if reply.Status == 0 {
		return fmt.Sprintf("no answer %q", reply.Error)
	}
	return fmt.Sprintf("answered %d", reply.Status)
}

func sleep(ctx context.Context, wait time.Duration) error {
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
