// Package provider knows what each webhook provider signs, where its event ID is and what
// answer it wants. To add a provider, add an entry to one of the presets files.
package provider

import (
	"errors"
	"fmt"
	"net/http"
	"time"
)

// Provider is a preset with one source's settings. It is immutable and safe for concurrent use.
type Provider struct {
	preset
	settings Settings
	secrets  []string // every text that must not be stored
	// ownID and ownType are the selectors that the source states in place of the preset's.
	ownID, ownType []selector
}

// scheme is one way in which a request proves who sent it.
type scheme interface {
	configure(s Settings) error
	// addSecret fails for a secret that is not of the form this scheme takes.
	addSecret(secret string) error
	// carrier is where the proof travels.
	carrier() field
	verify(r *Request, now time.Time) *Refusal
	// sign returns errInapplicable if the request or the secrets are for another scheme.
	sign(r *Request, now time.Time) error
	resign(r *Request, now time.Time)
	unsign(h http.Header)
}

var errInapplicable = errors.New("the body is not of a kind that this provider sends")

// Cause is the kind of a refusal. The set is small and fixed, so it can label a metric.
type Cause string

// The causes of refusal.
const (
	Missing   Cause = "missing"   // no signature or credential
	Malformed Cause = "malformed" // one that cannot be read
	Stale     Cause = "stale"     // authentic, but signed too far from now
	Mismatch  Cause = "mismatch"  // made with another secret, or over other bytes
)

// Refusal says why a request is not authentic. Detail is for the operator, and quotes neither
// the request nor a secret.
type Refusal struct {
	Cause  Cause
	Detail string
}

func (r *Refusal) Error() string { return r.Detail }

func missing(f field) *Refusal { return &Refusal{Missing, f.String() + " is missing"} }

// inapplicable is the refusal of a scheme that has nothing to say about a request.
func inapplicable() *Refusal { return &Refusal{} }

// progress ranks refusals by how close the request came to passing.
func (r *Refusal) progress() int {
	switch r.Cause {
	case Missing:
		return 1
	case Malformed:
		return 2
	case Mismatch:
		return 3
	case Stale:
		return 4
	default:
		return 0
	}
}

// Name is the preset's name, in lower case.
func (p *Provider) Name() string { return p.name }

// SignsURL reports whether Verify needs Request.URL.
func (p *Provider) SignsURL() bool { return p.signsURL }

// Verify returns nil for an authentic request, and otherwise a *Refusal.
// A signature may cover Body or Content.
func (p *Provider) Verify(r *Request, now time.Time) error {
	if refusal := p.refusal(r, now); refusal != nil {
		return refusal
	}
	return nil
}

func (p *Provider) refusal(r *Request, now time.Time) *Refusal {
	var closest *Refusal
	for _, s := range p.schemes {
		refusal := s.verify(r, now)
		if refusal == nil {
			return nil
		}
		if closest == nil || refusal.progress() > closest.progress() {
			closest = refusal
		}
	}
	if closest != nil && closest.Cause == "" {
		return missing(p.schemes[0].carrier())
	}
	return closest
}

// Handshake answers a provider's check of the endpoint, verifying it first wherever the
// provider signs it. It returns false for any other request, and for a forged handshake.
func (p *Provider) Handshake(r *Request, now time.Time) (reply Reply, ok bool) {
	if p.handshake == nil {
		return Reply{}, false
	}
	return p.handshake(p, r, now)
}

// Accepted is the answer to a new event and to each of its repeats.
func (p *Provider) Accepted(eventID string) Reply {
	if p.reply.Status != 0 {
		return p.reply
	}
	return jsonReply(`{"id":` + jsonString(eventID) + `}`)
}

// Resign prepares r, a private copy of a stored request with the target's URL and Query, for
// one delivery attempt. Public-key signatures and those inside the body pass through.
// It never adds a credential and never changes r.Body.
func (p *Provider) Resign(r *Request, now time.Time) {
	for _, s := range p.schemes {
		s.resign(r, now)
	}
	for _, s := range p.legacy {
		s.resign(r, now)
	}
}

// Unsign removes every signature header of the provider.
func (p *Provider) Unsign(h http.Header) {
	for _, s := range p.schemes {
		s.unsign(h)
	}
	for _, s := range p.legacy {
		s.unsign(h)
	}
}

// Sign makes r look as the provider would send it: it adds the signature or credential, and any
// ID, type or Content-Type header that is missing. It rewrites Body or Query for schemes that
// sign inside them. A public-key scheme needs a private key among the secrets.
func (p *Provider) Sign(r *Request, now time.Time) error {
	p.dress(r)
	var err error
	for _, s := range p.schemes {
		if err = s.sign(r, now); !errors.Is(err, errInapplicable) {
			break
		}
	}
	if err != nil {
		return fmt.Errorf("sign as %s: %w", p.name, err)
	}
	return nil
}
