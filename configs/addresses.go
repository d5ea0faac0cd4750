package configs

import (
	"errors"
	"net"
	"net/netip"
	"net/url"
	"path"
	"regexp"
	"strconv"
	"strings"
)

func parseListen(text string) (string, error) {
	text = strings.TrimSpace(text)
	host, port, err := net.SplitHostPort(text)
	_, notIP := netip.ParseAddr(host)
	if err != nil || !isPort(port) || notIP != nil && !regexp.MustCompile(`^[\w.-]*$`).MatchString(host) {
		return "", errors.New(`is not an address to listen on; write HOST:PORT, such as "127.0.0.1:8080", or ":8080" for every interface`)
	}
	return text, nil
}

func isPort(text string) bool {
	_, err := strconv.ParseUint(text, 10, 16)
	return err == nil
}

func isWildcard(host string) bool { return host == "" || net.ParseIP(host).IsUnspecified() }

func parsePrefix(text string) (netip.Prefix, error) {
	text = strings.TrimSpace(text)
	if addr, err := netip.ParseAddr(text); err == nil {
		return addr.Unmap().Prefix(addr.Unmap().BitLen())
	}
	prefix, err := netip.ParsePrefix(text)
	if err != nil || prefix.Addr().Is4In6() {
		return prefix, errors.New("is not an IP address or range; write 192.0.2.7, 10.0.0.0/8 or 2001:db8::/32, and several as [a, b]")
	}
	return prefix.Masked(), nil
}

// parseURL does not pass on the library's errors, which quote the URL.
func parseURL(text string) (*url.URL, error) {
	text = strings.TrimSpace(text)
	u, err := url.Parse(text)
	switch {
	case !strings.HasPrefix(strings.ToLower(text), "http://") && !strings.HasPrefix(strings.ToLower(text), "https://"):
		return nil, errors.New("must be a URL that starts with http:// or https://")
	case err != nil || strings.ContainsAny(text, " #"):
		return nil, errors.New("is not a valid URL; check the port, and percent-encode any space, # or %, and any / or ? in a password")
	case u.Hostname() == "" || u.Port() != "" && !isPort(u.Port()):
		return nil, errors.New("needs a host and, if it has a port, one up to 65535, as in http://127.0.0.1:3000/webhooks")
	}
	return u, nil
}

// parseOwnURL reads a URL at which providers reach us. It is kept as written, since some sign it.
func parseOwnURL(text string) (string, error) {
	u, err := parseURL(text)
	if err == nil && (u.User != nil || strings.Contains(text, "?")) {
		err = errors.New("must have neither credentials nor a query; write it like https://hooks.example.com")
	}
	return strings.TrimSpace(text), err
}

func parsePostgres(text string) (Secret, error) {
	text = strings.TrimSpace(text)
	if !strings.HasPrefix(text, "postgres://") && !strings.HasPrefix(text, "postgresql://") {
		return "", errors.New("must be a URL like postgres://USER:PASSWORD@HOST/DATABASE")
	}
	return Secret(text), nil
}

func parseBasePath(text string) (string, error) {
	text = strings.TrimSpace(text)
	if !regexp.MustCompile(`^[\w./~-]*$`).MatchString(text) {
		return "", errors.New("must be a path of letters, digits and -._~, such as /hookonce/")
	}
	return strings.TrimSuffix(path.Clean("/"+text), "/") + "/", nil
}
