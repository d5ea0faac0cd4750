package receiver

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/labstack/echo/v4"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/receiver/listen"
	"github.com/hookonce/hookonce/receiver/provider"
	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/web/problem"
)

// longestType bounds what every index entry and counter carries.
const longestType = 256

// webhook is one request on its way in.
type webhook struct {
	*provider.Request
	config *configs.Config
	source *configs.Source
	// slash says that the path ended in one.
	slash   bool
	peer    string
	arrived time.Time
}

func (r *Receiver) receive(c echo.Context) error {
	w := r.address(c.Request())
	if w == nil {
		r.options.Observer.Refused("", CauseUnknownSource)
		return problem.Write(c.Response(), http.StatusNotFound, ErrUnknownSource.Error())
	}
	if r.stopping.Load() {
		return r.fail(c, w, errStopping)
	}

	memory := r.memory.open(c.Response().Writer)
	defer memory.release()
	if err := read(c.Request(), w, memory); err != nil {
		return r.fail(c, w, err)
	}

	if err := checkAddress(w); err != nil {
		return r.fail(c, w, err)
	}
	if reply, ok := w.source.Provider.Handshake(w.Request, w.arrived); ok {
		return answer(c, reply)
	}
	if w.Method != http.MethodPost {
		c.Response().Header().Set("Allow", http.MethodPost)
		return problem.Write(c.Response(), http.StatusMethodNotAllowed, "webhooks are sent by POST")
	}
	if err := w.source.Provider.Verify(w.Request, w.arrived); err != nil {
		return r.fail(c, w, err)
	}

	defer listen.Vouch(c.Request().Context())()
	receipt, err := r.admit(c.Request().Context(), w, storage.Identity{})
	if err != nil {
		return r.fail(c, w, err)
	}
	r.options.Observer.Received(w.source.Name, receipt.Repeat, time.Since(w.arrived))
	if receipt.Repeat {
		c.Response().Header().Set("Idempotent-Replayed", "true")
	}
	return answer(c, w.source.Provider.Accepted(receipt.Event.String()))
}

// address finds the source that a request is for, if there is one.
func (r *Receiver) address(request *http.Request) *webhook {
	path, slash := strings.CutSuffix(request.URL.Path, "/")
	config := r.options.Config()
	source := config.Sources[strings.TrimPrefix(path, "/hooks/")]
	if source == nil {
		return nil
	}
	request.Header["Host"] = []string{request.Host}
	return &webhook{
		Request: &provider.Request{Method: request.Method, URL: signedURL(source, slash), Query: request.URL.RawQuery, Header: request.Header},
		config:  config,
		source:  source,
		slash:   slash,
		peer:    request.RemoteAddr,
		arrived: time.Now(),
	}
}

// signedURL is the address that the provider has, and may have signed.
func signedURL(source *configs.Source, slash bool) string {
	if slash && strings.HasSuffix(source.URL, "/hooks/"+source.Name) {
		return source.URL + "/"
	}
	return source.URL
}

// keyError is a caller's mistake with its idempotency key.
type keyError struct {
	status int
	error
}

// admit stores an authentic webhook, or finds that it is a repeat. The
// fallback identifies it if nothing in it does.
func (r *Receiver) admit(ctx context.Context, w *webhook, fallback storage.Identity) (storage.Receipt, error) {
	identity, err := w.source.Provider.Identify(w.Request)
	if err != nil {
		return storage.Receipt{}, keyError{http.StatusBadRequest, err}
	}
	event := &storage.Event{
		ID:         storage.NewID(w.arrived),
		Source:     w.source.Name,
		ProviderID: identity.ID,
		Identity:   fallback,
		Type:       identity.Type[:min(len(identity.Type), longestType)],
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
	receipt, err := r.options.Store.Accept(ctx, &storage.Arrival{
		Event:   event,
		Payload: seal(w.Request),
		BodySum: xxhash.Sum64(w.Text()),
		Window:  identity.Window,
		Strict:  identity.Strict,
	})
	if err != nil {
		return receipt, err
	}
	if receipt.Differs && identity.Strict {
		return receipt, keyError{http.StatusUnprocessableEntity, errors.New("this idempotency key was used with another body")}
	}
	r.report(ctx, event, receipt)
	return receipt, nil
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

func answer(c echo.Context, reply provider.Reply) error {
	if reply.ContentType != "" {
		c.Response().Header().Set("Content-Type", reply.ContentType)
	}
	c.Response().WriteHeader(reply.Status)
	_, err := c.Response().Write(reply.Body)
	return err
}

// fail answers a webhook that was not stored.
func (r *Receiver) fail(c echo.Context, w *webhook, err error) error {
	source := w.source.Name
	if refusal, ok := errors.AsType[*provider.Refusal](err); ok {
		r.options.Observer.Refused(source, refusal.Cause)
		r.keep(c.Request().Context(), w, refusal)
		switch refusal.Cause {
		case CauseAddress:
			return problem.Write(c.Response(), http.StatusForbidden, "")
		case CauseTooLarge:
			return problem.Write(c.Response(), http.StatusRequestEntityTooLarge, fmt.Sprintf("the limit is %d bytes", w.source.MaxBody))
		}
		return problem.Write(c.Response(), http.StatusUnauthorized, "")
	}
	if mistake, ok := errors.AsType[keyError](err); ok {
		r.options.Observer.Refused(source, CauseKey)
		return problem.Write(c.Response(), mistake.status, mistake.Error())
	}
	if errors.Is(err, errIncomplete) {
		// Some providers never retry a 4xx, and the fault may be the network's.
		r.options.Observer.Refused(source, CauseIncomplete)
		return unavailable(c, err)
	}
	r.options.Observer.Refused(source, CauseUnavailable)
	r.failures.Do(func() { r.options.Log.Error("answering 503", "source", source, "error", err) })
	return unavailable(c, err)
}
