package provider

import (
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Identity says which requests are copies of one event.
// With ID and Digest both empty, the request is always a new event.
type Identity struct {
	ID     string        // the provider's event ID with every digit and letter; "" if it has none
	Digest string        // set instead of ID for providers that send none: what identifies the request...
	Window time.Duration // ...and for how long
	Type   string
	Strict bool // the same ID with another body is to be refused
}

// Identify reads an authentic request's identity; call it before Redact. It fails only for
// idempotency-key sources, with an error that is meant for the sender.
func (p *Provider) Identify(r *Request) (Identity, error) {
	identity := Identity{Type: read(p.eventType, r), Strict: p.strict}
	if p.strict {
		var err error
		identity.ID, err = idempotencyKey(r)
		return identity, err
	}
	if id := read(p.id, r); usableID(p.id, id, r) {
		identity.ID = id
	} else if digest := read(p.digest, r); digest != "" {
		identity.Digest, identity.Window = digest, p.window
	}
	return identity, nil
}

// usableID turns down a blank or a JSON boolean, which would merge unrelated events.
func usableID(from selector, id string, r *Request) bool {
	if f, ok := from.(field); ok && f.place == inJSON && (id == "true" || id == "false") {
		return !gjson.GetBytes(r.document(), f.name).IsBool()
	}
	return strings.TrimSpace(id) != ""
}
