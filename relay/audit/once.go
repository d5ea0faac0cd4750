package audit

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/hookonce/hookonce/receiver/provider"
	"github.com/hookonce/hookonce/relay"
)

const (
	copies = 8
	// bursts is how many chances a race gets to show.
	bursts = 3
	// hangUps is how many moments of the target's work are tried.
	hangUps = 4
)

// errInapplicable leaves a clause out of the report.
var errInapplicable = errors.New("the clause does not apply")

type clause struct {
	name, claim string
	test        func(context.Context) (Finding, error)
}

// clauses starts with the two that teach the meter what one effect looks like.
func (a *auditor) clauses() []clause {
	return []clause{
		{"repeat", "a repeat gets the same reply", a.repeat},
		{"simultaneous", "simultaneous copies act once", a.simultaneous},
		{"dropped", "a retry after a dropped connection acts once", a.dropped},
		{"other-body", "the same key with another body is refused", a.otherBody},
		{"missing-key", "a missing key is refused", a.missingKey},
		{"bad-signature", "a bad signature is refused", a.badSignature},
		{"stale-signature", "a stale signature is refused", a.staleSignature},
	}
}

func (a *auditor) repeat(ctx context.Context) (Finding, error) {
	e, first, err := a.deliverNew(ctx)
	if err != nil {
		return Finding{}, err
	}
	ofFirst, err := a.meter.learn(ctx)
	if err != nil {
		return Finding{}, err
	}
	second, err := a.deliver(ctx, e)
	if err != nil {
		return Finding{}, err
	}
	ofSecond, err := a.meter.effects(ctx)
	switch {
	case ofFirst.acted() && ofSecond.acted():
		return findingOf(Failed, "it acted again on the repeat"), err
	case !taken(second):
		return findingOf(Warning, "%s to the repeat, so an event whose first reply is lost would end dead; answer as the first time", answer(second)), err
	case second.Status != first.Status || second.Body != first.Body:
		if !ofFirst.acted() {
			return findingOf(Unproven, "the repeat got another reply, so it may have acted twice; %s", a.meter.doubt), err
		}
		return findingOf(Warning, "it acted once, but the repeat got another reply"), err
	case ofFirst.acted():
		return findingOf(Passed, "%s both times, and acted once", answer(first)), err
	case a.Probe == nil && strings.EqualFold(second.Header.Get("Idempotent-Replayed"), "true"):
		return findingOf(Passed, "%s both times, and marked the second as replayed", answer(first)), err
	default:
		return findingOf(Unproven, "%s both times, but %s", answer(first), a.meter.doubt), err
	}
}

func (a *auditor) simultaneous(ctx context.Context) (Finding, error) {
	if _, _, err := a.deliverNew(ctx); err != nil {
		if a.meter.doubt == "" {
			a.meter.doubt = "a second new event was not taken; " + freshIDAdvice
		}
		return Finding{}, err
	}
	if err := a.meter.confirm(ctx); err != nil {
		return Finding{}, err
	}
	passed := findingOf(Passed, "%d bursts of %d copies, one effect each", bursts, copies)
	return a.actsOnce(ctx, bursts, passed, func(e *event, _ int) (bool, error) {
		requests := make([]*provider.Request, copies)
		for i := range requests {
			var err error
			if requests[i], err = e.compose(time.Now()); err != nil {
				return false, err
			}
		}
		return slices.ContainsFunc(sendTogether(ctx, a.sender, requests), taken), nil
	})
}

func (a *auditor) dropped(ctx context.Context) (Finding, error) {
	passed := findingOf(Passed, "hung up at %d moments and retried, one effect each", hangUps)
	return a.actsOnce(ctx, hangUps, passed, func(e *event, round int) (bool, error) {
		out, err := e.compose(time.Now())
		if err != nil {
			return false, err
		}
		sendAndHangUp(ctx, a.Target, out, a.latency*time.Duration(round)/hangUps)
		return false, sleep(ctx, a.latency+a.Settle) // the target ends its work, or gives it up
	})
}

// actsOnce puts fresh events through a trial, which reports whether the target
// took the event. One that it did not take is retried, as the relay would.
func (a *auditor) actsOnce(ctx context.Context, rounds int, passed Finding, trial func(e *event, round int) (bool, error)) (Finding, error) {
	result := passed
	if a.meter.doubt != "" {
		result, rounds = findingOf(Unproven, "%s", a.meter.doubt), 1
	}
	for round := range rounds {
		e, err := a.newEvent()
		if err != nil {
			return Finding{}, err
		}
		var retry relay.Reply
		done, err := trial(e, round)
		if err == nil && !done {
			retry, err = a.deliver(ctx, e)
			done = taken(retry)
		}
		if err != nil {
			return Finding{}, err
		}
		n, err := a.meter.effects(ctx)
		switch {
		case err != nil || a.meter.doubt != "":
			return result, err
		case n > 1:
			return findingOf(Failed, "it acted %d times on one event", n), nil
		case n == 0 && done:
			return findingOf(Failed, "it took the event and never acted on it"), nil
		case n == uncounted:
			result = findingOf(Unproven, "the probe changed, but not by a whole number of effects")
		case !done && n == 0:
			result = findingOf(Unproven, "it never acted, and %s to the retry", answer(retry))
		case !done && result == passed:
			result = findingOf(Warning, "it acted once, but %s to the retry, so the event may end dead", answer(retry))
		}
	}
	return result, nil
}
