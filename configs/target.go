package configs

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/hookonce/hookonce/receiver/provider"
	"github.com/hookonce/hookonce/relay/expression"
)

const (
	maxTargets     = 256
	maxConcurrency = 1024
)

func (s *section) targets(c *Config) {
	if len(s.entries) > maxTargets {
		s.fail(s.key, fmt.Sprintf("there are %d; keep to at most %d", len(s.entries), maxTargets))
	}
	sources := c.SourceNames()
	s.each(func(name string, s *section) { c.Targets[name] = s.target(name, sources) })
}

func (s *section) target(name string, sources []string) *Target {
	t := defaultTarget(name)
	one(s, "url", &t.URL, parseURL)
	s.routing(t, sources)
	s.signer(t)
	one(s, "key_header", &t.KeyHeader, t.parseHeaderName)
	s.within("headers", func(s *section) { s.headers(t) })
	s.within("tls", func(s *section) { t.TLS = s.clientTLS() })
	one(s, "timeout", &t.Timeout, parseDuration)
	one(s, "concurrency", &t.Concurrency, between(1, maxConcurrency))
	one(s, "rate", &t.Rate, parseRate)
	many(s, "give_up_on", &t.GiveUpOn, between(300, 599))
	s.within("retry", func(s *section) {
		one(s, "min", &t.Retry.Min, parseDuration)
		one(s, "max", &t.Retry.Max, parseDuration)
		one(s, "for", &t.Retry.For, parseDuration)
		s.ordered("min", t.Retry.Min, "max", t.Retry.Max)
	})

	switch {
	case t.URL == nil:
		s.refuse("url", "is missing; say where events go, such as http://127.0.0.1:3000/webhooks")
	case t.TLS != nil && t.URL.Scheme != "https":
		s.refuse("tls", "has no effect on an http:// URL; use https://, or remove it")
	}
	return t
}

// routing reads the keys that say which events a target gets, in what order and in what shape.
func (s *section) routing(t *Target, sources []string) {
	t.Sources = sources
	some(s, "sources", &t.Sources, func(text string) (string, error) {
		name := strings.TrimSpace(text)
		if len(sources) > 0 && !slices.Contains(sources, name) {
			return "", fmt.Errorf("%s is not a source; %s", entry{name: name}.shown(), suggest(name, "sources", sources))
		}
		return name, nil
	})
	if !s.has("sources") && len(sources) > 1 {
		s.refuse("sources", "may be left out only while there is one source; choose from ["+strings.Join(sources, ", ")+"]")
	}
	t.Sources = slices.Compact(slices.Sorted(slices.Values(t.Sources)))
	some(s, "types", &t.Types, parseType)
	one(s, "when", &t.When, written(expression.CompileCondition))
	one(s, "order_by", &t.OrderBy, written(expression.CompileKey))
	one(s, "transform", &t.Transform, written(expression.CompileTransform))
}

func written[T any](compile func(string) (*T, error)) func(string) (*T, error) {
	return func(text string) (*T, error) {
		if strings.TrimSpace(text) == "" {
			return nil, errors.New("is empty; write an expression, or leave the key out")
		}
		return compile(text)
	}
}

func parseType(text string) (string, error) {
	text = strings.TrimSpace(text)
	if text == "" || strings.Contains(text, ",") {
		return "", errors.New(`must be one event type or pattern; write several as ["invoice.*", "charge.succeeded"]`)
	}
	return text, nil
}

func (s *section) signer(t *Target) {
	var secrets []string
	some(s, "secret", &secrets, verbatim)
	if len(secrets) == 0 {
		return
	}
	var err error
	t.Signer, err = provider.NewSigner(secrets)
	for _, wrong := range settingErrors(err) {
		s.refuse("secret", wrong.Problem)
	}
}

func (s *section) headers(t *Target) {
	for _, e := range s.entries {
		name, err := t.parseHeaderName(e.name)
		switch {
		case e.stray:
			continue // refused with the unknown keys
		case err != nil:
		case name == t.KeyHeader:
			err = errors.New("carries the idempotency key, which hookonce sets; remove it")
		case t.Headers[name] != nil:
			err = errors.New("is already set in another letter case; keep one of them")
		}
		if err != nil {
			s.get(e.name)
			s.failAt(e.line, s.key, e.shown()+" "+err.Error())
			continue
		}
		var value string
		one(s, e.name, &value, parseHeaderValue)
		t.Headers.Set(name, value)
	}
}

func (t *Target) parseHeaderName(text string) (string, error) {
	name := http.CanonicalHeaderKey(strings.TrimSpace(text))
	if !httpguts.ValidHeaderFieldName(name) {
		return "", errors.New("is not a header name; use letters, digits and -, as in X-Api-Key")
	}
	own := []string{"Host", "Content-Length", "Content-Encoding", "Transfer-Encoding", "Connection", "Keep-Alive", "Upgrade", "Te", "Trailer"}
	if t.Signer != nil {
		own = append(own, "Webhook-Id", "Webhook-Timestamp", "Webhook-Signature")
	}
	if slices.Contains(own, name) || strings.HasPrefix(name, "Hookonce-") {
		return "", errors.New("is a header that hookonce sets itself; use another")
	}
	return name, nil
}

func parseHeaderValue(text string) (string, error) {
	text = strings.TrimSpace(text)
	if text == "" || !httpguts.ValidHeaderFieldValue(text) {
		return "", errors.New("must be one line of text, neither empty nor with control characters")
	}
	return text, nil
}
