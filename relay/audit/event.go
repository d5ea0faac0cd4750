package audit

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/receiver/provider"
	"github.com/hookonce/hookonce/relay"
	"github.com/hookonce/hookonce/storage"
)

const (
	placeholder = "{{id}}"
	addedField  = "hookonce_audit"
)

// event is one made-up event on its way to the target.
type event struct {
	target  *configs.Target
	message relay.Message
}

// newEvent has a fresh key and a fresh ID, since a sound target may know an
// event by either.
func (a *auditor) newEvent() (*event, error) {
	now := time.Now()
	e := &event{target: a.Target, message: relay.Message{
		Event:    &storage.Event{ID: storage.NewID(now), Source: a.Source.Name, ReceivedAt: now},
		Provider: a.Source.Provider,
		Key:      relay.NewKey(),
	}}
	return e, e.receive(&provider.Request{URL: a.Source.URL, Header: http.Header{}, Body: a.freshBody()})
}

// receive leaves a request as the provider and then the receiver would.
func (e *event) receive(request *provider.Request) error {
	from := e.message.Provider
	if err := from.Sign(request, time.Now()); err != nil && e.carriesProvidersSignature() {
		return fmt.Errorf("cannot make up an event: %w", err)
	}
	identity, _ := from.Identify(request) // Sign has added any ID that it needs
	from.Redact(request)
	e.message.Event.ProviderID, e.message.Event.Type, e.message.Request = identity.ID, identity.Type, request
	return nil
}

func (e *event) carriesProvidersSignature() bool {
	return e.target.Signer == nil && e.target.Transform == nil
}

// compose builds the next attempt.
func (e *event) compose(now time.Time) (*provider.Request, error) {
	e.message.Attempt++
	return relay.Compose(e.target, e.message, now)
}

// withAnotherBody is the same event under the same key, with one more field.
// Its ID stays, as it would if a transform changed between two attempts.
func (e *event) withAnotherBody() (*event, error) {
	other, request := *e, *e.message.Request
	request.Header = request.Header.Clone()
	if e.target.Transform == nil {
		request.Body = withAddedField(request.Body, request.Header)
		return &other, other.receive(&request)
	}
	// The transform would drop the field, so it is added to the result.
	out, err := relay.Compose(e.target, e.message, time.Now())
	if err != nil {
		return nil, err
	}
	plain := *e.target
	plain.Transform = nil
	out.Body = withAddedField(out.Body, out.Header)
	other.target, other.message.Request = &plain, out
	return &other, nil
}

func withAddedField(body []byte, header http.Header) []byte {
	if gjson.ParseBytes(body).IsObject() {
		if changed, err := sjson.SetBytes(body, addedField, true); err == nil {
			return changed
		}
	}
	if strings.Contains(header.Get("Content-Type"), "urlencoded") {
		return slices.Concat(bytes.TrimSpace(body), []byte("&"+addedField+"=true"))
	}
	return slices.Concat(body, []byte("\n"))
}

// freshBody fills in the placeholders, or else changes the event's ID, if the
// body holds it. Nine digits do for a JSON number, and fit a 32-bit column.
func (a *auditor) freshBody() []byte {
	digits := strconv.Itoa(1e8 + rand.IntN(9e8))
	if bytes.Contains(a.Body, []byte(placeholder)) {
		return bytes.ReplaceAll(a.Body, []byte(placeholder), []byte(digits))
	}
	old := a.idOf(a.Body)
	fresh := freshID(old, digits)
	// The same text may stand elsewhere too: the ID is where changing it counts.
	const mostTries = 1000
	for at, tries := 0, 0; old != "" && tries < mostTries; tries++ {
		next := bytes.Index(a.Body[at:], []byte(old))
		if next < 0 {
			break
		}
		at += next + len(old)
		if body := slices.Concat(a.Body[:at-len(old)], []byte(fresh), a.Body[at:]); a.idOf(body) == fresh {
			return body
		}
	}
	return slices.Clone(a.Body)
}

func (a *auditor) idOf(body []byte) string {
	identity, _ := a.Source.Provider.Identify(&provider.Request{Header: http.Header{}, Body: body}) // no ID is no error here
	return identity.ID
}

// freshID keeps an ID's form: a number stays a number, and a UUID a UUID.
func freshID(old, digits string) string {
	const long = 20
	switch {
	case strings.Trim(old, "0123456789") == "":
		return digits
	case len(old) >= long:
		return old[:len(old)-len(digits)] + digits
	default:
		return old + digits
	}
}
