package receiver

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/hookonce/hookonce/receiver/provider"
	"github.com/hookonce/hookonce/storage"
)

// longestType bounds what every index entry and counter carries.
const longestType = 256

// keyError is a caller's mistake with its idempotency key.
type keyError struct {
	status int
	error
}

// prepare identifies and routes an authentic webhook. Its error is a keyError.
func (r *Receiver) prepare(w *webhook) (*storage.Arrival, error) {
	identity, err := w.source.Provider.Identify(w.Request)
	if err != nil {
		return nil, keyError{http.StatusBadRequest, err}
	}
	event := &storage.Event{
		ID:         storage.NewID(w.arrived),
		Source:     w.source.Name,
		ProviderID: identity.ID,
		Type:       clipType(identity.Type),
		ReceivedAt: w.arrived,
		Size:       len(w.Body),
	}
	if identity.ID != "" {
		event.Identity = storage.IdentityOfID(identity.ID)
	} else if identity.Digest != "" {
		event.Identity = storage.IdentityOfDigest(identity.Digest)
	}

	w.source.Provider.Redact(w.Request)
	r.options.Route(w.config, event, w.Request)
	return &storage.Arrival{
		Event:   event,
		Payload: seal(w.Request),
		BodySum: xxhash.Sum64(w.Text()),
		Window:  identity.Window,
		Strict:  identity.Strict,
	}, nil
}

// admit stores an arrival, or finds that it is a repeat.
func (r *Receiver) admit(ctx context.Context, arrival *storage.Arrival) (storage.Receipt, error) {
	receipt, err := r.options.Store.Accept(ctx, arrival)
	if err != nil {
		return receipt, err
	}
	if receipt.Differs && arrival.Strict {
		return receipt, keyError{http.StatusUnprocessableEntity, errors.New("this idempotency key was used with another body")}
	}
	r.report(ctx, arrival.Event, receipt)
	return receipt, nil
}

func clipType(eventType string) string {
	if len(eventType) <= longestType {
		return eventType
	}
	return strings.ToValidUTF8(eventType[:longestType], "") // the cut may split a character
}

func seal(request *provider.Request) storage.Sealed {
	return (&storage.Payload{Header: request.Header, Query: request.Query, Body: request.Body}).Seal()
}

func (r *Receiver) report(ctx context.Context, event *storage.Event, receipt storage.Receipt) {
	log := r.options.Log
	if log.Enabled(ctx, slog.LevelDebug) {
		log.Debug("received", "event", receipt.Event, "source", event.Source, "type", event.Type, "repeat", receipt.Repeat)
	}
	for i := range event.Deliveries {
		if delivery := &event.Deliveries[i]; delivery.Status == storage.Dead && !receipt.Repeat {
			log.Error("delivery is dead", "target", delivery.Target, "event", event.ID, "reason", delivery.Error)
		}
	}
}
