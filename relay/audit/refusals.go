package audit

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/hookonce/hookonce/receiver/provider"
)

// staleAge is past any sensible tolerance.
const staleAge = 25 * time.Hour

func (a *auditor) otherBody(ctx context.Context) (Finding, error) {
	e, _, err := a.deliverNew(ctx)
	if err != nil {
		return Finding{}, err
	}
	ofFirst, err := a.meter.effects(ctx)
	if err != nil {
		return Finding{}, err
	}
	other, err := e.withAnotherBody()
	if err != nil {
		return Finding{}, err
	}
	out, err := other.compose(time.Now())
	if err != nil {
		return Finding{}, err
	}
	return a.refuses(ctx, out, ofFirst.acted(), findingOf(Failed, "it acted twice under one key"))
}

func (a *auditor) missingKey(ctx context.Context) (Finding, error) {
	out, err := a.composeNew(time.Now())
	if err != nil {
		return Finding{}, err
	}
	out.Header.Del(a.Target.KeyHeader)
	lenient := findingOf(Warning, "it took an event with no %s header, which hookonce always sends", a.Target.KeyHeader)
	return a.refuses(ctx, out, a.meter.shows, lenient)
}

// badSignature sends a sound body with the signature of another.
func (a *auditor) badSignature(ctx context.Context) (Finding, error) {
	e, err := a.newEvent()
	if err != nil {
		return Finding{}, err
	}
	other, err := e.withAnotherBody()
	if err != nil {
		return Finding{}, err
	}
	sound, soundErr := e.compose(time.Now())
	out, err := other.compose(time.Now())
	if err := errors.Join(soundErr, err); err != nil {
		return Finding{}, err
	}
	out.Body = sound.Body
	if !a.signedWrongly(out, provider.Mismatch) {
		return Finding{}, errInapplicable
	}
	acted := findingOf(Failed, "it acted on a forged request")
	if a.Target.Signer == nil {
		acted = findingOf(Warning, "it does not check the provider's signature, so make sure that only hookonce can reach it")
	}
	return a.refuses(ctx, out, a.meter.shows, acted)
}

func (a *auditor) staleSignature(ctx context.Context) (Finding, error) {
	out, err := a.composeNew(time.Now().Add(-staleAge))
	if err != nil {
		return Finding{}, err
	}
	if !a.signedWrongly(out, provider.Stale) {
		return Finding{}, errInapplicable
	}
	return a.refuses(ctx, out, a.meter.shows, findingOf(Warning, "it acted on a request signed a day ago"))
}

func (a *auditor) composeNew(at time.Time) (*provider.Request, error) {
	e, err := a.newEvent()
	if err != nil {
		return nil, err
	}
	return e.compose(at)
}

// signedWrongly reports whether a careful target could see the fault: not
// every request is signed, and not every signature covers a time.
func (a *auditor) signedWrongly(out *provider.Request, cause provider.Cause) bool {
	if a.Target.Signer != nil {
		return true
	}
	refusal, ok := errors.AsType[*provider.Refusal](a.Source.Provider.Verify(out, time.Now()))
	return ok && refusal.Cause == cause
}

// refuses sends what the target should refuse. wouldShow says whether the probe
// can be relied on to show an effect, and acted is the finding if it does.
func (a *auditor) refuses(ctx context.Context, out *provider.Request, wouldShow bool, acted Finding) (Finding, error) {
	reply := a.sender.Send(ctx, out)
	n, err := a.meter.effects(ctx)
	switch {
	case wouldShow && n.acted():
		return acted, err
	case refused(reply):
		return findingOf(Passed, "%s", answer(reply)), err
	case wouldShow:
		return findingOf(Warning, "%s in place of a 4xx, but did not act", answer(reply)), err
	default:
		return findingOf(Unproven, "%s in place of a 4xx; %s", answer(reply), cmp.Or(a.meter.doubt, "the probe showed no effect of the first body")), err
	}
}
