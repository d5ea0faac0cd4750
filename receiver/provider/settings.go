package provider

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Settings are one source's settings.
type Settings struct {
	Provider    string        // in any letter case
	Secrets     []string      // for provider basic, each is user:password
	Tolerance   time.Duration // 0: the preset's
	ID, Type    []string      // json:PATH, header:NAME, form:NAME, body or none; several make a composite
	HMAC        *HMACSettings
	Token       *TokenSettings
	VerifyToken string // meta's handshake
	Salt        string // paytr's merchant_salt
	MerchantID  string // iyzico subscriptions
}

// HMACSettings describe the signature of a source with provider hmac.
type HMACSettings struct {
	Header          string
	Algorithm       string // sha1, sha256 (the default), sha384 or sha512
	Encoding        string // hex (the default), base64 or base64url
	Prefix          string
	TimestampHeader string
	Signed          string // the default is {body}, or {timestamp}.{body} with a TimestampHeader
}

// TokenSettings say where a source with provider token finds it.
type TokenSettings struct{ Header, Query string }

// SettingError names a YAML key under the source, what is wrong with it and what would be
// right. It never holds a secret.
type SettingError struct{ Key, Problem string }

func (e *SettingError) Error() string { return e.Key + ": " + e.Problem }

func wrong(key, format string, args ...any) error {
	return &SettingError{key, fmt.Sprintf(format, args...)}
}

// join is errors.Join that keeps the list flat, so that a caller need unwrap only once.
func join(errs ...error) error {
	var flat []error
	for _, err := range errs {
		if list, ok := err.(interface{ Unwrap() []error }); ok {
			flat = append(flat, list.Unwrap()...)
		} else {
			flat = append(flat, err)
		}
	}
	return errors.Join(flat...)
}

const (
	defaultTolerance = 5 * time.Minute
	// bodyWindow is how long equal bodies count as one event under id: body.
	bodyWindow = time.Hour
)

// New builds a source's Provider. It reports every problem together, as errors.Join of *SettingError.
func New(s Settings) (*Provider, error) {
	found, ok := findPreset(s.Provider)
	if !ok {
		problem := fmt.Sprintf("%q is not a provider", s.Provider)
		if s.Provider == "" {
			problem = "is missing"
		}
		return nil, join(wrong("provider", "%s; use one of %s", problem, strings.Join(Names(), ", ")))
	}
	p := &Provider{preset: found, settings: s}
	p.settings.Secrets = slices.Clone(s.Secrets)
	p.settings.Tolerance = cmp.Or(s.Tolerance, p.tolerance, defaultTolerance)
	if err := join(p.checkKeys(s), p.buildSchemes(), p.overrideID(s.ID), p.overrideType(s.Type)); err != nil {
		return nil, err
	}
	p.secrets = secretTexts(p.name, s)
	return p, nil
}

// checkKeys finds the settings that the preset lacks, and those that it would ignore.
func (p *Provider) checkKeys(s Settings) error {
	var errs []error
	for _, k := range []struct {
		key, owner, meaning string
		set                 bool
	}{
		{"hmac", "hmac", "say where the signature is, as in hmac: {header: X-Signature}", s.HMAC != nil},
		{"token", "token", "say where the token is, as in token: {header: X-Token} or token: {query: token}", s.Token != nil},
		{"salt", "paytr", "set it to the merchant_salt shown beside the merchant_key", s.Salt != ""},
		{"verify_token", "meta", "", s.VerifyToken != ""},
		{"merchant_id", "iyzico", "", s.MerchantID != ""},
	} {
		if k.set && k.owner != p.name {
			errs = append(errs, wrong(k.key, "applies only to provider %s; remove it", k.owner))
		} else if !k.set && slices.Contains(p.needs, k.key) {
			errs = append(errs, wrong(k.key, "is missing; %s", k.meaning))
		}
	}
	if len(s.ID) == 0 && slices.Contains(p.needs, "id") {
		errs = append(errs, wrong("id", "is missing; provider %s must be told what identifies an event: json:PATH, header:NAME, form:NAME, body or none", p.name))
	}
	if s.Tolerance < 0 {
		errs = append(errs, wrong("tolerance", "is negative; use a duration such as 5m"))
	}
	return join(errs...)
}

func (p *Provider) buildSchemes() error {
	var errs []error
	if p.build != nil {
		errs = append(errs, p.build(&p.preset, p.settings))
	}
	for _, s := range slices.Concat(p.schemes, p.legacy) {
		if err := s.configure(p.settings); err != nil {
			errs = append(errs, wrong("hmac.signed", "%v", err))
		}
	}
	switch {
	case p.secretHint != "":
		errs = append(errs, addSecrets(slices.Concat(p.schemes, p.legacy), p.settings.Secrets, p.secretHint))
	case len(p.settings.Secrets) > 0:
		errs = append(errs, wrong("secret", "would not be checked, as provider %s accepts every request; remove it or choose another provider", p.name))
	}
	return join(errs...)
}

// addSecrets offers each secret to each scheme. A secret is wrong if none takes it.
func addSecrets(schemes []scheme, secrets []string, hint string) error {
	if len(secrets) == 0 {
		return wrong("secret", "is missing; set it to %s", hint)
	}
	var errs []error
	for i, secret := range secrets {
		which := ""
		if len(secrets) > 1 {
			which = fmt.Sprintf("number %d ", i+1)
		}
		if strings.TrimSpace(secret) == "" {
			errs = append(errs, wrong("secret", "%sis empty; set it to %s", which, hint))
			continue
		}
		var refused []error
		for _, s := range schemes {
			if err := s.addSecret(secret); err != nil {
				refused = append(refused, err)
			}
		}
		if len(refused) > 0 && len(refused) == len(schemes) {
			errs = append(errs, wrong("secret", "%s%v", which, refused[0]))
		}
	}
	return join(errs...)
}

func (p *Provider) overrideID(texts []string) error {
	if len(texts) == 0 {
		return nil
	}
	if p.strict {
		return wrong("id", "cannot be set, as provider %s always uses the Idempotency-Key header; remove it or use provider token", p.name)
	}
	parts, err := parseSelectors(texts)
	if err != nil {
		return wrong("id", "%v", err)
	}
	p.id, p.digest, p.ownID = composite(parts), nil, parts
	if len(parts) == 1 {
		p.id = parts[0]
	}
	if slices.Contains(parts, selector(wholeBody{})) {
		p.id, p.digest, p.window = nil, hashed{p.id}, bodyWindow
	}
	return nil
}

func (p *Provider) overrideType(texts []string) error {
	if len(texts) == 0 {
		return nil
	}
	parts, err := parseSelectors(texts)
	if err != nil {
		return wrong("type", "%v", err)
	}
	p.eventType, p.ownType = dotted(parts), parts
	return nil
}
