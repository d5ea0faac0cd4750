package provider_test

import (
	"bytes"
	"compress/gzip"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/receiver/provider"
)

const (
	secret       = "correct-horse-battery"
	publicURL    = "https://hooks.example.com/hooks/source"
	digestHeader = "Hookonce-Credential-Digest"
	formType     = "application/x-www-form-urlencoded"
)

func now() time.Time { return time.Unix(1_800_000_000, 0) }

// secretFor makes a secret of the form that a provider takes; a private key where it signs with one.
func secretFor(name, phrase string) string {
	seed := sha256.Sum256([]byte(phrase))
	switch name {
	case "standard-webhooks", "svix", "openai", "clerk", "resend":
		return "whsec_" + b64(seed[:])
	case "adyen":
		return hex.EncodeToString(seed[:])
	case "discord":
		return hex.EncodeToString(ed25519.NewKeyFromSeed(seed[:]))
	case "sendgrid":
		return b64(must(x509.MarshalPKCS8PrivateKey(must(ecdsa.ParseRawPrivateKey(elliptic.P256(), seed[:])))))
	case "basic":
		return "user:" + phrase
	default:
		return phrase
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// settings are the least that a provider needs.
func settings(name string) provider.Settings {
	s := provider.Settings{Provider: name, Secrets: []string{secretFor(name, secret)}}
	info, _ := provider.Describe(name)
	if info.SecretHint == "" {
		s.Secrets = nil
	}
	for _, key := range info.Needs {
		switch key {
		case "id":
			s.ID = []string{"json:event.id"}
		case "hmac":
			s.HMAC = &provider.HMACSettings{Header: "X-Partner-Signature"}
		case "token":
			s.Token = &provider.TokenSettings{Header: "X-Token"}
		case "salt":
			s.Salt = "a-pinch-of-salt"
		}
	}
	return s
}

func withOtherSecret(s provider.Settings) provider.Settings {
	s.Secrets = []string{secretFor(s.Provider, "another-secret-entirely")}
	return s
}

func build(tb testing.TB, s provider.Settings) *provider.Provider {
	tb.Helper()
	p, err := provider.New(s)
	require.NoError(tb, err)
	return p
}

func preset(tb testing.TB, name string) *provider.Provider {
	tb.Helper()
	return build(tb, settings(name))
}

// request takes headers as pairs of name and value.
func request(body string, headers ...string) *provider.Request {
	r := &provider.Request{Method: http.MethodPost, URL: publicURL, Header: http.Header{}, Body: []byte(body)}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Add(headers[i], headers[i+1])
	}
	return r
}

func sign(tb testing.TB, p *provider.Provider, r *provider.Request) *provider.Request {
	tb.Helper()
	require.NoError(tb, p.Sign(r, now()))
	return r
}

func signedSample(tb testing.TB, p *provider.Provider) *provider.Request {
	tb.Helper()
	r := p.Sample(now())
	r.URL = publicURL
	return sign(tb, p, r)
}

func clone(r *provider.Request) *provider.Request {
	c := *r
	c.Header, c.Body = r.Header.Clone(), bytes.Clone(r.Body)
	return &c
}

// edited is a copy of r with one piece of its body replaced.
func edited(tb testing.TB, r *provider.Request, old, replacement string) *provider.Request {
	tb.Helper()
	require.Contains(tb, string(r.Body), old)
	c := clone(r)
	c.Body = bytes.Replace(r.Body, []byte(old), []byte(replacement), 1)
	return c
}

func identify(tb testing.TB, p *provider.Provider, r *provider.Request) provider.Identity {
	tb.Helper()
	identity, err := p.Identify(r)
	require.NoError(tb, err)
	return identity
}

// cause is "" for an authentic request.
func cause(err error) provider.Cause {
	if err == nil {
		return ""
	}
	if refusal, ok := errors.AsType[*provider.Refusal](err); ok {
		return refusal.Cause
	}
	return "not a refusal"
}

func mac(key, message string) []byte {
	h := hmac.New(sha256.New, []byte(key))
	h.Write([]byte(message))
	return h.Sum(nil)
}

func hexMAC(message string) string { return hex.EncodeToString(mac(secret, message)) }
func b64(raw []byte) string        { return base64.StdEncoding.EncodeToString(raw) }

func gzipped(text []byte) []byte {
	var buffer bytes.Buffer
	w := gzip.NewWriter(&buffer)
	must(w.Write(text))
	must(0, w.Close())
	return buffer.Bytes()
}
