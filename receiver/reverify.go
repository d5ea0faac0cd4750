package receiver

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/receiver/provider"
	"github.com/hookonce/hookonce/storage"
)

// ErrUnknownSource means that no source has the name given.
var ErrUnknownSource = errors.New("no source has this name")

// Reverified says what became of a source's refused requests.
type Reverified struct {
	Checked  int `json:"checked"`
	Admitted int `json:"admitted"`
	// Repeats were authentic, but their event had got through already.
	Repeats      int `json:"repeats"`
	StillRefused int `json:"still_refused"`
}

// Reverify checks a source's refused requests again, oldest first, under
// today's settings but as of the time each arrived. The authentic ones go
// through the usual dedupe, and leave the list.
func (r *Receiver) Reverify(ctx context.Context, name string) (Reverified, error) {
	var tally Reverified
	config := r.options.Config()
	if config.Sources[name] == nil {
		return tally, ErrUnknownSource
	}
	if err := r.reverifying.Acquire(ctx, 1); err != nil {
		return tally, err
	}
	defer r.reverifying.Release(1)
	refusals, err := r.Refusals(ctx, name)
	if err != nil {
		return tally, err
	}
	for _, refusal := range slices.Backward(refusals) {
		passed, err := r.readmit(ctx, config, refusal, &tally)
		if err != nil {
			return tally, err
		}
		tally.Checked++
		if !passed {
			tally.StillRefused++
			continue
		}
		// It must go before the next is admitted, which may take over its dedupe record.
		if err := r.refusals.Delete(context.WithoutCancel(ctx), refusal.ID.String()); err != nil {
			return tally, err
		}
	}
	return tally, nil
}

// readmit reports whether a refused request passes now, and counts its event.
func (r *Receiver) readmit(ctx context.Context, config *configs.Config, refusal Refusal, tally *Reverified) (bool, error) {
	if err := ctx.Err(); err != nil {
		return false, err
	}
	w, err := r.recall(ctx, config, refusal)
	if w == nil || checkAddress(w) != nil {
		return false, err
	}
	if _, handshake := w.source.Provider.Handshake(w.Request, w.arrived); handshake {
		return true, nil
	}
	if w.source.Provider.Reverify(w.Request, w.arrived) != nil {
		return false, nil
	}
	receipt, err := r.admitLate(ctx, w, refusal.ID)
	switch _, misuse := errors.AsType[keyError](err); {
	case misuse:
		return false, nil
	case err != nil:
		return false, err
	case receipt.Repeat:
		tally.Repeats++
	default:
		tally.Admitted++
	}
	r.options.Observer.Received(w.source.Name, receipt.Repeat, 0)
	return true, nil
}

func (r *Receiver) admitLate(ctx context.Context, w *webhook, refusal storage.ID) (storage.Receipt, error) {
	arrival, err := r.prepare(w)
	if err != nil {
		return storage.Receipt{}, err
	}
	event := arrival.Event
	if event.Identity.IsZero() { // even one with no ID must not be admitted twice
		event.Identity = storage.IdentityOfDigest("refusal " + refusal.String())
	}
	records, err := r.options.Store.Find(ctx, event.Identity)
	if err != nil {
		return storage.Receipt{}, err
	}
	for _, seen := range records {
		// A later event with the same digest keeps its record, for its retries.
		if seen.Source == event.Source && seen.Event.Compare(event.ID) > 0 && !arrival.Judge(&seen).Repeat {
			event.Identity = storage.IdentityOfDigest("before " + seen.Event.String())
		}
	}
	return r.admit(ctx, arrival)
}

// recall rebuilds a refused webhook. It is nil if the request was not kept.
func (r *Receiver) recall(ctx context.Context, config *configs.Config, refusal Refusal) (*webhook, error) {
	payload, err := storage.LoadPayload(ctx, r.options.Store, storage.AttachmentID(r.refusals.Kind, refusal.ID.String()))
	if errors.Is(err, storage.ErrDamaged) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	w := &webhook{
		Request: &provider.Request{Method: http.MethodPost, Query: payload.Query, Header: payload.Header, Body: payload.Body},
		config:  config,
		source:  config.Sources[refusal.Source],
		slash:   refusal.Slash,
		peer:    refusal.Peer,
		arrived: refusal.At,
	}
	if w.source == nil {
		return w, nil
	}
	w.URL = signedURL(w.source, w.slash)
	_ = w.Inflate(w.source.MaxBody) // what is too large is checked as it came
	return w, nil
}

// Refused is a kept request as an event would see it.
type Refused struct {
	Refusal
	ProviderID, Type string
	Text             []byte
}

// EraseRefusals erases the refused requests that match, or with dryRun only
// counts them.
func (r *Receiver) EraseRefusals(ctx context.Context, source string, matches func(Refused) bool, dryRun bool) (int, error) {
	refusals, err := r.Refusals(ctx, source)
	if err != nil {
		return 0, err
	}
	var keys []string
	for _, refusal := range refusals {
		w, err := r.recall(ctx, r.options.Config(), refusal)
		if err != nil {
			return 0, err
		}
		refused := Refused{Refusal: refusal}
		if w != nil {
			refused.Text = w.Text()
		}
		if w != nil && w.source != nil {
			identity, _ := w.source.Provider.Identify(w.Request) // with a bad key it has no ID
			refused.ProviderID, refused.Type = identity.ID, identity.Type
		}
		if matches(refused) {
			keys = append(keys, refusal.ID.String())
		}
	}
	if dryRun {
		return len(keys), nil
	}
	return len(keys), r.refusals.Delete(ctx, keys...)
}
