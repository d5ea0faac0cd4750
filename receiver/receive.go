package receiver

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/receiver/listen"
	"github.com/hookonce/hookonce/receiver/provider"
	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/web/problem"
)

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
	if r.stopping.Load() || !r.inFlight.TryAcquire(1) {
		return r.fail(c, w, errStopping)
	}
	defer r.inFlight.Release(1)

	memory := r.memory.open(c.Response().Writer)
	defer memory.shrink(0)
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
	if !r.storing.enter() {
		return r.fail(c, w, storage.ErrOverloaded)
	}
	defer r.storing.leave()
	arrival, err := r.prepare(w)
	if err != nil {
		return r.fail(c, w, err)
	}
	// A sender that has hung up may never try again, so its event is still stored.
	receipt, err := r.admit(context.WithoutCancel(c.Request().Context()), arrival)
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
		r.keep(context.WithoutCancel(c.Request().Context()), w, refusal)
		switch refusal.Cause {
		case CauseAddress:
			return problem.Write(c.Response(), http.StatusForbidden, "")
		case CauseTooLarge:
			return problem.Write(c.Response(), http.StatusRequestEntityTooLarge, fmt.Sprintf("the limit is %d bytes", w.source.MaxBody))
		}
		if w.source.Provider.Name() == "basic" {
			// Some senders show their credentials only when challenged.
			c.Response().Header().Set("WWW-Authenticate", `Basic realm="hookonce"`)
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
