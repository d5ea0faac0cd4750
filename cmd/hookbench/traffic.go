package main

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/hookonce/hookonce/receiver/provider"
)

// signedURL is only ever signed, never called.
const signedURL = "https://hooks.example.com/bench"

// traffic makes a provider's requests for one source.
type traffic struct {
	source         string // new for each run, so that a database may be used again
	config         sourceConfig
	bodies         bodySource
	signer, forger *provider.Provider
	signsInBody    bool // so that the bytes differ from try to try
}

func newTraffic(o *options) (t *traffic, err error) {
	t = &traffic{source: "b" + randomHex(3), config: sourceConfig{Provider: o.provider}}
	// Only generated Stripe bodies hold an ID where the provider has it.
	if (o.provider != "stripe" || o.bodies != "") && o.provider != "idempotency-key" {
		t.config.ID = []string{"header:" + eventHeader}
	}
	if o.provider != "stripe" && o.routes > 1 {
		t.config.Type = "json:type"
	}
	if t.forger, err = t.withNewSecret(); err != nil {
		return nil, err
	}
	if t.signer, err = t.withNewSecret(); err != nil {
		return nil, err
	}
	if t.signer.SignsURL() {
		t.config.SignedURL = signedURL
	}

	probe := t.signer.Sample(time.Now())
	sample := bytes.Clone(probe.Body)
	probe.URL = t.config.SignedURL
	if err := t.signer.Sign(probe, time.Now()); err != nil {
		return nil, err
	}
	t.signsInBody = !bytes.Equal(probe.Body, sample)

	switch {
	case o.bodies == "" && !t.signsInBody:
		t.bodies = invoiceBodies(int(o.size), o.routes, o.orderKeys())
	case o.filter || o.ordered || o.routes > 1:
		err = errors.New("--filter, --ordered and --routes read generated bodies, so they go with neither --bodies nor a provider that signs inside the body")
	case o.bodies != "":
		t.bodies, err = folderBodies(o.bodies)
	default:
		t.bodies = func(buf []byte, _ int) []byte { return append(buf, sample...) }
	}
	return t, err
}

// withNewSecret gives the source a new secret and returns the provider that signs with it.
func (t *traffic) withNewSecret() (*provider.Provider, error) {
	secret, err := newSecret(t.config.Provider)
	if err != nil {
		return nil, err
	}
	t.config.Secret = []string{secret}
	p, err := t.config.provider()
	if err != nil {
		return nil, fmt.Errorf("cannot play --provider %s: %w", t.config.Provider, err)
	}
	return p, nil
}

// newSecret makes a secret of the provider's form: a private key where it has key pairs.
func newSecret(providerName string) (string, error) {
	switch providerName {
	case "sendgrid":
		key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		if err != nil {
			return "", err
		}
		der, err := x509.MarshalPKCS8PrivateKey(key)
		return base64.StdEncoding.EncodeToString(der), err
	case "discord":
		return randomHex(64), nil
	case "basic":
		return "bench:" + randomHex(16), nil
	default:
		return randomHex(16), nil // passes as text, hexadecimal and base64 alike
	}
}

func randomHex(size int) string {
	raw := make([]byte, size)
	_, _ = rand.Read(raw) // documented never to fail
	return hex.EncodeToString(raw)
}

// appendRequest signs a body now and appends the request as it crosses the wire.
func (t *traffic) appendRequest(wire []byte, r request, body []byte) ([]byte, error) {
	number := []string{strconv.Itoa(r.event)}
	signed := provider.Request{URL: t.config.SignedURL, Header: http.Header{eventHeader: number}, Body: body}
	if t.config.Provider == "idempotency-key" {
		signed.Header["Idempotency-Key"] = number
	}
	signer := t.signer
	if r.forged {
		signer = t.forger
	}
	if err := signer.Sign(&signed, time.Now()); err != nil {
		return nil, err
	}

	wire = appendAll(wire, "POST /hooks/", t.source)
	if signed.Query != "" {
		wire = appendAll(wire, "?", signed.Query)
	}
	wire = appendAll(wire, " HTTP/1.1\r\nHost: localhost\r\nUser-Agent: hookbench\r\nContent-Length: ", strconv.Itoa(len(signed.Body)), "\r\n")
	for name, values := range signed.Header {
		wire = appendAll(wire, name, ": ", values[0], "\r\n")
	}
	return append(appendAll(wire, "\r\n"), signed.Body...), nil
}

func appendAll(buf []byte, texts ...string) []byte {
	for _, text := range texts {
		buf = append(buf, text...)
	}
	return buf
}
