package provider

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"
)

// credential is the scheme of senders that present the secret itself and sign nothing.
type credential struct {
	in    field
	basic bool // as HTTP basic authentication

	secrets []string
}

func (*credential) configure(Settings) error   { return nil }
func (*credential) resign(*Request, time.Time) {}
func (c *credential) carrier() field           { return c.in }

func (c *credential) unsign(h http.Header) {
	if c.in.place == inHeader {
		delete(h, c.in.name)
	}
}

// addSecret trims the secret, as HTTP trims the header that would carry it.
func (c *credential) addSecret(secret string) error {
	if c.basic && !strings.Contains(secret, ":") {
		return errors.New("has no colon; write it as user:password")
	}
	c.secrets = append(c.secrets, c.normal(strings.TrimSpace(secret)))
	return nil
}

// normal is the form in which credentials are compared. A token pasted into a URL keeps its plus
// signs, which a query's reader takes for spaces.
func (c *credential) normal(value string) string {
	if c.in.place == inQuery {
		return strings.ReplaceAll(value, " ", "+")
	}
	return withoutBearer(value)
}

func withoutBearer(value string) string {
	value = strings.TrimSpace(value)
	if kind, token, found := strings.Cut(value, " "); found && strings.EqualFold(kind, "Bearer") {
		return strings.TrimSpace(token)
	}
	return value
}

// presented is the credential in r, in the form of a secret, or "".
func (c *credential) presented(r *Request) string {
	if !c.basic {
		return c.normal(c.in.read(r))
	}
	user, password, ok := (&http.Request{Header: r.Header}).BasicAuth()
	if !ok {
		return ""
	}
	return strings.TrimSpace(user + ":" + password)
}

func (c *credential) verify(r *Request, _ time.Time) *Refusal {
	presented := c.presented(r)
	switch {
	case c.in.absent(r):
		return missing(c.in)
	case presented == "":
		return &Refusal{Malformed, c.in.String() + " holds no credential of the expected kind"}
	case !slices.ContainsFunc(c.secrets, func(secret string) bool { return sameSecret(presented, secret) }):
		return c.mismatch()
	}
	return nil
}

func (c *credential) mismatch() *Refusal {
	return &Refusal{Mismatch, "the credential in " + c.in.String() + " does not match"}
}

// sameSecret compares hashes, so that its time gives away neither content nor length.
func sameSecret(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(x[:], y[:]) == 1
}

func (c *credential) sign(r *Request, _ time.Time) error {
	value := c.secrets[0]
	if c.basic {
		value = "Basic " + base64.StdEncoding.EncodeToString([]byte(value))
	} else if c.in == header("Authorization") && !strings.Contains(value, " ") {
		value = "Bearer " + value
	}
	return c.in.write(r, value)
}
