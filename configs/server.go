package configs

import (
	"crypto/tls"
	"errors"
	"net"
	"strings"
)

// everything reads the whole file.
func (s *section) everything(c *Config) {
	s.server(c, func(admin *section) {
		one(admin, "metrics_token", &c.Admin.MetricsToken, optional(parseToken))
		if c.Admin.Token != "" && c.Admin.MetricsToken == c.Admin.Token {
			admin.refuse("metrics_token", "is the same as admin.token, and so opens everything; choose another")
		}
	})
	many(s, "trusted_proxies", &c.TrustedProxies, parsePrefix)
	s.within("tls", func(s *section) { c.TLS = s.certificate() })
	s.within("retention", func(s *section) {
		one(s, "events", &c.Retention.Events, parseDuration)
		one(s, "ids", &c.Retention.IDs, parseDuration)
		s.ordered("events", c.Retention.Events, "ids", c.Retention.IDs)
	})
	s.within("alerts", func(s *section) {
		one(s, "url", &c.Alerts.URL, optional(func(text string) (Secret, error) {
			_, err := parseURL(text)
			return Secret(strings.TrimSpace(text)), err
		}))
		one(s, "backlog_age", &c.Alerts.BacklogAge, parseDuration)
	})
	s.within("log", func(s *section) { one(s, "level", &c.Log.Level, parseLevel) })
	s.within("sources", func(s *section) { s.sources(c) })
	s.within("targets", func(s *section) { s.targets(c) })
}

// forClient reads what tells a client command where the server is, and passes over the rest.
func (s *section) forClient(c *Config) {
	s.server(c, func(admin *section) { admin.get("metrics_token") })
	s.noteTLS(c)
	s.known = append(s.known, "trusted_proxies", "retention", "alerts", "log", "sources", "targets")
}

// noteTLS finds out whether the server has a certificate, without reading it.
func (s *section) noteTLS(c *Config) {
	s.within("tls", func(s *section) {
		if cert := s.get("cert"); cert != nil && cert.Value != "" && !isNull(cert) {
			c.TLS = &tls.Certificate{}
		}
		s.passOverRest()
	})
}

// server reads the settings that the server and its clients share. restOfAdmin reads those under
// admin that they do not.
func (s *section) server(c *Config, restOfAdmin func(*section)) {
	one(s, "listen", &c.Listen, parseListen)
	one(s, "public_url", &c.PublicURL, optional(parseOwnURL))
	c.PublicURL = strings.TrimRight(c.PublicURL, "/")
	s.within("admin", func(s *section) {
		one(s, "listen", &c.Admin.Listen, parseListen)
		one(s, "token", &c.Admin.Token, optional(parseToken))
		one(s, "base_path", &c.Admin.BasePath, parseBasePath)
		restOfAdmin(s)
	})
	s.within("storage", func(s *section) {
		one(s, "path", &c.Storage.Path, s.parsePath)
		one(s, "postgres", &c.Storage.Postgres, optional(parsePostgres))
		one(s, "min_free", &c.Storage.MinFree, parseSize)
	})

	if c.Storage.Postgres != "" && c.Admin.Token == "" && !s.failed["admin.token"] {
		s.refuse("storage.postgres", "needs admin.token as well, so that every node has the same one")
	}
	if collide(c.Listen, c.Admin.Listen) && !s.failed["listen"] && !s.failed["admin.listen"] {
		key := "listen"
		if s.has("admin.listen") {
			key = "admin.listen"
		}
		s.refuse(key, "webhooks and the dashboard cannot share a port; give listen and admin.listen one each")
	}
}

func collide(a, b string) bool {
	hostA, portA, _ := net.SplitHostPort(a)
	hostB, portB, _ := net.SplitHostPort(b)
	return portA == portB && portA != "0" && (hostA == hostB || isWildcard(hostA) || isWildcard(hostB))
}

func (d *decoder) parsePath(text string) (string, error) {
	switch text = strings.TrimSpace(text); {
	case text == "":
		return "", errors.New("is empty; give a path, or leave the key out")
	case strings.HasPrefix(text, "~"):
		return "", errors.New("starts with ~, which only a shell understands; write ${HOME}")
	}
	return d.abs(text), nil
}
