// Package configs holds hookonce's settings: their types and defaults, and how they are loaded,
// checked and watched.
package configs

import (
	"crypto/tls"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"path/filepath"
	"slices"
	"time"

	"github.com/hookonce/hookonce/receiver/provider"
	"github.com/hookonce/hookonce/relay/expression"
)

const day = 24 * time.Hour

// Config is a checked configuration with its defaults filled in. It is not changed after loading.
type Config struct {
	Path           string // absolute path of the file; "" without one
	Listen         string
	PublicURL      string // without a final slash
	TrustedProxies []netip.Prefix
	TLS            *tls.Certificate // nil: plain HTTP
	Admin          Admin
	Storage        Storage
	Retention      Retention
	Sources        map[string]*Source
	Targets        map[string]*Target
	Alerts         Alerts
	Log            Log
}

// Admin is the listener for the dashboard, the API and the metrics.
type Admin struct {
	Listen       string
	Token        Secret // "": generated, and kept at Config.TokenPath
	MetricsToken Secret
	BasePath     string // "/" or "/x/"
}

// Storage says where events are kept.
type Storage struct {
	Path     string // absolute
	Postgres Secret // "": the embedded engine
	MinFree  int64  // bytes
}

// Retention says how long finished events and dedupe records are kept.
type Retention struct{ Events, IDs time.Duration }

// Alerts says where trouble is reported.
type Alerts struct {
	URL        Secret // "": no alerts
	BacklogAge time.Duration
}

// Log says what is logged.
type Log struct{ Level slog.Level }

// Source is one sender of webhooks.
type Source struct {
	Name        string
	Provider    *provider.Provider
	MaxBody     int64
	AllowIPs    []netip.Prefix // empty: any address
	URL         string         // signed_url, else public_url/hooks/NAME, else ""
	ExpectEvery time.Duration  // 0: silence is not reported
}

// Target is one service to which events are delivered.
type Target struct {
	Name        string
	URL         *url.URL // never shown; see Host
	Sources     []string // always filled in
	Types       []string // empty: all
	When        *expression.Condition
	OrderBy     *expression.Key
	Transform   *expression.Transform
	Signer      *provider.Signer // nil without `secret`
	Headers     http.Header
	TLS         *tls.Config // nil: system roots
	KeyHeader   string
	Timeout     time.Duration
	Concurrency int
	Rate        float64 // attempts a second; 0: no limit
	Retry       Retry
	GiveUpOn    []int
}

// Retry bounds the wait between attempts, and the time after which a delivery is dead.
type Retry struct{ Min, Max, For time.Duration }

// Default returns the default settings, with no sources and storage under the working directory.
func Default() *Config {
	return &Config{
		Listen:    ":8080",
		Admin:     Admin{Listen: "127.0.0.1:8081", BasePath: "/"},
		Storage:   Storage{Path: absolute(defaultStorage), MinFree: 1 << 30},
		Retention: Retention{Events: 30 * day, IDs: 90 * day},
		Sources:   map[string]*Source{},
		Targets:   map[string]*Target{},
		Alerts:    Alerts{BacklogAge: 15 * time.Minute},
		Log:       Log{Level: slog.LevelInfo},
	}
}

const defaultStorage = "hookonce-data"

func defaultSource(name string) *Source {
	return &Source{Name: name, MaxBody: 25 << 20}
}

func defaultTarget(name string) *Target {
	return &Target{
		Name:        name,
		Headers:     http.Header{},
		KeyHeader:   "Idempotency-Key",
		Timeout:     30 * time.Second,
		Concurrency: 32,
		Retry:       Retry{Min: time.Second, Max: time.Hour, For: 72 * time.Hour},
		GiveUpOn:    []int{http.StatusGone},
	}
}

// absolute leaves a path relative only if the working directory is gone, which its first use reports.
func absolute(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

// Host returns scheme://host[:port], the only part of the target's URL that may be shown.
func (t *Target) Host() string { return t.URL.Scheme + "://" + t.URL.Host }

// SourceNames returns the names of the sources, sorted.
func (c *Config) SourceNames() []string { return slices.Sorted(maps.Keys(c.Sources)) }

// TargetNames returns the names of the targets, sorted.
func (c *Config) TargetNames() []string { return slices.Sorted(maps.Keys(c.Targets)) }

// HookURL returns the URL to register at a source's provider.
func (c *Config) HookURL(source string) string {
	if s := c.Sources[source]; s != nil && s.URL != "" {
		return s.URL
	}
	if c.PublicURL != "" {
		return hookURL(c.PublicURL, source)
	}
	return hookURL(c.ListenURL(), source)
}

func hookURL(base, source string) string { return base + "/hooks/" + source }

// ListenURL returns where this machine reaches the webhook listener, without a final slash.
func (c *Config) ListenURL() string {
	if c.TLS != nil {
		return "https://" + dialAddress(c.Listen)
	}
	return "http://" + dialAddress(c.Listen)
}

// AdminURL returns where this machine reaches the dashboard, with a final slash.
func (c *Config) AdminURL() string { return "http://" + dialAddress(c.Admin.Listen) + c.Admin.BasePath }

func dialAddress(listen string) string {
	host, port, _ := net.SplitHostPort(listen)
	if isWildcard(host) {
		host = "localhost"
	}
	return net.JoinHostPort(host, port)
}

// TokenPath returns the file in which the generated admin token is kept.
func (c *Config) TokenPath() string { return filepath.Join(c.Storage.Path, "admin-token") }

// RestartNeeded names the settings that differ in next and that a reload cannot apply.
func (c *Config) RestartNeeded(next *Config) []string {
	var names []string
	for _, setting := range []struct {
		name    string
		changed bool
	}{
		{"listen", c.Listen != next.Listen},
		{"tls", (c.TLS == nil) != (next.TLS == nil)},
		{"admin.listen", c.Admin.Listen != next.Admin.Listen},
		{"admin.base_path", c.Admin.BasePath != next.Admin.BasePath},
		{"storage.path", c.Storage.Path != next.Storage.Path},
		{"storage.postgres", c.Storage.Postgres != next.Storage.Postgres},
		{"storage.min_free", c.Storage.MinFree != next.Storage.MinFree},
	} {
		if setting.changed {
			names = append(names, setting.name)
		}
	}
	return names
}
