package configs

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hookonce/hookonce/receiver/provider"
)

const maxBodyLimit = 64 << 20

func (s *section) sources(c *Config) {
	if len(s.entries) == 0 {
		s.fail(s.key, "there is none; add a source, or run `hookonce init` for a file to start from")
	}
	s.each(func(name string, s *section) { c.Sources[name] = s.source(name, c.PublicURL) })
}

// oneSource reads a single source from the top of the file.
func (s *section) oneSource(c *Config, name string) {
	s.within("sources", func(s *section) {
		for _, e := range s.entries {
			s.known = append(s.known, e.name)
		}
		switch {
		case len(s.known) == 0:
			s.sources(c)
		case !s.has(name):
			s.fail(s.key, fmt.Sprintf("there is no source %q; %s", name, suggest(name, "sources", s.known)))
		default:
			s.within(name, func(s *section) { c.Sources[name] = s.source(name, c.PublicURL) })
		}
	})
}

func (s *section) source(name, publicURL string) *Source {
	source := defaultSource(name)
	source.Provider = s.provider()
	one(s, "max_body", &source.MaxBody, parseMaxBody)
	some(s, "allow_ips", &source.AllowIPs, parsePrefix)
	one(s, "expect_every", &source.ExpectEvery, parseDuration)
	one(s, "signed_url", &source.URL, optional(parseOwnURL))

	if source.URL == "" && publicURL != "" {
		source.URL = hookURL(publicURL, name)
	}
	if source.URL == "" && source.Provider != nil && source.Provider.SignsURL() && !s.failed["public_url"] && !s.failed[s.path("signed_url")] {
		s.refuse("provider", "signs the URL that it posts to; set public_url at the top of the file, or signed_url here")
	}
	return source
}

// provider reads the keys that say how a source is verified and identified. It returns nil after a mistake.
func (s *section) provider() *provider.Provider {
	var settings provider.Settings
	one(s, "provider", &settings.Provider, optional(parseProvider))
	many(s, "secret", &settings.Secrets, verbatim)
	one(s, "tolerance", &settings.Tolerance, parseDuration)
	many(s, "id", &settings.ID, trimmed)
	many(s, "type", &settings.Type, trimmed)
	one(s, "verify_token", &settings.VerifyToken, verbatim)
	one(s, "salt", &settings.Salt, verbatim)
	one(s, "merchant_id", &settings.MerchantID, trimmed)
	s.within("hmac", func(s *section) {
		var hmac provider.HMACSettings
		one(s, "header", &hmac.Header, trimmed)
		one(s, "algorithm", &hmac.Algorithm, trimmed)
		one(s, "encoding", &hmac.Encoding, trimmed)
		one(s, "prefix", &hmac.Prefix, verbatim)
		one(s, "timestamp_header", &hmac.TimestampHeader, trimmed)
		one(s, "signed", &hmac.Signed, verbatim)
		if len(s.entries) > 0 {
			settings.HMAC = &hmac
		}
	})
	s.within("token", func(s *section) {
		var token provider.TokenSettings
		one(s, "header", &token.Header, trimmed)
		one(s, "query", &token.Query, trimmed)
		if len(s.entries) > 0 {
			settings.Token = &token
		}
	})

	if settings.Provider == "" {
		s.refuse("provider", "is missing; name the sender, such as stripe or github, or a scheme, such as hmac")
		return nil
	}
	built, err := provider.New(settings)
	for _, wrong := range settingErrors(err) {
		s.refuse(wrong.Key, wrong.Problem)
	}
	return built
}

// settingErrors takes apart an error of the provider package.
func settingErrors(err error) []*provider.SettingError {
	parts := []error{err}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		parts = joined.Unwrap()
	}
	var all []*provider.SettingError
	for _, part := range parts {
		if wrong, ok := errors.AsType[*provider.SettingError](part); ok {
			all = append(all, wrong)
		} else if part != nil {
			all = append(all, &provider.SettingError{Key: "provider", Problem: part.Error()})
		}
	}
	return all
}

func parseProvider(text string) (string, error) {
	name := strings.ToLower(strings.TrimSpace(text))
	if names := provider.Names(); !slices.Contains(names, name) {
		return "", errors.New("is not a known provider; " + suggest(name, "providers", names))
	}
	return name, nil
}

func parseMaxBody(text string) (int64, error) {
	size, err := parseSize(text)
	if err == nil && (size < 1 || size > maxBodyLimit) {
		err = errors.New("must be more than zero and at most 64MiB")
	}
	return size, err
}
